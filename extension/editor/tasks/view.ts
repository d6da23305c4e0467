import path from "node:path";
import * as vscode from "vscode";
import { VERDICT_LOOKS } from "../../../webview/shared/looks";
import { currentDecision, isBarred, policyLabel } from "../../core/use-cases/browse-tasks";
import {
  formatRate,
  groupBy,
  plural,
  toPosix,
  withErrors,
  withSuspects,
} from "../../core/use-cases/common";
import type { ListedTask } from "../../core/task/listing";
import type { Project } from "../projects/project";
import type { Projects } from "../projects/projects";
import { rowsByProject } from "../projects/rows";
import { DECISION_WORDS } from "../review/bundle-rows";
import { setContext } from "../ui/commands";
import { failureRow, iconOf, joinFacts, Tree } from "../ui/tree";
import type { Row } from "../ui/row";
import { explainVerdict, verdictStateOf, verdictWordsOf } from "../verify/verdicts";
import { contentRows, harnessRow } from "./contents";
import type { FamilyTree } from "../../core/task/family";
import { describeFilter, type Filter, shownRate, NO_FILTER, passes } from "./filter";

export class TasksView {
  readonly tree = new Tree("envwright.tasks", () => this.roots());
  private current = NO_FILTER;

  constructor(
    { subscriptions }: vscode.ExtensionContext,
    private readonly projects: Projects,
  ) {
    const listener = projects.onDidRead(["tasks", "verdicts", "rates", "harnesses"], () => {
      const hasTasks = projects.all.some(({ catalog }) => catalog.tasks.size > 0);
      setContext("envwright.hasTasks", hasTasks);
      this.tree.refresh();
    });
    subscriptions.push(this.tree, listener);
  }

  get filter(): Filter {
    return this.current;
  }

  set filter(filter: Filter) {
    this.current = filter;
    setContext("envwright.tasksFiltered", describeFilter(filter) !== "");
    this.tree.refresh();
  }

  async reveal(folder: string): Promise<void> {
    this.filter = NO_FILTER;
    await this.tree.reveal(folder);
  }

  private async roots(): Promise<Row[]> {
    const { projects, filter } = this;
    // Until the first search ends, an empty view would say that there are no tasks.
    await Promise.all(
      projects.all.filter(({ catalog }) => !catalog.tasks.size).map((one) => one.current()),
    );
    const isFiltered = describeFilter(filter) !== "";
    let [shown, total] = [0, 0];
    const rows = rowsByProject(projects, (project) => {
      const { catalog } = project;
      const tasks = catalog.tasks.all.filter((task) => passes(filter, catalog, task));
      [shown, total] = [shown + tasks.length, total + catalog.tasks.size];
      const loose = isFiltered ? [] : looseHarnessRows(project);
      return [...failureRows(project), ...taskRows(project, tasks, isFiltered), ...loose];
    });
    const count = isFiltered ? `${shown} of ${total}: ${describeFilter(filter)}` : `${total || ""}`;
    this.tree.view.description = count;
    return rows;
  }
}

function failureRows({ catalog, root }: Project): Row[] {
  const rows = catalog.failures.map((failure) =>
    failureRow(failure, failure.file && path.resolve(root, failure.file)),
  );
  return [...new Map(rows.map((row) => [row.key, row])).values()];
}

/** Harnesses that cannot be read, or that have no task here to lie under. */
function looseHarnessRows(project: Project): Row[] {
  const { catalog, root } = project;
  const loose = catalog.harnesses.filter(
    (harness) =>
      harness.failure ?? !(harness.task && catalog.tasks.holding(path.resolve(root, harness.task))),
  );
  return loose.map((harness) => harnessRow(project, harness));
}

/** Under their folders, if they lie in several. A filter's matches are not hidden under parents. */
function taskRows(project: Project, tasks: ListedTask[], isFlat: boolean): Row[] {
  const family = project.catalog.family(
    isFlat ? tasks.map((task) => ({ ...task, parent: undefined })) : tasks,
  );
  const rowsOf = (some: ListedTask[]): Row[] => some.map((task) => taskRow(project, task, family));
  const byHome = groupBy(family.roots, ({ folder }) => path.dirname(folder));
  if (byHome.size < 2) return rowsOf(family.roots);
  return [...byHome].map(([home, own]) => ({
    key: home,
    label: toPosix(path.relative(project.root, home)) || project.name,
    description: String(own.length),
    icon: ["folder"],
    uri: vscode.Uri.file(home),
    kind: "folder",
    expanded: true,
    holds: (folder) => family.lineTo(folder).some((task) => own.includes(task)),
    children: () => rowsOf(own),
  }));
}

function taskRow(project: Project, task: ListedTask, family: FamilyTree<ListedTask>): Row {
  const { catalog } = project;
  const { name, folder, tags } = task;
  const verdict = verdictStateOf(catalog, folder);
  const words = verdictWordsOf(catalog, folder);
  const rate = shownRate(catalog, folder);
  const children = family.childrenOf(folder);
  const uri = vscode.Uri.file(folder);
  const decision = catalog.decisions.get(folder);
  const decided = currentDecision(decision);
  const label = rate?.policy.kind === "model" ? "" : ` ${rate?.policy.kind ?? ""}`;
  const tooltip = [
    `${name}: ${words}`,
    explainVerdict(catalog, folder),
    rate && `Pass rate with ${policyLabel(rate.policy)}: ${withErrors(formatRate(rate), rate)}.`,
    tags.join(", "),
  ];
  return {
    key: folder,
    label: name,
    description: joinFacts(
      words,
      decided ? DECISION_WORDS[decided] : isBarred(decision) && "barred",
      rate && withSuspects(`${rate.wins}/${rate.count}${label}`, rate),
      children.length > 0 && plural(children.length, "child", "children"),
    ),
    tooltip: tooltip.filter(Boolean).join("\n"),
    icon: iconOf(VERDICT_LOOKS[verdict]),
    uri,
    kind: "task",
    // The view keeps the keyboard, as the Explorer does after a click.
    open: ["envwright.openTask", uri, { preserveFocus: true }],
    holds: (other) => family.lineTo(other).includes(task),
    children: async () => [
      ...(await contentRows(project, task)),
      ...children.map((child) => taskRow(project, child, family)),
    ],
  };
}
