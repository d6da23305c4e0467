// When an earlier result still holds, and what is kept of it when checks run again.
import { imageReferences } from "../../environment/images";
import type { Runtime } from "../../environment/runtime";
import { defaultPlatform } from "../../sandbox/docker/platform";
import type { Task } from "../../task/task";
import { kindOf } from "../../errors/causes";
import type { Settings } from "../../workspace/settings";
import { hashText } from "../../files/tree";
import type { CheckName, CheckReport } from "../check";
import { CONTROL_FAILED } from "../experiment/outcome";
import type { VerificationRecord } from "./store";
import type { Reports } from "./verdict";

/** The build fills this in with a hash of the checker's source. */
const CHECKER_VERSION = process.env.ENVWRIGHT_CHECKER_VERSION ?? "unbuilt";

const imageIds = new WeakMap<Runtime, Map<string, Promise<string | undefined>>>();

/** Covers what decides a result, apart from the task's content and its base images. */
export function checkerKey(
  settings: Settings["verify"],
  { provider, consent, workspace }: Runtime,
  task?: Task,
): string {
  const granted = consent.variables.filter((name) => task && mayAskFor(task, name)).sort();
  const grading = [provider.constructor.name, defaultPlatform(), workspace.settings.reward_key];
  return hashText(JSON.stringify([CHECKER_VERSION, settings, grading, granted]));
}

function mayAskFor({ config, files }: Task, variable: string): boolean {
  return (
    JSON.stringify(config).includes(`\${${variable}`) ||
    files.some((file) => file.path.endsWith("/docker-compose.yaml"))
  );
}

/** The digests of the images that a built task rests on. */
export async function baseImagesOf(runtime: Runtime, task: Task): Promise<Record<string, string>> {
  const digests: Record<string, string> = {};
  for (const reference of new Set(await imageReferences(task))) {
    const digest = await runtime.provider.imageId(reference).catch(() => undefined);
    if (digest) digests[reference] = digest;
  }
  return digests;
}

/** False also where the engine cannot tell. */
export async function hasSameBaseImages(
  runtime: Runtime,
  { baseImages }: VerificationRecord,
): Promise<boolean> {
  const known = imageIds.get(runtime) ?? new Map<string, Promise<string | undefined>>();
  imageIds.set(runtime, known);
  for (const [reference, digest] of Object.entries(baseImages)) {
    const current = known.get(reference) ?? runtime.provider.imageId(reference).catch(() => "");
    known.set(reference, current);
    if ((await current) !== digest) return false;
  }
  return true;
}

/** The stored reports of these checks, if all of them can stand for a new run. */
export function reusableReports(stored: Reports, checks: CheckName[]): Reports | undefined {
  // A later run of some checks may have cleared what once blocked the others.
  const stillBlocks = (name: CheckName): boolean =>
    checks.includes(name) && !!stored[name]?.findings.some(({ severity }) => severity === "fail");
  const holds = (report?: CheckReport): boolean =>
    report !== undefined &&
    !report.failure &&
    !report.findings.some(({ rule }) => kindOf({ code: rule }).mayPass) &&
    (!report.blockedBy || stillBlocks(report.blockedBy));
  if (!checks.every((name) => holds(stored[name]))) return undefined;
  return Object.fromEntries(checks.map((name) => [name, stored[name]]));
}

/** A dead engine says nothing about the task, so it must not wipe out what was shown before. */
export function showsNothingNew(reports: Reports, earlier: VerificationRecord): boolean {
  const hasError = (some: Reports): boolean => Object.values(some).some(({ failure }) => failure);
  const hasFault = Object.entries(reports).some(
    ([name, { findings, failure }]) =>
      failure?.code === CONTROL_FAILED ||
      (name !== "static" && findings.some((one) => one.severity !== "info")),
  );
  const hasRun = Object.keys(earlier.reports).some((name) => name !== "static");
  return hasError(reports) && !hasFault && !hasError(earlier.reports) && hasRun;
}
