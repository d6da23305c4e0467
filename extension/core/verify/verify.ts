import path from "node:path";
import pLimit from "p-limit";
import type { Runtime } from "../environment/runtime";
import { loadTask, requireTaskFolder, type Task } from "../task/task";
import { EnvwrightError, toFailure } from "../errors/errors";
import { forTask, type Operation, settleAll } from "../util/operation";
import { type Settings, settingsSchema } from "../workspace/settings";
import {
  baseImagesOf,
  checkerKey,
  hasSameBaseImages,
  reusableReports,
  showsNothingNew,
} from "./results/cache";
import { CHECK_NAMES, type CheckName, type CheckReport } from "./check";
import { runChecks } from "./run-checks";
import {
  contentHash,
  markVerified,
  readRecord,
  type VerificationRecord,
  writeRecord,
} from "./results/store";
import { type CheckResult, judgeCheck, judgeReports, type Verification } from "./results/verdict";
import { leniencyFor, workspaceIsTask } from "./results/waivers";

export interface VerifyOptions {
  /** Default: all. */
  checks?: readonly CheckName[];
  /** Default: true. */
  useCache?: boolean;
  /** Told each result as it arrives. */
  onCheck?: (check: CheckResult, folder: string) => void;
}

export interface VerifyManyOptions extends VerifyOptions {
  onStart?: (folder: string) => void;
  onTask?: (verification: Verification, folder: string) => void;
}

/** Tasks that are looked up at once. Those that have to run wait for a turn among `jobs`. */
const LOOKUPS = 32;

type Turn = <T>(work: () => Promise<T>) => Promise<T>;

/** Verifies one task and stores the result. Its episodes take slots, so call it outside one. */
export function verifyTask(
  runtime: Runtime,
  folder: string,
  options: VerifyOptions,
  operation: Operation,
): Promise<Verification> {
  return verifyInTurn(runtime, folder, options, (work) => work(), operation);
}

/** Verifies tasks in parallel, and gives their results in the order of `folders`. */
export function verifyTasks(
  runtime: Runtime,
  folders: string[],
  options: VerifyManyOptions,
  operation: Operation,
): Promise<Verification[]> {
  const [lookups, turns] = [pLimit(LOOKUPS + runtime.jobs), pLimit(runtime.jobs)];
  const total = folders.length;
  let done = 0;
  operation.report({ type: "progress", done, total, message: "Verifying" });
  const verifyOne = async (folder: string): Promise<Verification> => {
    const verification = await verifyInTurn(runtime, folder, options, turns, operation);
    const message = `${path.basename(folder)}: ${verification.verdict}`;
    operation.report({ type: "progress", done: ++done, total, message });
    options.onTask?.(verification, folder);
    return verification;
  };
  return settleAll(folders.map((folder) => lookups(verifyOne, folder)));
}

async function verifyInTurn(
  runtime: Runtime,
  folder: string,
  options: VerifyManyOptions,
  inTurn: Turn,
  operation: Operation,
): Promise<Verification> {
  operation.signal.throwIfAborted();
  const { workspace } = runtime;
  const checks = CHECK_NAMES.filter((name) => options.checks?.includes(name) ?? true);
  const [task, isSelfJudging] = await Promise.all([
    loadOrFault(folder),
    workspaceIsTask(workspace),
  ]);
  const loaded = task instanceof EnvwrightError ? undefined : task;
  const hash = loaded?.hash ?? (await contentHash(folder));
  const settings: Settings["verify"] = (
    isSelfJudging ? settingsSchema.parse({}) : workspace.settings
  ).verify;
  const [leniency, stored] = await Promise.all([
    leniencyFor(workspace, folder, hash),
    isSelfJudging ? undefined : readRecord(workspace, hash),
  ]);
  const checker = checkerKey(settings, runtime, loaded);
  const needsEngine = checks.some((name) => name !== "static");
  const isCurrent =
    stored?.checker === checker && (!needsEngine || (await hasSameBaseImages(runtime, stored)));
  const current = isCurrent ? stored : undefined;
  const about = { path: workspace.relative(folder), hash };

  const cached = options.useCache !== false && current && reusableReports(current.reports, checks);
  if (cached) {
    options.onStart?.(folder);
    await markVerified(workspace, folder, hash);
    const judged = judgeReports(cached, leniency);
    for (const check of judged.checks) {
      if (checks.includes(check.name)) options.onCheck?.(check, folder);
    }
    const { checkedAt, image } = current;
    return { ...about, isStale: false, isCached: true, checkedAt, image, ...judged };
  }

  const onReport = (name: CheckName, report: CheckReport): void =>
    options.onCheck?.(judgeCheck(name, report, leniency), folder);
  const { reports, image } = await inTurn(() => {
    operation.signal.throwIfAborted();
    options.onStart?.(folder);
    const request = { runtime, task, checks, settings, earlier: current?.reports, onReport };
    return runChecks(request, forTask(operation, path.basename(folder)));
  });
  const checkedAt = new Date().toISOString();
  // Files are read all through a run, so an edit meanwhile leaves no content that it stands for.
  const isStale = hash !== (await contentHash(folder));
  if (!isStale) {
    const isBuilt = loaded && image !== undefined;
    const record: VerificationRecord = {
      version: 1,
      hash,
      checker,
      baseImages: isBuilt ? await baseImagesOf(runtime, loaded) : (current?.baseImages ?? {}),
      image: image ?? current?.image,
      checkedAt,
      reports: { ...current?.reports, ...reports },
    };
    if (!stored || !showsNothingNew(reports, stored)) await writeRecord(workspace, record);
    await markVerified(workspace, folder, hash);
  }
  return { ...about, isStale, checkedAt, image, ...judgeReports(reports, leniency) };
}

/** A task that cannot be read is a result, and must not hide the others. */
async function loadOrFault(folder: string): Promise<Task | EnvwrightError> {
  try {
    return await loadTask(folder);
  } catch (error) {
    await requireTaskFolder(folder);
    return EnvwrightError.from(toFailure(error));
  }
}
