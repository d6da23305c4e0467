// A fixer edits a copy of a task and says what that should close. Only the proof says whether it does.
import type { Runtime } from "../environment/runtime";
import type { Writer } from "../propose/writer";
import type { Attempt, Judgement } from "../review/proposals/proposal";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import type { ProbeDraft } from "../verify/probes/sources";
import type { Echo, Verification } from "../verify/results/verdict";
import type { Workspace } from "../workspace/workspace";

export interface FixerInput {
  /** The folder to edit. It holds the changes of the fixers that came before. */
  copy: string;
  /** The task as it lies in the workspace. Never write to it. */
  task: Task;
  /** Of `task`. Its checks also have the notes, which are not among `findings`. */
  verification: Verification;
  /**
   * The open findings that the user wants repaired and no earlier fixer has claimed, each with its
   * `script`. Those that show one defect are listed one by one.
   */
  findings: Echo[];
  workspace: Workspace;
  runtime: Runtime;
  operation: Operation;
  /** Set where the user named a model. */
  writer?: Writer;
  /** What a reviewer asks for, where `copy` starts from a proposal that they commented on. */
  comment?: string;
  /**
   * Proves `copy` as it now stands, for these claims and those of the earlier fixers. It holds if
   * there is no blocker. Runs are remembered, so the final proof of the same files costs nothing.
   */
  prove(claims: Claims): Promise<Judgement>;
}

/** What a change means to close. The proof fails if any of it is still there. */
export interface Claims {
  /** Each one's script must now give the right result, and is kept as a probe on accepting. */
  findings?: Echo[];
  /** No finding of these rules may remain, not even a note. For lint's, which have no script. */
  rules?: string[];
  /** More work whose right result is known. It is played before and after, and kept likewise. */
  probes?: (ProbeDraft & Required<Pick<ProbeDraft, "expect">>)[];
}

export interface Change {
  /** What was done, in a sentence. Tasks share a proposal only if their sentences are the same. */
  summary: string;
  /** What holds for this task alone, such as the rollout that an oracle comes from. */
  notes?: string[];
  closes: Claims;
}

/** A further change that is offered with the proposal, and made only if the user chooses it. */
export interface Alternative extends Change {
  /** What the user types to choose it, such as "non-root". */
  name: string;
  /** Edits the copy, on top of the fixer's own change. */
  apply(copy: string): Promise<void>;
}

/** Unless it is `changed`, whatever the fixer wrote to the copy is thrown away. */
export type FixerResult = (
  | ({ kind: "changed" } & Change)
  /** It has work here and cannot do it. `reason` is a sentence for the user. */
  | { kind: "declined"; reason: string }
  | { kind: "nothing" }
) & {
  alternatives?: Alternative[];
  /** The calls to a model, as `Worklog.attempts` has them. */
  attempts?: Attempt[];
};

export type Fix = (input: FixerInput) => Promise<FixerResult>;

export interface Fixer {
  /** What the user types to choose it. */
  name: string;
  /** It is left out unless the user names a model. */
  needsModel?: boolean;
  /** Where it closes no other rules: it is then spared when the user has chosen other findings. */
  rules?: string[];
  /** Loaded late, so that listing the repairs loads none of them. */
  load: () => Promise<{ fix: Fix }>;
}
