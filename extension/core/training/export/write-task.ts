// Puts one admitted task into a dataset.
import type { Runtime } from "../../environment/runtime";
import type { Harness } from "../../harness/load";
import { isHarnessFault } from "../../errors/causes";
import { openFindings, type Verification } from "../../verify/results/verdict";
import { verifyTask } from "../../verify/verify";
import { toFailure } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { copyTree, hashFolder } from "../../files/tree";
import { type Admitted, shortfallOf, type Standard, USE_SERVE } from "./admission";
import { bakeStage } from "./bake";
import { effectOfStage, whyNotStageable } from "./stage-effect";

export interface Written {
  /** Of the files in the dataset. */
  verification: Verification;
  warnings: string[];
}

/** Gives the reason where it cannot, and the caller then removes `copy`. */
export async function writeTask(
  runtime: Runtime,
  { task, verification }: Admitted,
  { copy, harness, ...standard }: Standard & { copy: string; harness?: Harness },
  operation: Operation,
): Promise<Written | string> {
  await copyTree(task.folder, copy);
  if ((await hashFolder(copy)) !== task.filesHash) return "It changed while it was exported.";
  if (!harness) return { verification, warnings: findingsOf(verification) };

  const effect =
    whyNotStageable(task, harness) ??
    (await effectOfStage(runtime, task, harness, operation).catch((error: unknown) => {
      const failure = toFailure(error);
      if (isHarnessFault(failure)) return failure;
      throw error;
    }));
  if (typeof effect === "string") return `${effect} ${USE_SERVE}`;
  if ("code" in effect) return `${effect.message} ${effect.remedy}`;
  await bakeStage(task, effect, copy);
  const staged = withWaiversOf(verification, await verifyTask(runtime, copy, {}, operation));
  const shortfall = shortfallOf(staged, standard);
  if (shortfall) return `With the Stage built in, it ${shortfall}`;
  const limit = harness.maxSteps
    ? [`A Harbor task has no limit of steps. Give the trainer the harness's, ${harness.maxSteps}.`]
    : [];
  return { verification: staged, warnings: [...findingsOf(staged), ...effect.warnings, ...limit] };
}

function findingsOf(verification: Verification): string[] {
  return openFindings(verification).map(({ check, message }) => `Flagged (${check}): ${message}`);
}

/** A warning that a person has waived on the task is the same warning on its staged copy. */
function withWaiversOf(source: Verification, staged: Verification): Verification {
  const findings = source.checks.flatMap((check) => check.findings);
  const waived = new Set(findings.flatMap(({ id, waiver }) => (waiver ? id : [])));
  const isExcused =
    staged.verdict === "flagged" && openFindings(staged).every(({ id }) => waived.has(id));
  return isExcused && source.verdict === "gold"
    ? { ...staged, verdict: source.verdict, checks: source.checks }
    : staged;
}
