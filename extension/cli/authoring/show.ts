import type { Task } from "../../core/task/task";
import {
  factsOf,
  hasOracle,
  lineageOf,
  networkModeOf,
  openTask,
  tagsOf,
} from "../../core/use-cases/browse-tasks";
import { printable } from "../../core/use-cases/common";
import type { CliCommand } from "../command";
import { lines } from "../format";

export function addCommands(program: CliCommand): void {
  program
    .define("show <task>", "show what a task's task.toml sets")
    .perform(async ({ workspace }, given: string) => {
      const task = await openTask(workspace.locate(given));
      return { json: factsOf(task), text: describe(task) };
    });
}

function describe(task: Task): string {
  const { config, steps } = task;
  const facts = factsOf(task);
  const amount = (value: number | null, unit: string): string =>
    value === null ? "not set" : `${value}${unit}`;
  const rows: [string, string | undefined][] = [
    ["Name", facts.name],
    ["Tags", tagsOf(config).join(", ")],
    ["Parent", lineageOf(config).parent],
    ["Steps", steps.flatMap((taskStep) => taskStep.name ?? []).join(", ")],
    ["Image", config.environment.docker_image ?? "built from environment/"],
    ["Network", networkModeOf(config.environment)],
    ["Agent timeout", amount(facts.agentTimeoutSec, " s")],
    ["Verifier timeout", amount(facts.verifierTimeoutSec, " s")],
    ["CPUs", amount(facts.cpus, "")],
    ["Memory", amount(facts.memoryMb, " MiB")],
    ["Oracle", hasOracle(task) ? "yes" : "no"],
  ];
  return lines(...rows.map(([label, value]) => value && label.padEnd(18) + printable(value)));
}
