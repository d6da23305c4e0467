import path from "node:path";
import * as vscode from "vscode";
import { lintSettings } from "../../core/assist/settings";
import { lintHarnessAt } from "../../core/use-cases/harness";
import { TASK_FILE } from "../../core/task/config";
import { type LintFinding, lintTask } from "../../core/task/lint/lint";
import { exists, isInside, toPosix } from "../../core/use-cases/common";
import { SETTINGS_FILE } from "../../core/workspace/settings";
import { harnessHolding } from "../harness/locate";
import type { Project } from "../projects/project";
import type { Projects } from "../projects/projects";

function textOf(document: vscode.TextDocument): string {
  return document.getText().replace(/\r\n/g, "\n");
}

/** The findings of each task, harness and settings file that a document is part of, by folder. */
export async function lintDocuments(
  projects: Projects,
  documents: vscode.TextDocument[],
): Promise<Map<string, LintFinding[]>> {
  const results = new Map<string, LintFinding[]>();
  for (const document of documents) {
    const project = projects.find(document.uri);
    const file = document.uri.fsPath;
    if (!project) continue;
    const task = await taskHolding(project, file);
    const harness = task ? undefined : await harnessHolding(file);
    if (task && !results.has(task)) results.set(task, await lintAsTyped(project, task, documents));
    if (harness && !results.has(harness)) {
      const options = {
        runHooks: vscode.workspace.isTrusted,
        workspace: await project.workspace().catch(() => undefined),
      };
      results.set(harness, await lintHarnessAt(harness, options));
    }
    if (!task && file === path.join(project.root, SETTINGS_FILE))
      results.set(project.root, lintSettings(textOf(document)));
  }
  return results;
}

/** A proposed task is linted like any other. */
async function taskHolding({ catalog }: Project, file: string): Promise<string | undefined> {
  const folder =
    catalog.tasks.holding(file)?.folder ??
    catalog.proposals.proposals.find((proposal) => isInside(proposal.folder, file))?.folder;
  return folder && (await exists(path.join(folder, TASK_FILE))) ? folder : undefined;
}

async function lintAsTyped(
  project: Project,
  folder: string,
  documents: vscode.TextDocument[],
): Promise<LintFinding[]> {
  const edited = documents.filter(({ isDirty, uri }) => isDirty && isInside(folder, uri.fsPath));
  const unsaved = new Map(
    edited.map((one) => [toPosix(path.relative(folder, one.uri.fsPath)), textOf(one)]),
  );
  // Broken settings have a diagnostic of their own.
  const workspace = await project.workspace().catch(() => undefined);
  return lintTask(folder, { unsaved, levels: workspace?.settings.rules });
}
