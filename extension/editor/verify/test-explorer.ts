import path from "node:path";
import * as vscode from "vscode";
import { CHECK_NAMES, QUICK_CHECKS } from "../../core/use-cases/verdicts";
import { groupBy, TASK_FILE } from "../../core/use-cases/common";
import type { Projects } from "../projects/projects";
import { Refresher } from "../../core/use-cases/catalog/refresher";
import { lineRange, showError } from "../ui/failures";
import { logEvent } from "../ui/log";
import { cancellable } from "../ui/progress";
import { TestReport } from "./test-report";

/** Tasks as tests, and their checks as children. The ID of a task's test is its folder. */
export class TestExplorer {
  private readonly controller = vscode.tests.createTestController("envwright", "Envwright");
  private isWanted = false;

  constructor(
    { subscriptions }: vscode.ExtensionContext,
    private readonly projects: Projects,
  ) {
    const { controller } = this;
    controller.resolveHandler = async (test) => {
      if (test) this.addChecks(test);
      else await this.discover();
    };
    const profile = (label: string, checks: readonly string[], isDefault: boolean): void => {
      const handler = (
        request: vscode.TestRunRequest,
        token: vscode.CancellationToken,
      ): Promise<void> => this.start(request, checks, token).catch(showError);
      controller.createRunProfile(
        label,
        vscode.TestRunProfileKind.Run,
        handler,
        isDefault,
        undefined,
        true,
      );
    };
    profile("Full: every check", CHECK_NAMES, true);
    profile(`Quick: ${QUICK_CHECKS.join(", ")}`, QUICK_CHECKS, false);
    subscriptions.push(
      controller,
      projects.onDidRead(["tasks"], () => this.followTasks()),
      projects.onDidChange(({ project, paths }) => {
        const edited = paths.flatMap(
          (file) => controller.items.get(project.catalog.tasks.holding(file)?.folder ?? "") ?? [],
        );
        if (edited.length) controller.invalidateTestResults([...new Set(edited)]);
      }),
    );
  }

  /** For a verification that was started elsewhere. It does not bring the Test Explorer forward. */
  async report(folders: string[]): Promise<TestReport> {
    await this.discover();
    const tests = folders.flatMap((folder) => this.controller.items.get(folder) ?? []);
    return this.begin(new vscode.TestRunRequest(tests, undefined, undefined, false, true));
  }

  private begin(request: vscode.TestRunRequest): TestReport {
    // Results are bound to content, which a run restored from an earlier window knows nothing of.
    return new TestReport(
      this.controller.createTestRun(request, undefined, false),
      (folder, check) => {
        const test = this.controller.items.get(folder);
        return test && check ? this.addChecks(test).get(check) : test;
      },
    );
  }

  private async discover(): Promise<void> {
    this.isWanted = true;
    await this.projects.current();
    this.followTasks();
  }

  private followTasks(): void {
    if (!this.isWanted) return;
    const { controller } = this;
    const tasks = this.projects.all.flatMap(({ catalog }) => catalog.tasks.all);
    const byName = groupBy(tasks, ({ name }) => name);
    const folders = new Set(tasks.map(({ folder }) => folder));
    for (const [id] of [...controller.items]) if (!folders.has(id)) controller.items.delete(id);
    for (const { folder, name } of tasks.filter((task) => !controller.items.get(task.folder))) {
      const test = controller.createTestItem(
        folder,
        name,
        vscode.Uri.file(path.join(folder, TASK_FILE)),
      );
      // A screen reader says the description in place of the name.
      if (byName.get(name)?.[1]) test.description = vscode.workspace.asRelativePath(folder);
      test.range = lineRange();
      test.canResolveChildren = true;
      controller.items.add(test);
    }
  }

  private addChecks({ children }: vscode.TestItem): vscode.TestItemCollection {
    if (children.size) return children;
    for (const [index, name] of CHECK_NAMES.entries()) {
      const test = this.controller.createTestItem(name, name);
      test.sortText = String(index);
      children.add(test);
    }
    return children;
  }

  private async start(
    request: vscode.TestRunRequest,
    checks: readonly string[],
    token: vscode.CancellationToken,
  ): Promise<void> {
    await this.discover();
    if (!request.continuous) return this.run(request, checks, token);
    const runs = new Refresher(
      async (folders) => {
        await this.discover();
        const include = this.testsOf(request).filter((test) =>
          folders.includes((test.parent ?? test).id),
        );
        const again = new vscode.TestRunRequest(
          include,
          request.exclude,
          request.profile,
          true,
          true,
        );
        if (include.length && !token.isCancellationRequested) await this.run(again, checks, token);
      },
      (error) => void showError(error),
    );
    const listener = this.projects.onDidChange(({ project, paths }) => {
      void project.current().then(({ tasks }) => {
        const edited = paths.flatMap((file) => tasks.at(file)).map(({ folder }) => folder);
        if (edited.length) runs.request(edited);
      });
    });
    token.onCancellationRequested(() => void listener.dispose());
  }

  private testsOf({ include, exclude = [] }: vscode.TestRunRequest): vscode.TestItem[] {
    const tests = include ?? [...this.controller.items].map(([, test]) => test);
    return tests.filter((test) => !exclude.includes(test));
  }

  private async run(
    request: vscode.TestRunRequest,
    profile: readonly string[],
    token: vscode.CancellationToken,
  ): Promise<void> {
    const { verifyAndShow } = await import("./run");
    const report = this.begin(request);
    try {
      await cancellable([token, report.token], async (signal) => {
        for (const [checks, folders] of this.batchesOf(request, profile)) {
          for (const project of this.projects.all) {
            const own = folders.filter((folder) => this.projects.find(folder) === project);
            if (own.length)
              await verifyAndShow({ project, folders: own, checks }, report, {
                signal,
                report: logEvent,
              });
          }
        }
      });
    } finally {
      report.end();
    }
  }

  /** Tasks of which the same checks are wanted run together. */
  private batchesOf(
    request: vscode.TestRunRequest,
    profile: readonly string[],
  ): [string[], string[]][] {
    const wanted = new Map<string, string[]>();
    for (const test of this.testsOf(request)) {
      const hidden = request.exclude?.filter(({ parent }) => parent === test).map(({ id }) => id);
      const names = test.parent ? [test.id] : profile.filter((name) => !hidden?.includes(name));
      const { id } = test.parent ?? test;
      wanted.set(id, [...(wanted.get(id) ?? []), ...names]);
    }
    const checksOf = (names: string[]): string[] =>
      CHECK_NAMES.filter((name) => names.includes(name));
    return [...groupBy([...wanted], ([, names]) => checksOf(names).join()).values()].map(
      (batch) => [checksOf(batch[0][1]), batch.map(([folder]) => folder)],
    );
  }
}
