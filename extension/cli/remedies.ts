// The command line's words for each action that a remedy can carry.
import {
  actionSchema,
  describeFailure as describeNeutrally,
  type Failure,
  quote,
  type RemedyAction,
} from "../core/use-cases/common";

type Kind = RemedyAction["kind"];
type ActionOf<K extends Kind> = RemedyAction & { kind: K };

const run = (command: string): string => `Run "envwright ${command}".`;
const see = (command: string): string => `See "envwright ${command}".`;
const use = (...words: (string | undefined)[]): string => `Use ${words.join(" ").trim()}.`;

export function resumeArguments({ job, policy }: ActionOf<"resume-job">): string {
  return `run --resume ${quote(job)}${policy ? ` --policy ${quote(policy)}` : ""}`;
}

const WORDS: { [K in Kind]: (action: ActionOf<K>) => string } = {
  "set-option": ({ option, value }) => use(`--${option}`, value),
  doctor: () => run("doctor"),
  clean: () => run("clean"),
  "free-space": () => run("clean --images --jobs-older-than 30"),
  "set-up-model": () => "",
  "allow-host-access": ({ variable }) =>
    variable ? use("--allow-env", quote(variable)) : use("--allow-host-access"),

  "get-started": () => 'Run "envwright new NAME" or "envwright demo FOLDER".',
  "new-task": () => run("new NAME"),
  lint: () => run("lint"),
  verify: () => run("verify"),

  "run-rollouts": () => run("run PATH --policy POLICY -n 8"),
  "record-model": () => use("--record FILE"),
  "resume-job": (action) => run(resumeArguments(action)),
  "list-jobs": () => see("runs list"),
  "list-rates": () => see("rates"),
  regrade: () => run("regrade"),

  "new-harness": () => run("harness new TASK"),
  "list-layers": () => see("harness gallery"),
  "learn-skills": () => run("skills learn"),

  forge: () => run("forge PATH --count N"),
  "write-child": () => run("forge PATH --manual"),
  "list-proposals": () => see("proposals list"),
  "validate-proposal": ({ id }) => run(`proposals validate ${quote(id)}`),
  "undo-proposal": ({ id }) => run(`proposals undo ${quote(id)}`),

  serve: () => run("serve"),
  "reset-schedule": () => run("schedule ROOT --reset"),
};

function word<K extends Kind>(action: ActionOf<K>): string {
  return WORDS[action.kind](action);
}

/** A neutral sentence of the core, followed by the command or flag that does it. */
export function withAction(text: string, action?: RemedyAction): string {
  return action ? `${text} ${word(action)}`.trim() : text;
}

/** Place, cause and next step in one line, with the command that takes it. */
export function describeFailure(failure: Failure): string {
  return withAction(describeNeutrally(failure), failure.action);
}

/** The first of these in a record is the sentence that its action belongs to. */
const SENTENCES = ["remedy", "fix", "reason", "message"];

/** Scripts show a `remedy` as it is, so in `--json` it names the command too. */
export function wordedRecord(value: unknown): unknown {
  if (typeof value !== "object" || !value || !("action" in value) || !value.action) return value;
  const record: Record<string, unknown> = value;
  const { data: action } = actionSchema.safeParse(value.action);
  const field = SENTENCES.find((name) => typeof record[name] === "string");
  if (!action || !field) return value;
  return { ...record, [field]: withAction(String(record[field]), action) };
}
