import type { Command } from "commander";
import { loadHarness } from "../../core/harness/load";
import { inContainers } from "../../core/rollout/host";
import { regrade } from "../../core/rollout/replay";
import { EnvwrightError, formatRegrade, printable } from "../../core/use-cases/common";
import { loadTask } from "../../core/task/task";
import { formatRemarks } from "../format";
import { type ContainerOptions, runtimeFor, withContainerOptions } from "../options";
import { defineCommand, perform } from "../perform";
import { trialJson } from "./job-report";

interface RegradeOptions extends ContainerOptions {
  task?: string;
  harness?: string;
}

export function addRegradeCommand(program: Command): void {
  const command = defineCommand(
    program,
    "regrade <file>",
    "replay a trajectory against the task as it is now",
  )
    .option("--task <dir>", "the task, if not the one that the trajectory names")
    .option("--harness <dir>", "the harness, if not the one that the trajectory names");
  withContainerOptions(command).action((file: string, options: RegradeOptions) =>
    perform(options, async ({ workspace, operation }) => {
      const request = {
        trajectory: workspace.locate(file),
        task: options.task ? await loadTask(workspace.locate(options.task)) : undefined,
        harness: options.harness ? await loadHarness(workspace.locate(options.harness)) : undefined,
      };
      const host = inContainers(runtimeFor(workspace, options));
      const { earlier, job, trial } = await regrade(host, request, operation);
      if (trial.failure) throw EnvwrightError.from(trial.failure);
      const before = earlier?.reward ?? null;
      const lines = [
        printable(`${trial.task.path}: ${formatRegrade(trial, earlier)}.`),
        ...formatRemarks(trial),
        printable(`See the replay: envwright trace ${workspace.relative(trial.folder)}`),
      ];
      return {
        json: { job: job.folder, path: trial.task.path, before, ...trialJson(trial) },
        text: lines.join("\n"),
      };
    }),
  );
}
