import { onTestFinished, vi } from "vitest";
import { Runtime } from "../../extension/core/environment/runtime";
import { loadTask } from "../../extension/core/task/task";
import { type CheckReport, report, type Reports } from "../../extension/core/verify/check";
import { TASK_CHECKS, type TaskCheck } from "../../extension/core/verify/registry";
import { TaskResults } from "../../extension/core/verify/results/task-results";
import { hashesOf } from "../../extension/core/verify/results/store";
import { Waivers } from "../../extension/core/verify/results/waivers";
import type { Workspace } from "../../extension/core/workspace/workspace";

/**
 * Stores a current result as `verify` would, without an engine: gold, but for `reports`. `images`
 * are the digests of its base images. With none, no reader has to ask an engine.
 */
export async function storeVerdict(
  workspace: Workspace,
  folder: string,
  reports: Reports = {},
  images: Record<string, string> = {},
): Promise<void> {
  const runtime = new Runtime(workspace);
  runtime.provider.imageId = (reference) => Promise.resolve(images[reference]);
  const [hashes, task] = [await hashesOf(folder), await loadTask(folder)];
  const passed = Object.fromEntries(TASK_CHECKS.map(({ name }) => [name, report("")]));
  const probes = (await Waivers.read(workspace)).probes.of({ ...hashes, folder });
  await (
    await TaskResults.open(runtime, folder, hashes, task, probes)
  ).save({ ...passed, ...reports });
}

/** For the current test, results stored here are current for the built command line too. */
export async function useBuiltCheckVersions(): Promise<void> {
  const { checkVersions } = await import("../../scripts/build/check-versions.mjs");
  vi.stubEnv("ENVWRIGHT_CHECK_VERSIONS", JSON.stringify(checkVersions()));
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Adds a check to the registry for the current test. It passes, unless told otherwise. */
export function registerCheck(entry: Omit<TaskCheck, "load">) {
  const check = vi.fn((): Promise<CheckReport> => Promise.resolve(report("Fine.")));
  const registered = { ...entry, load: () => Promise.resolve({ check }) };
  TASK_CHECKS.push(registered);
  onTestFinished(() => void TASK_CHECKS.splice(TASK_CHECKS.indexOf(registered), 1));
  return check;
}
