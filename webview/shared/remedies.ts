// The core words its next steps for the command line. These are the same steps in the editor.
import type { Failure } from "../../extension/core/errors/errors";

const BY_CODE: Record<string, string> = {
  "bad-target": "Reject the proposal, or correct the target in its proposal.json.",
  "needs-consent": 'If you trust the task, run "Envwright: Allow Host Access".',
  "no-such-job": "It may have been deleted.",
  "no-such-proposal": "It may have been deleted.",
  "not-a-task": "It may have been moved or deleted.",
  "nothing-to-record": "Choose a model as the policy.",
  "nothing-to-undo": "It waits in the Review view.",
  "proposal-accepted": "Undo that first.",
  "proposal-rejected": "Undo that first.",
  "proposal-stale": "Validate it again.",
  "which-policy": "Run rollouts first, and plan from that policy.",
};

const PHRASES: [RegExp, string][] = [
  [/ \(--[a-z-]+ on the command line\)/g, ""],
  [/ On the command line[:,] .*/g, ""],
  [/, or (name one with )?--(jobs|model)\b/g, ""],
  [/(--record FILE|forge --manual|"envwright [^"]+"), or ([A-Z][\w ]+) in the editor/g, "$2"],
  [/"envwright clean[^"]*"/g, '"Envwright: Clean Up"'],
  [/"envwright doctor"/g, '"Envwright: Check the Setup"'],
  [/"envwright new NAME"/g, '"Envwright: New Task"'],
  [/envwright run --resume .*/g, '"Envwright: Resume Job".'],
];

export function inEditorWords(text: string): string {
  return PHRASES.reduce((reworded, [phrase, words]) => reworded.replace(phrase, words), text);
}

export function forEditor(failure: Failure): Failure {
  return { ...failure, remedy: BY_CODE[failure.code] ?? inEditorWords(failure.remedy) };
}
