// What the Batch page's buttons do. Most run the command that a menu would.
import { readFile } from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import {
  type Batch,
  batchInCatalog,
  formatTasks,
  selectRows,
  writeBatchReport,
} from "../../core/use-cases/batch";
import { EnvwrightError, isInside } from "../../core/use-cases/common";
import type { Project } from "../projects/project";
import { askSavePath, choose } from "../ui/ask";
import { notify } from "../ui/notify";
import type { Row } from "../ui/row";
import { selectedIn, selectionSchema } from "./batch-table";

export const actionSchema = selectionSchema.extend({
  action: z.enum(["verify", "repair", "approve", "needsFix", "reject", "waive", "compareWith"]),
});

export type Action = z.infer<typeof actionSchema>["action"];

/** Under a filter by finding, the selection is a group as in the Review view, and stands for that finding. */
export async function actOn(
  batch: Batch,
  { action, filter, selection }: z.infer<typeof actionSchema>,
): Promise<void> {
  const members = selectedIn(selectRows(batch, filter), selection).map(({ folder }) =>
    vscode.Uri.file(folder),
  );
  const isOfFinding = action === "repair" || action === "waive";
  const groups = (isOfFinding ? (filter.rule ?? []) : []).map((rule): Row => {
    return { key: rule, label: rule, detail: rule, members };
  });
  const rows = groups.length ? groups : members;
  if (members.length) await vscode.commands.executeCommand(`envwright.${action}`, rows[0], rows);
}

/** The batch is read anew, since the page may not show the last decision yet. */
export async function writeReport(
  project: Project,
  place: { folder: string; earlier?: string },
): Promise<void> {
  const suggested = path.join(project.root, `${path.basename(place.folder)}-report.html`);
  const out = await askSavePath("Write the Report", suggested);
  const workspace = await project.workspace();
  const batch = await batchInCatalog(workspace, await project.current("verdicts"), place);
  await writeBatchReport(workspace, batch, { out });
  const name = path.basename(out);
  const html = await readFile(out, "utf8");
  // A browser could not reach the file of a remote window. This tab runs no script and reads no file.
  const show = (): void => {
    const options = { enableFindWidget: true, localResourceRoots: [] };
    vscode.window.createWebviewPanel(
      "envwright.report",
      name,
      vscode.ViewColumn.Active,
      options,
    ).webview.html = html;
  };
  notify("info", `Wrote the report on ${formatTasks(batch.rows.length)} to ${name}.`, {
    Open: show,
  });
}

/** Asks for a folder with tasks, other than the batch's own and those around it. */
export async function askEarlierDelivery(project: Project, folder: string): Promise<string> {
  const counts = new Map<string, number>();
  for (const task of (await project.current()).tasks.all) {
    for (let home = path.dirname(task.folder); !isInside(home, folder); home = path.dirname(home))
      counts.set(home, (counts.get(home) ?? 0) + 1);
  }
  const own = project.catalog.tasks.at(folder).length;
  const choices = [...counts]
    .filter(([home, count]) => !isInside(folder, home) || count < own)
    .map(([home, count]) => ({
      label: vscode.workspace.asRelativePath(home),
      description: formatTasks(count),
      value: home,
    }));
  if (choices.length) return choose("Compare Deliveries", "Which is the earlier one?", choices);
  throw new EnvwrightError(
    "no-tasks",
    "The workspace has no other delivery to compare with.",
    "Put each delivery in a folder of its own in the workspace.",
  );
}
