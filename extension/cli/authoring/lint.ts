import type { Command } from "commander";
import colors from "picocolors";
import { resolveTasks } from "../../core/task/discover";
import type { Severity } from "../../core/task/finding";
import { fixTask } from "../../core/task/lint/fix";
import { type LintFinding, lintTask } from "../../core/task/lint/lint";
import { plural, printable } from "../../core/use-cases/common";
import { formatFinding, indent } from "../format";
import { type CommonOptions, type Context, defineCommand, EXIT, perform } from "../perform";

interface LintOptions extends CommonOptions {
  strict?: boolean;
  fix?: boolean;
}

interface Linted {
  path: string;
  findings: LintFinding[];
  fixed: LintFinding[];
}

export function addLintCommand(program: Command): void {
  defineCommand(
    program,
    "lint [paths...]",
    "find the faults that a task's files show, without running it",
  )
    .option("--strict", "exit with 1 for warnings too")
    .option("--fix", "apply the fixes that need no judgement")
    .action((paths: string[], options: LintOptions) =>
      perform(options, async (context) => {
        const tasks = await lintAll(context, paths.length ? paths : ["."], options.fix ?? false);
        const failed = count(tasks, "fail") > 0 || (options.strict && count(tasks, "warn") > 0);
        return {
          json: { tasks: tasks.map(toJson) },
          text: [...tasks.flatMap(describe), summarise(tasks)].join("\n\n"),
          exit: failed ? EXIT.judgedFailed : EXIT.done,
        };
      }),
    );
}

async function lintAll(
  { workspace, operation }: Context,
  paths: string[],
  fix: boolean,
): Promise<Linted[]> {
  const levels = workspace.settings.rules;
  const tasks: Linted[] = [];
  for (const folder of await resolveTasks(workspace, paths)) {
    operation.signal.throwIfAborted();
    const result = fix
      ? await fixTask(folder, levels)
      : { findings: await lintTask(folder, { levels }), fixed: [] };
    tasks.push({ path: workspace.relative(folder), ...result });
  }
  return tasks;
}

function toJson({ path, findings, fixed }: Linted): unknown {
  const plain = ({ rule, severity, file, line, message, fix }: LintFinding): unknown => ({
    rule,
    severity,
    file: file ?? null,
    line: line ?? null,
    message,
    fix,
  });
  return { path, findings: findings.map(plain), fixed: fixed.map(plain) };
}

function describe({ path, findings, fixed }: Linted): string[] {
  const lines = [
    ...fixed.map(
      ({ file = "", quickFix }) =>
        `${colors.green("fixed")} ${printable(`${file}: ${quickFix?.title ?? ""}`)}`,
    ),
    ...findings.map((finding) => formatFinding(finding, path)),
  ];
  return lines.length ? [`${colors.bold(printable(path))}\n${indent(lines.join("\n"), 2)}`] : [];
}

function count(tasks: Linted[], severity: Severity): number {
  return tasks.flatMap((task) => task.findings).filter((finding) => finding.severity === severity)
    .length;
}

function summarise(tasks: Linted[]): string {
  const fixable = tasks
    .flatMap((task) => task.findings)
    .filter((finding) => finding.quickFix?.safe).length;
  const counts = [
    plural(count(tasks, "fail"), "failure"),
    plural(count(tasks, "warn"), "warning"),
    plural(count(tasks, "info"), "note"),
  ];
  return `${plural(tasks.length, "task")}: ${counts.join(", ")}.${fixable ? ` --fix can mend ${fixable}.` : ""}`;
}
