import path from "node:path";
import pLimit from "p-limit";
import type { Runtime } from "../environment/runtime";
import { EnvwrightError } from "../errors/errors";
import { type Job, listJobs } from "../runs/jobs/jobs";
import type { Finding } from "../task/finding";
import { forTask, once, type Operation, settleAll } from "../util/operation";
import { AUDIT, withAudit } from "./audit/record";
import type { AuditRequest } from "./audit/run";
import type { CheckReport, Reports } from "./check";
import { checkTask, loadOrFault } from "./check-task";
import type { HarnessedTask } from "./experiment/harnessed-task";
import { withRolloutNotes } from "./fairness/rollouts";
import type { KeptProbe } from "./probes/probe";
import { checksFor, checksNamed, HARNESS_CHECKS, TASK_CHECKS } from "./registry";
import { reusableReports } from "./results/cache";
import { readVerification } from "./results/read";
import { TaskResults } from "./results/task-results";
import { hashesOf } from "./results/store";
import {
  type CheckResult,
  judgeCheck,
  judgeReports,
  staleBecause,
  type Verdict,
  type Verification,
} from "./results/verdict";
import { verdictInWords } from "./results/waived";
import { type Leniency, Waivers } from "./results/waivers";
import { runChecks } from "./run-checks";

export interface VerifyOptions {
  /** Default: all. */
  checks?: readonly string[];
  /** Default: true. */
  useCache?: boolean;
  /** Also audits with a model. Without it, a stored audit of the same content still counts. */
  audit?: AuditRequest;
  /** For a copy of a task: these are played in place of the probes that are kept with its folder. */
  probes?: KeptProbe[];
  /** Told each result as it arrives. */
  onCheck?: (check: CheckResult, folder: string) => void;
}

export interface VerifyManyOptions extends VerifyOptions {
  /** Where checks are left out, their stored results count too. That is the verdict of the views. */
  withEarlier?: boolean;
  onStart?: (folder: string) => void;
  onTask?: (verification: Verification, folder: string) => void;
}

/** Tasks that are looked up at once. Those that have to run wait for a turn among `jobs`. */
const LOOKUPS = 32;

type Turn = <T>(work: () => Promise<T>) => Promise<T>;

/**
 * Verifies one task and stores the result. Its episodes take slots, so call it outside one. A caller
 * that verifies many gives what it has read of the workspace.
 */
export async function verifyTask(
  runtime: Runtime,
  folder: string,
  options: VerifyOptions,
  operation: Operation,
  known?: { waivers: Waivers; jobs: Job[] },
): Promise<Verification> {
  const waivers = known?.waivers ?? (await Waivers.read(runtime.workspace));
  const jobs = async (): Promise<Job[]> => known?.jobs ?? listJobs(runtime.workspace);
  return verifyInTurn(
    runtime,
    folder,
    options,
    { inTurn: (work) => work(), waivers, jobs },
    operation,
  );
}

/** Verifies tasks in parallel, and gives their results in the order of `folders`. */
export async function verifyTasks(
  runtime: Runtime,
  folders: string[],
  options: VerifyManyOptions,
  operation: Operation,
): Promise<Verification[]> {
  const [lookups, turns] = [pLimit(LOOKUPS + runtime.jobs), pLimit(runtime.jobs)];
  const jobs = once(() => listJobs(runtime.workspace));
  const shared = { inTurn: turns, waivers: await Waivers.read(runtime.workspace), jobs };
  const total = folders.length;
  let done = 0;
  operation.report({ type: "progress", done, total, message: "Verifying" });
  const verifyOne = async (folder: string): Promise<Verification> => {
    const ran = await verifyInTurn(runtime, folder, options, shared, operation);
    const verification = options.withEarlier
      ? await withEarlierChecks(ran, runtime, folder, shared.waivers)
      : ran;
    const message = `${path.basename(folder)}: ${verdictInWords(verification)}`;
    operation.report({ type: "progress", done: ++done, total, message });
    options.onTask?.(verification, folder);
    return verification;
  };
  return settleAll(folders.map((folder) => lookups(verifyOne, folder)));
}

async function withEarlierChecks(
  ran: Verification,
  { workspace }: Runtime,
  folder: string,
  waivers: Waivers,
): Promise<Verification> {
  // An error is news of this run, which an earlier result must not hide.
  if (ran.isStale || ran.verdict === "error" || !ran.checks.some(({ isLeftOut }) => isLeftOut))
    return ran;
  const whole = await readVerification(workspace, folder, undefined, waivers);
  return whole && !whole.isStale ? { ...whole, isCached: ran.isCached } : ran;
}

async function verifyInTurn(
  runtime: Runtime,
  folder: string,
  options: VerifyManyOptions,
  { inTurn, waivers, jobs }: { inTurn: Turn; waivers: Waivers; jobs: () => Promise<Job[]> },
  operation: Operation,
): Promise<Verification> {
  operation.signal.throwIfAborted();
  const { workspace } = runtime;
  const names = checksNamed(options.checks).map(({ name }) => name);
  const task = await loadOrFault(folder);
  const loaded = task instanceof EnvwrightError ? undefined : task;
  const hashes = loaded ?? (await hashesOf(folder));
  const leniency = waivers.leniencyFor({ ...hashes, folder });
  const probes = options.probes ?? waivers.probes.of({ ...hashes, folder });
  const results = await TaskResults.open(runtime, folder, hashes, loaded, probes);
  const reused =
    options.useCache === false ? {} : reusableReports(await results.current(names), names);
  const isCached = names.every((name) => reused[name]);
  const shown: Reports = {};
  const onReport = async (name: string, report: CheckReport): Promise<void> => {
    shown[name] = await results.withEarlierLoss(name, report, !!reused[name]);
    options.onCheck?.(judgeCheck(name, shown[name], leniency), folder);
  };
  const run = (): ReturnType<typeof checkTask> => {
    operation.signal.throwIfAborted();
    options.onStart?.(folder);
    const checking = { names, reused, onReport, probes };
    return checkTask(runtime, task, checking, forTask(operation, path.basename(folder)));
  };
  const { reports, image } = await (isCached ? run() : inTurn(run));
  // Files are read all through a run, so after an edit meanwhile its result fits no content.
  const isEdited = !isCached && hashes.hash !== (await hashesOf(folder)).hash;
  const fresh = Object.fromEntries(Object.entries(reports).filter(([name]) => !reused[name]));
  const stored = isEdited ? undefined : await results.save(fresh, image);
  const earlier = results.audit;
  const isAuditKnown = options.useCache !== false && earlier?.key === options.audit?.key;
  // A task that does not build is not worth a call, and its verdict already says why.
  const request = isAuditKnown || isEdited || !builds(reports) ? undefined : options.audit;
  const audit =
    request && loaded
      ? await inTurn(async () => {
          options.onStart?.(folder);
          const { auditAndStore } = await import("./audit/run");
          const own = forTask(operation, path.basename(folder));
          return auditAndStore(runtime, loaded, request, earlier?.report, own);
        })
      : earlier?.report;
  if (audit) await onReport(AUDIT, audit);
  // Whoever asks for the probes alone is told that there are none.
  const registry = names.join() === "probes" ? TASK_CHECKS : checksFor(probes);
  const verification = {
    path: workspace.relative(folder),
    hash: hashes.hash,
    ...staleBecause(isEdited ? "edited" : undefined),
    ...(isCached && !request && { isCached }),
    checkedAt: stored?.checkedAt ?? new Date().toISOString(),
    image: image ?? stored?.image,
    ...judgeReports(shown, leniency, withAudit(registry, audit)),
  };
  if (!loaded || !names.includes("fairness")) return verification;
  return withRolloutNotes(verification, workspace, loaded, await jobs());
}

function builds({ build }: Reports): boolean {
  return !build?.failure && !build?.findings.some(({ severity }) => severity === "fail");
}

export interface HarnessCheck extends Pick<CheckResult, "name" | "status" | "message"> {
  /** Their files are relative to the harness's folder. */
  findings?: Finding[];
}

export interface HarnessVerification {
  /** `flagged` where it is not shown to be solvable, or lint warns. */
  verdict: Exclude<Verdict, "gold" | "partial"> | "sound";
  checks: HarnessCheck[];
}

const NO_LENIENCY: Leniency = { levels: {}, waivers: [] };

/** Whether a task is still sound inside a harness. */
export async function verifyHarness(subject: HarnessedTask): Promise<HarnessVerification> {
  const [request, { signal }] = [{ registry: HARNESS_CHECKS, subject }, subject.operation];
  const reused = await runChecks({ ...request, names: ["static"] }, signal);
  // Hooks that fail need no engine to be judged.
  if (!reused.static?.findings.some(({ severity }) => severity === "fail"))
    await subject.host.check([subject.task]);
  const names = HARNESS_CHECKS.map(({ name }) => name);
  const reports = await runChecks({ ...request, names, reused }, signal);
  const { verdict, checks } = judgeReports(reports, NO_LENIENCY, HARNESS_CHECKS);
  return {
    verdict: verdict === "gold" || verdict === "partial" ? "sound" : verdict,
    checks: checks.map(asHarnessCheck),
  };
}

/** One check of a harness, for a caller that has seen to those that it needs. */
export async function checkHarness(name: string, subject: HarnessedTask): Promise<HarnessCheck> {
  const registry = HARNESS_CHECKS.map((check) => ({ ...check, needs: [] }));
  const reports = await runChecks({ registry, subject, names: [name] }, subject.operation.signal);
  return asHarnessCheck(judgeCheck(name, reports[name] as CheckReport, NO_LENIENCY));
}

/** A finding that points at no file says no more than the message. */
function asHarnessCheck({ name, status, message, findings }: CheckResult): HarnessCheck {
  const placed = findings.filter(({ file }) => file);
  return {
    name,
    status,
    message,
    findings: placed.map(({ id: _id, waiver: _waiver, ...finding }) => finding),
  };
}
