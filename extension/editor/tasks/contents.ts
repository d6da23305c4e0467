// The rows below a task: what is wrong with it, its files, its rates and its harnesses.
import path from "node:path";
import * as vscode from "vscode";
import { withAction } from "../../../webview/shared/editor-actions";
import type { ListedHarness } from "../../core/harness/list";
import { listTree, policyLabel, subtree } from "../../core/use-cases/browse-tasks";
import type { Rate } from "../../core/runs/rates/rates";
import { formatRate, plural, TASK_FILE, toFailure, withErrors } from "../../core/use-cases/common";
import type { ListedTask } from "../../core/task/listing";
import type { CheckResult } from "../../core/verify/results/verdict";
import { checksOf } from "../../core/use-cases/review";
import { openFindings } from "../../core/use-cases/verdicts";
import type { TreeEntry } from "../../core/files/tree";
import type { Project } from "../projects/project";
import { failureRow, joinFacts, openFile } from "../ui/tree";
import type { Row } from "../ui/row";
import { fileOfFinding } from "../verify/findings";

export async function contentRows(project: Project, task: ListedTask): Promise<Row[]> {
  const { folder } = task;
  const { catalog, root } = project;
  const rates = catalog.rates.get(folder) ?? [];
  const harnesses = catalog.harnesses.filter(
    (harness) => !harness.failure && harness.task && path.resolve(root, harness.task) === folder,
  );
  const files = await listTree(folder).then(roleRows, (error: unknown) => [
    failureRow(toFailure(error)),
  ]);
  return [
    ...troubleRows(project, task),
    ...files,
    ...rates.filter((rate) => !rate.harness).map((rate) => rateRow(folder, rate)),
    ...harnesses.map((harness) => harnessRow(project, harness, rates)),
  ];
}

export function troubleRows(
  { catalog }: Project,
  { folder, failure }: ListedTask,
  lint?: CheckResult,
): Row[] {
  if (failure) return [failureRow(failure, path.resolve(folder, failure.file ?? TASK_FILE))];
  const checks = checksOf({ verification: catalog.verifications.get(folder), lint });
  const findings = openFindings({ checks }).map((finding): Row => ({
    key: `finding ${finding.id} ${finding.line ?? ""}`,
    label: finding.message,
    description: finding.check,
    tooltip: `${finding.message}\n${withAction(finding.fix, finding.action)}`,
    icon: finding.severity === "fail" ? ["error", "bad"] : ["warning", "warn"],
    uri: vscode.Uri.file(folder),
    detail: finding.id,
    kind: joinFacts("finding", finding.scene && "scene", finding.severity === "warn" && "waivable"),
    open: openFile(fileOfFinding(folder, finding), finding.line),
  }));
  const errors = checks.flatMap((check) => (check.failure ? failureRow(check.failure) : []));
  return [...new Map([...findings, ...errors].map((row) => [row.key, row])).values()];
}

/** A task's files by their roles. A step of a multi-step task has the same ones. */
function roleRows(entries: TreeEntry[]): Row[] {
  const file = (label: string, icon: string, name: string): Row[] =>
    entries
      .filter((entry) => entry.path === name)
      .map((entry) => fileRow(entry, { label, icon: [icon] }));
  const group = (label: string, icon: string, inside: TreeEntry[]): Row[] => {
    const [only, second] = inside;
    if (!only) return [];
    if (!second) return [fileRow(only, { label, icon: [icon] })];
    const description = plural(inside.filter(({ kind }) => kind !== "folder").length, "file");
    return [{ key: label, label, description, icon: [icon], children: () => folderRows(inside) }];
  };
  const builds = ["Dockerfile", "docker-compose.yaml"];
  const fixtures = subtree(entries, "environment").filter((entry) => !builds.includes(entry.path));
  const steps = subtree(entries, "steps");
  return [
    ...file("Instruction", "book", "instruction.md"),
    ...topOf(steps).map(({ path: name }): Row => {
      const children = (): Row[] => roleRows(subtree(steps, name));
      return {
        key: `step ${name}`,
        label: name,
        description: "step",
        icon: ["list-ordered"],
        children,
      };
    }),
    ...group("Fixtures", "files", [...fixtures, ...subtree(entries, "workdir")]),
    ...group("Oracle", "lightbulb", subtree(entries, "solution")),
    ...group("Tests", "beaker", subtree(entries, "tests")),
    ...file("Dockerfile", "server-environment", "environment/Dockerfile"),
    ...file("Services", "server", "environment/docker-compose.yaml"),
    ...file("Settings", "settings-gear", TASK_FILE),
  ];
}

function topOf(entries: TreeEntry[]): TreeEntry[] {
  return entries.filter((entry) => !entry.path.includes("/"));
}

function fileRow({ absolute }: TreeEntry, role?: Pick<Row, "label" | "icon">): Row {
  const name = path.basename(absolute);
  return {
    key: absolute,
    label: name,
    description: role && role.label !== name ? name : undefined,
    uri: vscode.Uri.file(absolute),
    open: openFile(absolute),
    ...role,
  };
}

function folderRows(entries: TreeEntry[]): Row[] {
  return topOf(entries).map((entry) =>
    entry.kind === "folder"
      ? {
          ...fileRow(entry),
          open: undefined,
          children: () => folderRows(subtree(entries, entry.path)),
        }
      : fileRow(entry),
  );
}

function describeRate(rate: Rate): string {
  return rate.count || !rate.staleTrials.length ? withErrors(formatRate(rate), rate) : "stale";
}

function rateRow(folder: string, rate: Rate): Row {
  return {
    key: `rate ${rate.policy.name}`,
    label: policyLabel(rate.policy),
    description: describeRate(rate),
    icon: ["graph"],
    open: ["envwright.openTask", vscode.Uri.file(folder)],
  };
}

export function harnessRow({ root }: Project, harness: ListedHarness, rates: Rate[] = []): Row {
  const folder = path.resolve(root, harness.path);
  const row = { key: folder, label: harness.name, uri: vscode.Uri.file(folder), kind: "harness" };
  const { failure } = harness;
  if (failure) {
    const file = path.resolve(folder, failure.file ?? "harness.json");
    return { ...failureRow(failure, file), ...row, description: failure.message };
  }
  const layers = harness.layers.map(({ title, details, file, line }, index): Row => ({
    key: String(index),
    label: title,
    tooltip: [title, ...details].join("\n"),
    icon: ["symbol-event"],
    open: openFile(path.resolve(root, file), line),
  }));
  const own = rates.filter((rate) => rate.harness?.path === harness.path);
  const measured = own.map((rate) => rateRow(path.resolve(root, rate.task.path), rate));
  return {
    ...row,
    description: joinFacts("harness", harness.layers.map(({ kind }) => kind).join(", ")),
    tooltip: harness.description,
    icon: ["layers"],
    open: openFile(path.join(folder, "harness.json")),
    children: layers.length + measured.length ? () => [...layers, ...measured] : undefined,
  };
}
