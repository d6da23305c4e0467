// Puts one admitted task into a dataset.
import type { Runtime } from "../../environment/runtime";
import type { Harness } from "../../harness/load";
import { isHarnessFault } from "../../errors/causes";
import { openFindings, type Verification } from "../../verify/results/verdict";
import { verifyTask } from "../../verify/verify";
import { toFailure } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { copyTree, hashFolder } from "../../files/tree";
import {
  type Admission,
  type GateOptions,
  isRefusal,
  judgeVerification,
  type Refusal,
} from "../gate";
import { bakeStage } from "./bake";
import { effectOfStage, whyNotStageable } from "./stage-effect";

export interface Written {
  /** Of the files in the dataset. */
  filesHash: string;
  verification: Verification;
  warnings: string[];
}

/** Gives the reason where it cannot, and the caller then removes `copy`. */
export async function writeTask(
  runtime: Runtime,
  { task, approval, verification, warnings }: Admission,
  { copy, harness, ...options }: GateOptions & { copy: string; harness?: Harness },
  operation: Operation,
): Promise<Written | Refusal> {
  const refuse = (reason: string, action?: Refusal["action"]): Refusal => {
    return { ground: "unwritable", reason, action };
  };
  await copyTree(task.folder, copy);
  const filesHash = await hashFolder(copy);
  if (filesHash !== task.filesHash || !verification)
    return refuse("It changed while it was exported.");
  if (!harness) return { filesHash, verification, warnings };

  const effect =
    whyNotStageable(task, harness) ??
    (await effectOfStage(runtime, task, harness, operation).catch((error: unknown) => {
      const failure = toFailure(error);
      if (isHarnessFault(failure)) return failure;
      throw error;
    }));
  if (typeof effect === "string")
    return refuse(`${effect} Serve it to the trainer instead.`, { kind: "serve" });
  if ("code" in effect) return refuse(`${effect.message} ${effect.remedy}`, effect.action);
  await bakeStage(task, effect, copy);
  const staged = withWaiversOf(verification, await verifyTask(runtime, copy, {}, operation));
  const answer = judgeVerification({ task, approval }, staged, { ...options, route: "export" });
  if (isRefusal(answer)) return refuse(`With the Stage built in: ${answer.reason}`, answer.action);
  const limit = harness.maxSteps
    ? [`A Harbor task has no limit of steps. Give the trainer the harness's, ${harness.maxSteps}.`]
    : [];
  const all = new Set([...warnings, ...answer.warnings, ...effect.warnings, ...limit]);
  return { filesHash: await hashFolder(copy), verification: staged, warnings: [...all] };
}

/** A warning that a person has waived on the task is the same warning on its staged copy. */
function withWaiversOf(source: Verification, staged: Verification): Verification {
  const findings = source.checks.flatMap((check) => check.findings);
  const waived = new Set(findings.flatMap(({ id, waiver }) => (waiver ? id : [])));
  const isExcused =
    staged.verdict === "flagged" && openFindings(staged).every(({ id }) => waived.has(id));
  return isExcused && source.verdict !== "flagged"
    ? { ...staged, verdict: source.verdict, checks: source.checks }
    : staged;
}
