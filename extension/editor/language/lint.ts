import path from "node:path";
import * as vscode from "vscode";
import { lintSettings, lintTask } from "../../core/use-cases/lint";
import { lintHarnessAt } from "../../core/use-cases/harness";
import type { LintFinding } from "../../core/task/lint/lint";
import { exists, isInside, SETTINGS_FILE, TASK_FILE, toPosix } from "../../core/use-cases/common";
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
    // Broken settings have a diagnostic of their own.
    const workspace = await project.workspace().catch(() => undefined);
    const levels = workspace?.settings.rules;
    if (task && !results.has(task))
      results.set(task, await lintTask(task, { unsaved: unsavedIn(task, documents), levels }));
    if (harness && !results.has(harness)) {
      const runHooks = vscode.workspace.isTrusted;
      results.set(harness, await lintHarnessAt(harness, { workspace, runHooks }));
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

function unsavedIn(folder: string, documents: vscode.TextDocument[]): Map<string, string> {
  const edited = documents.filter(({ isDirty, uri }) => isDirty && isInside(folder, uri.fsPath));
  return new Map(
    edited.map((one) => [toPosix(path.relative(folder, one.uri.fsPath)), textOf(one)]),
  );
}
