// What leaves the workspace for a trainer.
import path from "node:path";
import * as vscode from "vscode";
import {
  CARD_FILE,
  type DatasetInput,
  describeChats,
  exportChats,
  exportDataset as writeDataset,
  MANIFEST_FILE,
} from "../../core/use-cases/export";
import { EnvwrightError, exists, groupBy, plural } from "../../core/use-cases/common";
import { withAction } from "../../../webview/shared/editor-actions";
import type { App } from "../app";
import { pickHarness, taskFor } from "../harness/commands";
import { type Project, requireTrust } from "../projects/project";
import { shortLabel } from "../runs/rows";
import { foldersOf, noTasks, type Picked, tasksAt } from "../tasks/pick";
import { answered, askSavePath, askText, choose, required } from "../ui/ask";
import { urisOf } from "../ui/commands";
import { saveFilesIn, showReport } from "../ui/documents";
import { openAt } from "../ui/failures";
import { confirm, notify, type Offers } from "../ui/notify";
import { withProgress } from "../ui/progress";

const TITLE = "Export a Dataset";

const OPTIONS: (vscode.QuickPickItem & { sets: Partial<DatasetInput> })[] = [
  {
    label: "Verify first",
    description: "where no earlier result holds",
    sets: { verifiesFirst: true },
  },
  { label: "Only approved tasks", sets: { needsApproval: true } },
  {
    label: "Flagged tasks too",
    description: "with warnings that nobody has waived",
    sets: { takesFlagged: true },
  },
  { label: "Hold out a tenth", description: "a family stays on one side", sets: { holdOut: 0.1 } },
];

/** Without a selection, an export is of the whole project. */
async function selectionOf(app: App, args: unknown[]): Promise<Picked[]> {
  const given = urisOf(args);
  const picked = await tasksAt(
    app,
    given.length ? given : [vscode.Uri.file(answered(await app.projects.pick()).root)],
  );
  if (!picked.length) throw noTasks();
  return picked;
}

/** A view's own menu passes the row in focus, which must not narrow the export. */
export function exportDataset(app: App): Promise<void> {
  return exportSelection(app);
}

export async function exportSelection(app: App, ...args: unknown[]): Promise<void> {
  requireTrust();
  for (const picked of await selectionOf(app, args))
    await write(picked.project, { paths: foldersOf(picked) });
}

export async function exportHarnessed(app: App, target?: unknown): Promise<void> {
  const [project, harness] = await pickHarness(app, target, TITLE);
  await write(project, { harness: harness.folder, paths: [(await taskFor(app, harness)).folder] });
}

async function write(
  project: Project,
  subject: Pick<DatasetInput, "paths" | "harness">,
): Promise<void> {
  const placeHolder =
    "Gold tasks that are not rejected are exported, and approved tasks without an oracle";
  const chosen = answered(
    await vscode.window.showQuickPick(OPTIONS, {
      title: TITLE,
      placeHolder,
      canPickMany: true,
      ignoreFocusOut: true,
    }),
  );
  const options = chosen.reduce<Partial<DatasetInput>>(
    (all, { sets }) => ({ ...all, ...sets }),
    {},
  );
  const typed = await askText({
    title: TITLE,
    prompt: "The folder to write. Inside the workspace, its tasks would show a second time.",
    value: `${project.root}-dataset`,
    validateInput: required("a folder"),
  });
  const out = path.resolve(project.root, typed);
  const replaces = await exists(path.join(out, MANIFEST_FILE));
  const detail = "If a file in it was edited, nothing is replaced.";
  if (replaces && !(await confirm(`Replace the export in ${out}?`, detail, "Replace"))) return;

  await saveFilesIn(subject.paths);
  const runtime = await project.runtime();
  const { tasks, skipped, warnings } = await withProgress("Exporting", (operation) =>
    writeDataset(runtime, { ...options, ...subject, out, replaces }, operation),
  );
  const notes = [
    ...skipped.map(({ path, reason, action }) => `Skipped ${path}: ${withAction(reason, action)}`),
    ...warnings.map(({ path, message }) => `Warning for ${path}: ${message}`),
  ];
  const summary = tasks.length
    ? `Exported ${plural(tasks.length, "task")} to ${out}, with ${skipped.length} skipped and ${plural(warnings.length, "warning")}.`
    : "No task qualifies, so nothing was written.";
  if (notes.length) await showReport("Export", [summary, "", ...notes].join("\n"));
  const offers: Offers = tasks.length
    ? { "Open the Card": () => openAt(path.join(out, CARD_FILE)) }
    : {};
  notify(notes.length ? "warning" : "info", summary, offers);
}

export async function exportTrajectories(app: App): Promise<void> {
  requireTrust();
  const title = "Export Trajectories";
  for (const picked of await selectionOf(app, [])) {
    const { project } = picked;
    const workspace = await project.workspace();
    const rates = [...(await project.current("jobs", "rates")).rates.values()].flat();
    const policies = [...groupBy(rates, ({ policy }) => policy.name)].map(([value, own]) => ({
      label: shortLabel(own[0].policy),
      description: plural(own.flatMap(({ trials }) => trials).length, "rollout"),
      value,
    }));
    if (!policies.length)
      throw new EnvwrightError("no-rollouts", "Nothing has run yet.", "Run rollouts first.");
    const policy = await choose([{ label: "Every model", value: "" }, ...policies], {
      title,
      placeholder: "Of which policy?",
    });
    const rewards = [
      { label: "Wins", value: 1 },
      { label: "All that have a reward", value: -Infinity },
    ];
    const minReward = await choose(rewards, { title, placeholder: "Which rollouts?" });
    // The dialog asks before it gives a file that exists.
    const out = await askSavePath(title, path.join(project.root, "chats.jsonl"));
    const request = { paths: foldersOf(picked), policy, minReward, out, replaces: true };
    const result = await withProgress("Exporting", (operation) =>
      exportChats(workspace, request, operation),
    );
    const news = describeChats(result, path.basename(out)).join(" ");
    notify(result.conversations ? "info" : "warning", news);
  }
}
