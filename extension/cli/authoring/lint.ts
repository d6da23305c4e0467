import type { Command } from "commander";
import colors from "picocolors";
import type { Severity } from "../../core/task/finding";
import type { LintFinding } from "../../core/task/lint/lint";
import { kindOfFinding, plural, printable } from "../../core/use-cases/common";
import { type LintedTask, lintTasks } from "../../core/use-cases/lint";
import { formatFinding, indent, shownPath } from "../format";
import { type CommonOptions, defineCommand, EXIT, perform } from "../perform";

interface LintOptions extends CommonOptions {
  strict?: boolean;
  fix?: boolean;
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
      perform(options, async ({ workspace, operation }) => {
        const tasks = await lintTasks(workspace, { paths, fix: options.fix }, operation);
        const failed = count(tasks, "fail") > 0 || (options.strict && count(tasks, "warn") > 0);
        return {
          json: { tasks: tasks.map(toJson) },
          text: [
            ...tasks.flatMap((task) => describe(task, shownPath(workspace.resolve(task.path)))),
            summarise(tasks),
          ].join("\n\n"),
          exit: failed ? EXIT.judgedFailed : EXIT.done,
        };
      }),
    );
}

function toJson({ path, findings, fixed }: LintedTask): unknown {
  const plain = ({ rule, severity, kind, file, line, message, fix }: LintFinding): unknown => ({
    rule,
    severity,
    kind: kindOfFinding({ rule, kind }),
    file: file ?? null,
    line: line ?? null,
    message,
    fix,
  });
  return { path, findings: findings.map(plain), fixed: fixed.map(plain) };
}

function describe({ findings, fixed }: LintedTask, path: string): string[] {
  const lines = [
    ...fixed.map(
      ({ file = "", quickFix }) =>
        `${colors.green("fixed")} ${printable(`${file}: ${quickFix?.title ?? ""}`)}`,
    ),
    ...findings.map((finding) => formatFinding(finding, path)),
  ];
  return lines.length ? [`${colors.bold(path)}\n${indent(lines.join("\n"), 2)}`] : [];
}

function count(tasks: LintedTask[], severity: Severity): number {
  return tasks.flatMap((task) => task.findings).filter((finding) => finding.severity === severity)
    .length;
}

function summarise(tasks: LintedTask[]): string {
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
