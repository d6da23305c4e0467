import type { Command } from "commander";
import { formatRegrade, printable } from "../../core/use-cases/common";
import { regradeTrajectory } from "../../core/use-cases/replay";
import { formatRemarks } from "../format";
import { type ContainerOptions, runtimeFor, withContainerOptions } from "../options";
import { defineCommand, perform } from "../perform";
import { asTyped, trialJson } from "./job-report";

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
      const input = { trajectory: file, task: options.task, harness: options.harness };
      const runtime = runtimeFor(workspace, options);
      const { earlier, job, trial } = await regradeTrajectory(runtime, input, operation);
      const before = earlier?.reward ?? null;
      const lines = [
        printable(`${trial.task.path}: ${formatRegrade(trial, earlier)}.`),
        ...formatRemarks(trial),
        printable(`See the replay: envwright trace ${asTyped(workspace, trial.folder)}`),
      ];
      return {
        json: { job: job.folder, path: trial.task.path, before, ...trialJson(trial) },
        text: lines.join("\n"),
      };
    }),
  );
}
