import type { Objection, Proof } from "../../review/proposals/proposal";
import type { Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import type { KeptProbe } from "../../verify/probes/probe";
import type { CheckResult, Verification } from "../../verify/results/verdict";
import type { Bench } from "../bench";
import type { StoredClaims } from "../claims";
import type { Player } from "./player";

/** The task as it is, or as the repair would leave it. */
export interface Side {
  task: Task;
  verification: Verification;
  probes: KeptProbe[];
  player: Player;
}

/** What each part of the proof is given. */
export interface Comparison {
  bench: Bench;
  before: Side;
  after: Side;
  claims: StoredClaims;
  operation: Operation;
}

/** What a part of the proof has found. */
export interface Part extends Partial<Proof> {
  blockers?: Objection[];
  cautions?: Objection[];
  /** It has seen right work get full reward from the repaired task. */
  hasPassed?: boolean;
}

export function checkOf({ verification }: Side, name: string): CheckResult | undefined {
  return verification.checks.find((check) => check.name === name);
}

/** Whether the check came to a result, good or bad. */
export function hasRun(side: Side, name: string): boolean {
  return ["pass", "warn", "fail"].includes(checkOf(side, name)?.status ?? "");
}

export function isSound(side: Side, name: string): boolean {
  return ["pass", "warn"].includes(checkOf(side, name)?.status ?? "");
}
