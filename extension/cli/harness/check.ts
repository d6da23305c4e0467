import type { Command } from "commander";
import colors from "picocolors";
import { lintHarness } from "../../core/harness/lint";
import { harnessFolder, loadHarness, taskOfHarness } from "../../core/harness/load";
import { inContainers } from "../../core/rollout/host";
import type { Finding } from "../../core/task/finding";
import { type HarnessCheck, verifyHarness } from "../../core/verify/verify";
import { printable } from "../../core/use-cases/common";
import { formatFinding, indent } from "../format";
import { type ContainerOptions, runtimeFor, withContainerOptions } from "../options";
import { type Context, defineCommand, EXIT, type Outcome, perform } from "../perform";

export const TASK_OPTION = [
  "--task <path>",
  "the task; default: the one that the harness names",
] as const;

interface CheckOptions extends ContainerOptions {
  task?: string;
  static?: boolean;
  strict?: boolean;
}

const STATUS_COLORS: Record<HarnessCheck["status"], (text: string) => string> = {
  pass: colors.green,
  warn: colors.yellow,
  fail: colors.red,
  error: colors.red,
  skipped: colors.dim,
};

export function addCheck(parent: Command): void {
  withContainerOptions(
    defineCommand(
      parent,
      "check <harness>",
      "check that doing nothing scores 0, and that the task is still solvable",
    ),
  )
    .alias("verify")
    .option(...TASK_OPTION)
    .option("--static", "only lint it, without a container")
    .option("--strict", "exit with 1 for warnings too")
    .action((given: string, options: CheckOptions) =>
      perform(options, (context) => (options.static ? lint : check)(context, given, options)),
    );
}

async function lint(
  { workspace }: Context,
  given: string,
  { strict }: CheckOptions,
): Promise<Outcome> {
  const path = workspace.relative(harnessFolder(workspace.locate(given)));
  const findings = await lintHarness(workspace.locate(given), { runHooks: true });
  const fails = findings.some(
    ({ severity }) => severity === "fail" || (strict && severity === "warn"),
  );
  const text = formatFindings(findings, path).join("\n") || "No findings.";
  return { json: { path, findings }, text, exit: fails ? EXIT.judgedFailed : EXIT.done };
}

async function check(
  { workspace, operation }: Context,
  given: string,
  options: CheckOptions,
): Promise<Outcome> {
  const harness = await loadHarness(workspace.locate(given));
  const task = await taskOfHarness(harness, options.task && workspace.locate(options.task));
  const host = inContainers(runtimeFor(workspace, options));
  const { verdict, checks } = await verifyHarness({ host, task, harness, operation });
  const path = workspace.relative(harness.folder);
  const lines = checks.flatMap(({ name, status, message, findings = [] }) => [
    `${STATUS_COLORS[status](status.padEnd(8))}${name}: ${printable(message)}`,
    ...formatFindings(findings, path).map((finding) => indent(finding, 2)),
  ]);
  const exits = {
    sound: EXIT.done,
    flagged: options.strict ? EXIT.judgedFailed : EXIT.done,
    failed: EXIT.judgedFailed,
    error: EXIT.couldNotBeDone,
  };
  return {
    json: { path, task: workspace.relative(task.folder), verdict, checks },
    text: `${printable(`${task.name} in ${path}`)}: ${colors.bold(verdict)}\n${indent(lines.join("\n"), 2)}`,
    exit: exits[verdict],
  };
}

function formatFindings(findings: Finding[], path: string): string[] {
  return findings.map((finding) => formatFinding(finding, path));
}
