// Tries one candidate. The Rigger's rounds and a reviewer's "validate" both go through here.
import type { Harness } from "../../harness/load";
import type { Objection } from "../../review/proposals/proposal";
import { isPass } from "../../runs/rates/statistics";
import {
  checkNop,
  checkSolvable,
  checkStatic,
  type HarnessCheck,
  isHarnessFault,
} from "../../verify/harnessed";
import { EnvwrightError } from "../../errors/errors";
import { BATCH, glance, judge, type Standard } from "./judge";
import type { Lab } from "./lab";
import { type Audition, type Rollout, type Ruling, scored } from "../record";

export interface Measuring {
  standard: Standard;
  /** Keeps these rollouts' seeds apart from all others. */
  label: string;
  /** Takes this many rollouts, however sure the ruling is by then. */
  exactly?: number;
  /** Called whenever there is news, so that it can be saved and shown. */
  onProgress: (message: string) => Promise<void>;
}

/**
 * Adds batches to `rollouts` until they can be judged. Undefined if the harness itself failed.
 */
export async function measure(
  lab: Lab,
  rollouts: Rollout[],
  { standard, label, exactly, onProgress }: Measuring,
  harness?: Harness,
): Promise<Ruling | undefined> {
  for (;;) {
    if (rollouts.some(({ failure }) => failure && isHarnessFault(failure))) return undefined;
    const scores = scored(rollouts);
    const ruling = judge(standard, scores);
    if (exactly !== undefined && scores.length >= exactly)
      return ruling ?? glance(standard, scores);
    if (exactly === undefined && ruling) return ruling;
    const count = exactly === undefined ? BATCH - (scores.length % BATCH) : exactly - scores.length;
    await onProgress(`rollouts ${scores.length + 1} to ${scores.length + count}`);
    const batch = await lab.roll(count, `${label} ${rollouts.length}`, harness);
    rollouts.push(...batch);
    const failure = batch[0]?.failure;
    if (failure && !scored(batch).length && !isHarnessFault(failure))
      throw EnvwrightError.from(failure);
  }
}

/** Fills in `audition`, going on from what it holds already. */
export async function audition(
  lab: Lab,
  harness: Harness,
  known: Audition,
  measuring: Measuring,
): Promise<void> {
  const { host, task, operation } = lab.setting;
  const subject = { host, task, harness };
  const passes = async (
    name: HarnessCheck["name"],
    run: () => Promise<HarnessCheck>,
  ): Promise<boolean> => {
    if (known.checks.some((check) => check.name === name)) return true;
    await measuring.onProgress(`the ${name} check`);
    const check = await run();
    // A dead engine is no fault of the candidate's, and must not cost a round.
    if (check.status === "error") await host.check([task]);
    known.checks.push(check);
    known.blockers.push(...objectionsTo(check));
    return !known.blockers.length;
  };

  if (!(await passes("static", () => checkStatic(harness)))) return;
  if (!(await passes("nop", () => checkNop(subject, operation)))) return;
  known.ruling = await measure(lab, known.rollouts, measuring, harness);
  const fault = known.rollouts.find(({ failure }) => failure && isHarnessFault(failure))?.failure;
  if (fault) {
    known.blockers.push(broken(fault.message, fault.line, fault.detail));
    return;
  }
  const wins = lab.asTrials(scored(known.rollouts).filter(({ reward }) => isPass(reward)));
  await passes("solvable", () => checkSolvable(subject, wins, operation));
}

export function broken(message: string, line?: number, evidence?: string): Objection {
  return {
    code: "broken",
    message: `The harness fails${line ? ` at line ${line}` : ""}. ${message}`,
    evidence,
  };
}

function objectionsTo({ name, status, message, findings = [] }: HarnessCheck): Objection[] {
  const fault = findings.find(({ severity }) => severity === "fail");
  if (fault) return [broken(fault.message, fault.line, fault.evidence)];
  if (status === "error") return [{ code: "not-judged", message }];
  if (name === "nop" && status === "fail") return [{ code: "trivial", message }];
  return name === "solvable" && status !== "pass" ? [{ code: "unsolvable", message }] : [];
}
