// Decisions on incoming bundles, and what a reviewer needs to make them.
import path from "node:path";
import * as vscode from "vscode";
import type { DecisionKind } from "../../core/review/decisions";
import { EnvwrightError, plural } from "../../core/use-cases/common";
import * as review from "../../core/use-cases/review";
import type { Workspace } from "../../core/workspace/workspace";
import type { App, Command } from "../app";
import { chooseTask, nameOf, pickTask, pickTasks } from "../tasks/pick";
import { askSavePath, askText, choose } from "../ui/ask";
import { urisOf } from "../ui/commands";
import { announceFile, saveFilesIn } from "../ui/documents";
import { flash, notify } from "../ui/notify";
import { DECISION_WORDS } from "./bundle-rows";
import { showFolderDiff } from "./diff";

const TITLES = { approved: "Approve", rejected: "Reject", "needs-fix": "Needs a Fix:" };

function deciding(decision: DecisionKind, wantsNote: boolean): Command {
  return async (app, ...args) => {
    const all = await pickTasks(app, args, TITLES[decision]);
    const tasks = all.flatMap((picked) => picked.tasks);
    // For many at once, the question also guards against a slip of the finger.
    const note =
      wantsNote || tasks.length > 1
        ? await askText({
            title: `${TITLES[decision]} ${nameOf(tasks)}`,
            prompt: "A note, which may be empty.",
          })
        : undefined;
    for (const { project, folders: paths } of all) {
      await saveFilesIn(paths);
      const workspace = await project.workspace();
      const copies = decision === "rejected" ? await review.identicalCopies(workspace, paths) : [];
      const duplicateOf = copies.length ? await askWhichIsKept(workspace, copies) : undefined;
      await review.decideOn(workspace, { paths, decision, note, duplicateOf });
      project.changed(path.join(project.root, review.REVIEWS_FOLDER));
    }
    app.reviewView.lastDecided = tasks.map(({ folder }) => vscode.Uri.file(folder));
    flash(`${nameOf(tasks)}: ${DECISION_WORDS[decision]}`);
  };
}

function askWhichIsKept(workspace: Workspace, copies: string[]): Promise<string | undefined> {
  const kept = copies.map((folder) => ({
    label: `Keep ${workspace.relative(folder)}`,
    description: "and reject this as its duplicate",
    value: folder,
  }));
  const placeholder = `The workspace holds ${plural(copies.length, "more task")} with the same content`;
  return choose("Reject", placeholder, [{ label: "Reject every copy", value: undefined }, ...kept]);
}

export const approve = deciding("approved", false);
export const approveWithNote = deciding("approved", true);
export const reject = deciding("rejected", true);
export const needsFix = deciding("needs-fix", true);

export async function reopen(app: App, ...args: unknown[]): Promise<void> {
  for (const { project, folders, name } of await pickTasks(app, args, "Reopen")) {
    await review.reopenTasks(await project.workspace(), folders);
    project.changed(path.join(project.root, review.REVIEWS_FOLDER));
    flash(`${name}: back in the queue`);
  }
}

export async function exportRejections(app: App): Promise<void> {
  const project = await app.projects.pick();
  const { decisions: decided } = await project.current("verdicts");
  const sentBack = [...decided]
    .filter(([, one]) => review.isBarred(one) && !one.isReopened)
    .map(([folder]) => folder);
  if (!sentBack.length) {
    throw new EnvwrightError(
      "no-rejections",
      "No bundle is rejected or needs a fix.",
      "Decide on some in the Review view.",
    );
  }
  const file = await askSavePath(
    "Export as Markdown, or as .json",
    path.join(project.root, "rejections.md"),
  );
  await review.reportRejections(await project.workspace(), sentBack, file);
  announceFile(file, plural(sentBack.length, "bundle"));
}

async function compare({ before, after }: { before: string; after: string }): Promise<void> {
  const [left, right] = [path.basename(before), path.basename(after)];
  if (!(await showFolderDiff(`${left} ↔ ${right}`, { before, after })))
    notify("info", `${right} has the same files as ${left}.`);
}

export async function compareWithParent(app: App, ...args: unknown[]): Promise<void> {
  const { project, task } = await pickTask(app, args, "Compare with Parent");
  await compare(await review.tasksToCompare(await project.workspace(), task.folder));
}

/** The other task is the second argument, or the rest of the selection, or the user's choice. */
export async function compareWith(app: App, ...args: unknown[]): Promise<void> {
  const { task } = await pickTask(app, args, "Compare");
  const given = args[1] instanceof vscode.Uri ? [args[1]] : urisOf(args);
  const [named, another] = given.filter(({ fsPath }) => fsPath !== task.folder);
  const isTask =
    named &&
    !another &&
    app.projects.find(named)?.catalog.tasks.holding(named.fsPath)?.folder === named.fsPath;
  const other = isTask
    ? named.fsPath
    : (await chooseTask(app, `Compare ${task.name} with`, task.folder)).tasks[0].folder;
  await compare({ before: other, after: task.folder });
}
