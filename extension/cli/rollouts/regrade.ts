import { formatRegrade, printable } from "../../core/use-cases/common";
import { regradeTrajectory, type ReplayInput } from "../../core/use-cases/replay";
import type { CliCommand } from "../command";
import { formatRemarks, lines, shownPath } from "../format";
import { trialJson } from "./job-report";

type Options = Omit<ReplayInput, "trajectory">;

export function addCommands(program: CliCommand): void {
  program
    .define("regrade <file>", "replay a trajectory against the task as it is now")
    .option("--task <dir>", "the task, if not the one that the trajectory names")
    .option("--harness <dir>", "the harness, if not the one that the trajectory names")
    .performInContainers(async ({ runtime, operation }, file: string, options: Options) => {
      const input = { ...options, trajectory: file };
      const { earlier, job, trial } = await regradeTrajectory(runtime, input, operation);
      const before = earlier?.reward ?? null;
      const text = lines(
        printable(`${trial.task.path}: ${formatRegrade(trial, earlier)}.`),
        ...formatRemarks(trial),
        printable(`See the replay: envwright trace ${shownPath(trial.folder)}`),
      );
      return {
        json: { job: job.folder, path: trial.task.path, before, ...trialJson(trial) },
        text,
      };
    });
}
