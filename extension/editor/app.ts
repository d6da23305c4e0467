import type * as vscode from "vscode";
import type { Projects } from "./projects/projects";
import type { ReviewView } from "./review/view";
import type { StatusBar } from "./setup/status";
import type { TasksView } from "./tasks/view";
import type { TestExplorer } from "./verify/test-explorer";

/** What every command is given. */
export interface App {
  context: vscode.ExtensionContext;
  projects: Projects;
  tasksView: TasksView;
  reviewView: ReviewView;
  tests: TestExplorer;
  status: StatusBar;
}

export type Command = (app: App, ...args: unknown[]) => unknown;
