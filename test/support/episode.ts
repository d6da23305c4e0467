import fs from "node:fs";
import path from "node:path";
import Docker from "dockerode";
import { onTestFinished } from "vitest";
import { Runtime, type RuntimeOptions } from "../../extension/core/environment/runtime";
import {
  TerminalEnvironment,
  type TerminalOptions,
} from "../../extension/core/environment/terminal";
import { LABELS, sandboxLabels } from "../../extension/core/sandbox/docker/owner";
import { loadTask } from "../../extension/core/task/task";
import { toFailure } from "../../extension/core/errors/errors";
import { type Operation, silentOperation } from "../../extension/core/util/operation";
import { Workspace } from "../../extension/core/workspace/workspace";
import { type Files, taskFiles, tempFolder } from "./workspace";

type TaskOptions = RuntimeOptions & { modes?: Record<string, number> };
type Options = TerminalOptions & TaskOptions & { operation?: Operation };

/** The small sound task with `changes`, in a workspace of its own. */
export async function runtimeWithTask(changes: Files = {}, options: TaskOptions = {}) {
  const root = tempFolder(taskFiles("task", changes));
  for (const [file, mode] of Object.entries(options.modes ?? {}))
    fs.chmodSync(path.join(root, "task", file), mode);
  const runtime = new Runtime(await Workspace.open(root), options);
  return { runtime, task: await loadTask(path.join(root, "task")) };
}

/** An environment that is not yet reset. It lasts for the current test. */
export async function environmentOf(changes: Files = {}, options: Options = {}) {
  const { runtime, task } = await runtimeWithTask(changes, options);
  const environment = new TerminalEnvironment(
    runtime,
    task,
    options,
    options.operation ?? silentOperation(),
  );
  onTestFinished(() => environment.close());
  return environment;
}

export async function startEpisode(changes: Files = {}, options: Options = {}) {
  const environment = await environmentOf(changes, options);
  await environment.reset();
  return { environment, run: (command: string) => environment.step({ command }) };
}

/** The failure with which `work` ends. */
export async function failureOf(work: Promise<unknown>) {
  return toFailure(
    await work.then(
      () => new Error("It did not fail."),
      (error: unknown) => error,
    ),
  );
}

/** The names of the containers, networks and volumes that a process has on the engine. */
export async function thingsOwnedBy(pid = process.pid): Promise<string[]> {
  const owner = sandboxLabels("")[LABELS.owner]!.replace(/\d+$/, String(pid));
  const filters = { label: [`${LABELS.owner}=${owner}`] };
  const docker = new Docker();
  return [
    ...(await docker.listContainers({ all: true, filters })).flatMap(({ Names }) => Names),
    ...(await docker.listNetworks({ filters })).map(({ Name }) => Name),
    ...((await docker.listVolumes({ filters })).Volumes ?? []).map(({ Name }) => Name),
    ...(await docker.listImages({ filters })).map(({ Id }) => Id),
  ];
}
