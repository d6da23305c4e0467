import path from "node:path";
import { type Action, SUBMIT } from "../environment/environment";
import { TASK_FILE } from "../task/config";
import { type Finding, findingFrom } from "../task/finding";
import { toFailure } from "../errors/errors";
import { exists, toPosix } from "../files/files";
import { describeAction } from "./actions";
import type { HookModule } from "./hooks/compile";
import { HookSession } from "./hooks/session";
import { NO_RUNNER } from "./hooks/thread";
import { type Harness, harnessFolder, type Layer, loadHarness, type LoadOptions } from "./load";
import { HARNESS_FILE } from "./spec";

export const OUT_OF_REACH = /(?<![\w./-])\/(tests|solution|logs\/verifier)(?![\w.-])/;
const PROBES: Action[] = [{ command: "ls" }, SUBMIT];

export interface LintOptions {
  /** Also tries the hooks, isolated, on a command and a submit. Not for an untrusted workspace. */
  runHooks: boolean;
}

/** Needs no container. The files of its findings are relative to the harness's folder. */
export function lintHarness(given: string, options: LintOptions & LoadOptions): Promise<Finding[]> {
  const folder = harnessFolder(given);
  return loadHarness(folder, options).then(
    (harness) => inspectHarness(harness, options),
    (error: unknown) => [findingIn(folder, findingFrom(toFailure(error), "fail"))],
  );
}

/** Makes a finding's file relative to a harness's folder. */
export function findingIn(folder: string, { file = HARNESS_FILE, ...finding }: Finding): Finding {
  return { ...finding, file: toPosix(path.relative(folder, path.resolve(folder, file))) };
}

/** `lintHarness` for a harness that has loaded. */
export async function inspectHarness(
  harness: Harness,
  { runHooks }: LintOptions,
): Promise<Finding[]> {
  const { staleLinks } = harness;
  // The record of moves stays on this machine, so the path would fail in another clone.
  const findings = staleLinks
    .filter(({ isFollowed }) => isFollowed)
    .map(({ given, line, advice }): Finding => ({
      rule: "harness-task-moved",
      severity: "warn",
      message: `The task ${given} has moved. It is followed here, but another clone will not find it.`,
      fix: advice,
      line,
    }));
  if (harness.taskFolder && !(await exists(path.join(harness.taskFolder, TASK_FILE)))) {
    findings.push({
      rule: "harness-task-missing",
      severity: "warn",
      message: 'There is no task at the path that "task" gives.',
      fix:
        staleLinks.find(({ isFollowed }) => !isFollowed)?.advice ??
        `Correct the path, which is relative to ${HARNESS_FILE}.`,
    });
  }
  if (!harness.layers.length && !harness.maxSteps) {
    findings.push({
      rule: "harness-empty",
      severity: "warn",
      message: "The harness has no layers, so it changes nothing.",
      fix: "Add one. The gallery has ready layers.",
      action: { kind: "list-layers" },
    });
  }
  for (const [index, layer] of harness.layers.entries()) {
    findings.push(...layerFindings(layer, harness.layers.slice(0, index)));
    if (runHooks && layer.kind === "contract") findings.push(...(await probeHooks(layer.hooks)));
  }
  return findings.map((finding) => findingIn(harness.folder, finding));
}

function layerFindings(layer: Layer, inner: Layer[]): Finding[] {
  const findings: Finding[] = [];
  if (layer.kind === "chain" && layer.harness?.maxSteps) {
    findings.push({
      rule: "chained-budget",
      severity: "warn",
      message: `The maxSteps of ${layer.harness.name} has no effect here: a Chain has one budget.`,
      fix: "Set maxSteps in this file.",
      line: layer.line,
    });
  }
  if (layer.kind !== "stage") return findings;
  if (inner.some(({ kind }) => kind === "contract")) {
    findings.push({
      rule: "stage-through-hooks",
      severity: "info",
      message:
        "This Stage comes after a Contract, so the hooks see its actions and may block them.",
      fix: "If they are meant for the agent alone, move the Stage up.",
      line: layer.line,
    });
  }
  for (const { action, file, line } of layer.actions) {
    const folder = OUT_OF_REACH.exec(describeAction(action))?.[0];
    if (!folder) continue;
    findings.push({
      rule: "stage-out-of-reach",
      severity: "warn",
      message: `This action names ${folder}, which is out of a harness's reach.`,
      fix: "Use only what the agent can see.",
      file,
      line,
    });
  }
  return findings;
}

/** Tries the hooks on a command and on a submit. */
export async function probeHooks(module: HookModule): Promise<Finding[]> {
  const hooks = new HookSession(module);
  try {
    if (!(await hooks.start("probe")).length) {
      const message = "This file exports no hook, so the Contract changes nothing.";
      const fix = "Export filterAction, modifyTransition or filterObservation.";
      return [{ rule: "no-hooks", severity: "warn", message, fix, file: module.file, line: 1 }];
    }
    await hooks.filterObservation("An instruction.");
    for (const action of PROBES) {
      const choice = await hooks.filterAction(action, true);
      const result = { output: "", exitCode: 0 };
      if (action !== SUBMIT) await hooks.modifyTransition(action, result);
      hooks.endTurn(action, result, "block" in choice);
    }
    return [];
  } catch (error) {
    const failure = toFailure(error);
    if (failure.code === NO_RUNNER) throw error;
    return [findingFrom(failure, "fail")];
  } finally {
    await hooks.close();
  }
}
