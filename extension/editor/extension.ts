import type * as vscode from "vscode";
import type { App } from "./app";
import { COMMANDS, NEED_TRUST } from "./commands";
import { registerQuickFixes } from "./language/actions";
import { Diagnostics } from "./language/diagnostics";
import { registerLenses } from "./language/lenses";
import { registerTomlHelp } from "./language/toml";
import { registerPages } from "./pages/register";
import { followPalette } from "./palette";
import { requireTrust } from "./projects/project";
import { Projects } from "./projects/projects";
import { followProposalTabs } from "./review/tabs";
import { ReviewView } from "./review/view";
import { registerRunsView } from "./runs/view";
import { StatusBar } from "./setup/status";
import { resumeTour } from "./setup/tour";
import { TasksView } from "./tasks/view";
import { registerCommand } from "./ui/commands";
import { registerDocuments } from "./ui/documents";
import { inBackground } from "./ui/failures";
import { closeLog, showLog } from "./ui/log";
import { cancelAll } from "./ui/progress";
import { TestExplorer } from "./verify/test-explorer";

export function activate(context: vscode.ExtensionContext): void {
  const projects = new Projects(context);
  const tasksView = new TasksView(context, projects);
  const reviewView = new ReviewView(context, projects);
  const tests = new TestExplorer(context, projects);
  const diagnostics = new Diagnostics(context, projects);
  const status = new StatusBar(context, projects);
  const app: App = { context, projects, tasksView, reviewView, tests, status };
  context.subscriptions.push(
    registerDocuments(),
    registerRunsView(projects),
    ...registerQuickFixes(diagnostics),
    ...registerLenses(projects),
    ...registerTomlHelp(),
    ...followProposalTabs(projects),
    ...followPalette(projects),
    ...registerPages(app),
    registerCommand("envwright.showLog", showLog),
    ...COMMANDS.flatMap(({ names, load }) =>
      names.map((name) =>
        registerCommand(`envwright.${name}`, async (...args) => {
          if (NEED_TRUST.has(`envwright.${name}`)) requireTrust();
          await (await load())[name]?.(app, ...args);
        }),
      ),
    ),
  );
  inBackground(resumeTour(app));
}

export async function deactivate(): Promise<void> {
  await cancelAll();
  closeLog();
}
