// Puts one admitted task into a dataset.
import { lstat } from "node:fs/promises";
import type { Runtime } from "../../environment/runtime";
import { isHarnessFault } from "../../errors/causes";
import { toFailure } from "../../errors/errors";
import { hashFolder, hashTree } from "../../files/tree";
import { copyContent } from "../../harness/harbor/copy";
import { attachHooks } from "../../harness/harbor/hooks";
import { hasContract, legsOf } from "../../harness/harbor/legs";
import { writeContainerLayers } from "../../harness/harbor/write";
import type { Harness } from "../../harness/load";
import { hashTask, type TaskHashes, withoutCaches } from "../../task/hash";
import type { Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import { openFindings, type Verification } from "../../verify/results/verdict";
import { verifyTask } from "../../verify/verify";
import {
  type Admission,
  type GateOptions,
  isRefusal,
  judgeVerification,
  type Refusal,
} from "../gate";

/** The hashes are those of the files in the dataset. */
export interface Written extends TaskHashes {
  verification: Verification;
  warnings: string[];
}

const CHANGED: Refusal = { ground: "unwritable", reason: "It changed while it was exported." };

/** Gives the reason where it cannot, and the caller then removes `copy`. */
export async function writeTask(
  runtime: Runtime,
  { task, approval, verification, warnings }: Admission,
  { copy, harness, ...options }: GateOptions & { copy: string; harness?: Harness },
  operation: Operation,
): Promise<Written | Refusal> {
  if (!verification) return CHANGED;
  const notes = [...warnings];
  let [tasks, changes] = [[task], [] as string[]];
  if (harness) {
    try {
      const legs = legsOf(task, harness);
      tasks = legs.map((leg) => leg.task);
      if (legs.some(({ stage }) => stage.length)) changes.push("With the Stage built in");
      if (legs.length > 1) changes = ["With the Chain's tasks as steps"];
      const write = (): Promise<string[]> =>
        writeContainerLayers(runtime, task, harness, copy, operation);
      notes.push(...(await runtime.withSlot(write)));
    } catch (error) {
      const failure = toFailure(error);
      if (!isHarnessFault(failure)) throw error;
      const reason = `${failure.message} ${failure.remedy}`;
      return { ground: "unwritable", reason, action: failure.action };
    }
  } else {
    await copyContent(task, copy);
  }
  if (!(await isUnchanged(tasks, changes.length ? undefined : copy))) return CHANGED;

  const cache = changes.length ? undefined : await cacheOlderThan(task, verification.checkedAt);
  const change = changes[0] ?? (cache && `Without caches such as ${cache}, which never leave`);
  let checked = verification;
  if (change) {
    // The task without its caches has the same hash, so stored results would stand in for it.
    const again = await verifyTask(runtime, copy, { useCache: !cache }, operation);
    checked = withWaiversOf(verification, again);
    const answer = judgeVerification({ task, approval }, checked, { ...options, route: "export" });
    if (isRefusal(answer))
      return { ground: "unwritable", reason: `${change}: ${answer.reason}`, action: answer.action };
    notes.push(...answer.warnings);
  }
  if (harness && hasContract(harness)) await attachHooks(task, harness, copy);
  else if (harness?.maxSteps) {
    notes.push(
      `A Harbor task has no limit of steps. Give the trainer the harness's, ${harness.maxSteps}.`,
    );
  }
  return { ...(await hashTask(copy)), verification: checked, warnings: [...new Set(notes)] };
}

/** Whether the tasks are as they were admitted, and `copy` has exactly the content of the first. */
async function isUnchanged(tasks: Task[], copy?: string): Promise<boolean> {
  for (const { folder, filesHash, hash, files } of tasks) {
    if ((await hashFolder(folder)) !== filesHash) return false;
    if (!copy) continue;
    const copied = await hashTask(copy);
    if (copied.hash !== hash || copied.filesHash !== (await hashTree(withoutCaches(files))))
      return false;
  }
  return true;
}

/** A cache that was there when the task was verified, so that the verdict may rest on it. */
async function cacheOlderThan({ files }: Task, checkedAt: string): Promise<string | undefined> {
  const content = new Set(withoutCaches(files));
  for (const entry of files) {
    const reachesContainer = /^(environment|tests|solution|steps)\//.test(entry.path);
    if (content.has(entry) || entry.kind === "folder" || !reachesContainer) continue;
    if ((await lstat(entry.absolute)).ctimeMs <= Date.parse(checkedAt)) return entry.path;
  }
  return undefined;
}

/** A warning that a person has waived on the task is the same warning on its copy. */
function withWaiversOf(source: Verification, staged: Verification): Verification {
  const findings = source.checks.flatMap((check) => check.findings);
  const waived = new Set(findings.flatMap(({ id, waiver }) => (waiver ? id : [])));
  const isExcused =
    staged.verdict === "flagged" && openFindings(staged).every(({ id }) => waived.has(id));
  return isExcused && source.verdict !== "flagged"
    ? { ...staged, verdict: source.verdict, checks: source.checks }
    : staged;
}
