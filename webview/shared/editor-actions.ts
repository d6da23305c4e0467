// The editor's command for each action that a remedy can carry.
import type { RemedyAction } from "../../extension/core/errors/remedies";

export interface EditorAction {
  /** As the Command Palette lists it. */
  title: string;
  command: `envwright.${string}`;
}

/** With null, the core's sentence says all that a user of the editor can do. */
export const EDITOR_ACTIONS: Record<RemedyAction["kind"], EditorAction | null> = {
  "set-option": null,
  doctor: { title: "Check the Setup", command: "envwright.doctor" },
  clean: { title: "Clean Up", command: "envwright.clean" },
  "free-space": { title: "Clean Up", command: "envwright.clean" },
  "set-up-model": { title: "Set Up a Model", command: "envwright.setUpModel" },
  "allow-host-access": { title: "Allow Host Access", command: "envwright.allowHostAccess" },

  "get-started": { title: "Get Started", command: "envwright.getStarted" },
  "new-task": { title: "New Task", command: "envwright.newTask" },
  lint: null,
  verify: { title: "Verify", command: "envwright.verify" },

  "run-rollouts": { title: "Run Rollouts", command: "envwright.run" },
  "record-model": { title: "Run Rollouts and Record the Model", command: "envwright.runAndRecord" },
  "resume-job": { title: "Resume Job", command: "envwright.resume" },
  "list-jobs": null,
  "list-rates": null,
  regrade: { title: "Grade Again", command: "envwright.gradeAgain" },

  "new-harness": { title: "New Harness", command: "envwright.newHarness" },
  "list-layers": { title: "Add a Layer", command: "envwright.addLayer" },
  "learn-skills": null,

  forge: { title: "Forge", command: "envwright.forge" },
  "write-child": { title: "Write a Child Myself", command: "envwright.writeMyself" },
  "list-proposals": null,
  "validate-proposal": { title: "Validate Proposal", command: "envwright.validateProposal" },
  "undo-proposal": { title: "Undo Decision on Proposal", command: "envwright.undoProposal" },

  serve: null,
  "reset-schedule": null,
};

export function editorAction(action?: RemedyAction): EditorAction | null {
  return action ? EDITOR_ACTIONS[action.kind] : null;
}

/** A neutral sentence of the core, followed by the command that does it. For where no button fits. */
export function withAction(text: string, action?: RemedyAction): string {
  const title = editorAction(action)?.title;
  return title ? `${text} Run "Envwright: ${title}".`.trim() : text;
}
