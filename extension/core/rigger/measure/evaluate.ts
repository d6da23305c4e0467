// Tries one candidate. The Rigger's rounds and a reviewer's "validate" both go through here.
import path from "node:path";
import type { Harness } from "../../harness/load";
import { NOT_JUDGED } from "../../propose/judge/blame";
import type { Objection } from "../../review/proposals/proposal";
import { isPass } from "../../runs/rates/statistics";
import { checkHarness, type HarnessCheck } from "../../verify/verify";
import type { Trial } from "../../runs/jobs/trials";
import { isHarnessFault } from "../../errors/causes";
import { EnvwrightError, type Failure } from "../../errors/errors";
import { BATCH, rateOf, screenTarget, testTarget } from "./target-test";
import type { RolloutSampler } from "./sampler";
import {
  type Evaluation,
  type RigRecord,
  type Rollout,
  scored,
  type TargetResult,
} from "../record";

type Win = Pick<Trial, "name" | "policy" | "folder">;

export interface MeasureOptions {
  /** Has the target, and the baseline that a weakness is judged against. */
  record: RigRecord;
  /** Keeps these rollouts' seeds apart from all others. */
  label: string;
  /** Takes this many rollouts, even if fewer would decide. */
  exactly?: number;
  /** Called before each check and each batch, so that progress can be saved and shown. */
  onProgress: (message: string) => Promise<void> | void;
}

/** Adds batches to `rollouts` until they can be judged. Undefined if the harness itself failed. */
export async function measure(
  sampler: RolloutSampler,
  rollouts: Rollout[],
  { record, label, exactly, onProgress }: MeasureOptions,
  harness?: Harness,
): Promise<TargetResult | undefined> {
  const criteria = { ...record, baseRate: rateOf(scored(record.baseline)) };
  for (;;) {
    if (harnessFaultIn(rollouts)) return undefined;
    const scores = scored(rollouts);
    const ruling = testTarget(criteria, scores);
    if (exactly !== undefined && scores.length >= exactly)
      return ruling ?? screenTarget(criteria, scores);
    if (exactly === undefined && ruling) return ruling;
    const count = exactly === undefined ? BATCH - (scores.length % BATCH) : exactly - scores.length;
    await onProgress(`rollouts ${scores.length + 1} to ${scores.length + count}`);
    const batch = await sampler.run(count, `${label} ${rollouts.length}`, harness);
    rollouts.push(...batch);
    const failure = batch[0]?.failure;
    if (failure && !scored(batch).length && !isHarnessFault(failure))
      throw EnvwrightError.from(failure);
  }
}

/** Runs the checks and rollouts that `evaluation` still lacks, and adds them to it. */
export async function evaluateCandidate(
  sampler: RolloutSampler,
  harness: Harness,
  evaluation: Evaluation,
  options: MeasureOptions,
): Promise<void> {
  const { host, task, policy, operation } = sampler.options;
  const passes = async (name: string, wins?: Win[]): Promise<boolean> => {
    if (evaluation.checks.some((check) => check.name === name)) return true;
    await options.onProgress(`the ${name} check`);
    const check = await checkHarness(name, { host, task, harness, wins, operation });
    // Throws if the engine is down, so that an outage does not use up a round.
    if (check.status === "error") await host.check([task]);
    evaluation.checks.push(check);
    evaluation.blockers.push(...objectionsTo(check));
    return !evaluation.blockers.length;
  };

  if (!(await passes("static"))) return;
  if (!(await passes("nop"))) return;
  evaluation.ruling = await measure(sampler, evaluation.rollouts, options, harness);
  const fault = harnessFaultIn(evaluation.rollouts);
  if (fault) {
    evaluation.blockers.push(broken(fault.message, fault.line, fault.detail));
    return;
  }
  const wins = scored(evaluation.rollouts)
    .filter(({ reward }) => isPass(reward))
    .map(({ trial }) => ({
      name: path.basename(trial),
      folder: host.workspace.resolve(trial),
      policy: policy.identity,
    }));
  await passes("solvable", wins);
}

function harnessFaultIn(rollouts: Rollout[]): Failure | undefined {
  return rollouts.flatMap(({ failure }) => failure ?? []).find(isHarnessFault);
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
  if (status === "error") return [{ code: NOT_JUDGED, message }];
  if (name === "nop" && status === "fail") return [{ code: "trivial", message }];
  return name === "solvable" && status !== "pass" ? [{ code: "unsolvable", message }] : [];
}
