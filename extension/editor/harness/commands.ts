import path from "node:path";
import * as vscode from "vscode";
import type { GalleryParameter } from "../../core/harness/gallery/entry";
import type { GalleryChoice } from "../../core/harness/gallery/gallery";
import type { Harness } from "../../core/harness/load";
import type { Task } from "../../core/task/task";
import { verifyInHarness } from "../../core/use-cases/verify";
import { EnvwrightError, readNumber, withAmbiguity } from "../../core/use-cases/common";
import * as harnesses from "../../core/use-cases/harness";
import { describeDryRun, dryRunTrajectory, startPlay } from "../../core/use-cases/preview-harness";
import type { App } from "../app";
import type { Project } from "../projects/project";
import { chooseRollout } from "../runs/pick";
import { runTasks } from "../runs/start";
import { chooseTask, pickTask } from "../tasks/pick";
import { untilClosed } from "../terminal/lifetime";
import { answered, askText, type Choice, choose, required } from "../ui/ask";
import { uriOf } from "../ui/commands";
import { saveFilesIn, showReport } from "../ui/documents";
import { openAt } from "../ui/failures";
import { notify } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { harnessHolding } from "./locate";
import { PlayTerminal } from "./play";

const KINDS = { contract: "Contract", stage: "Stage", chain: "Chain", budget: "Budget" };

/** Undefined stands for one of the `extras`. */
async function chooseLayer(
  app: App,
  title: string,
  ...extras: Choice<undefined>[]
): Promise<GalleryChoice | undefined> {
  const ready = harnesses.GALLERY.map((item) => ({
    label: item.id,
    description: `${KINDS[item.kind]}: ${item.description}`,
    value: item,
  }));
  const item = await choose(title, "Which layer?", [...extras, ...ready]);
  if (!item) return undefined;
  const values: Record<string, string> = {};
  for (const parameter of item.parameters) {
    values[parameter.name] =
      item.kind === "chain"
        ? (await chooseTask(app, "The task that follows")).tasks[0].folder
        : await askValue(item.id, parameter);
  }
  return { id: item.id, values };
}

function askValue(id: string, parameter: GalleryParameter): Promise<string> {
  const { name, type, description, default: usual } = parameter;
  const isNumber = (text: string): string | undefined =>
    readNumber(text, "decimal") === undefined ? withAmbiguity("Give a number.", text) : undefined;
  return askText({
    title: `${id}: ${name}`,
    prompt: type === "list" ? `${description} Put commas between them.` : description,
    value: usual,
    validateInput: type === "number" ? isNumber : usual === "" ? undefined : required("a value"),
  });
}

export async function newHarness(app: App, ...args: unknown[]): Promise<void> {
  const { project, task } = await pickTask(app, args, "New Harness");
  const own = { label: "$(edit) My own hooks", description: "an empty Contract", value: undefined };
  const layer = await chooseLayer(app, `New Harness for ${task.name}`, own);
  await saveFilesIn([task.folder]);
  const { folder, file } = await harnesses.newHarness(await project.workspace(), task.folder, {
    layers: layer && [layer],
  });
  project.changed(folder);
  await openAt(file);
}

/** The harness that an argument or the active file lies in, else the user's choice. */
export async function pickHarness(
  app: App,
  target: unknown,
  title: string,
): Promise<[Project, Harness]> {
  const uri = uriOf(target) ?? vscode.window.activeTextEditor?.document.uri;
  const project = (uri && app.projects.find(uri)) ?? (await app.projects.pick());
  const folder =
    (uri && (await harnessHolding(uri.fsPath))) ?? (await chooseHarness(project, title));
  await saveFilesIn([folder]);
  return [project, await harnesses.openHarness(await project.workspace(), folder)];
}

function chooseHarness({ catalog, root }: Project, title: string): Promise<string> {
  if (!catalog.harnesses.length)
    throw new EnvwrightError("no-harness", "There is no harness yet.", "Create one.", {
      action: { kind: "new-harness" },
    });
  const choices = catalog.harnesses.map((harness) => ({
    label: harness.name,
    description: harness.failure ? "cannot be read" : harness.description,
    value: path.resolve(root, harness.path),
  }));
  return choose(title, "Which harness?", choices);
}

export async function taskFor(app: App, harness: Harness): Promise<Task> {
  const chosen = harness.taskFolder ?? (await chooseTask(app, harness.name)).tasks[0].folder;
  await saveFilesIn([chosen]);
  return harnesses.taskOfHarness(harness, chosen);
}

export async function addLayer(app: App, target?: unknown): Promise<void> {
  const [project, harness] = await pickHarness(app, target, "Add a Layer");
  const layer = answered(await chooseLayer(app, `Add a Layer to ${harness.name}`));
  const { file } = await harnesses.addLayer(await project.workspace(), harness.folder, layer);
  project.changed(harness.folder);
  await openAt(file);
}

export async function runHarness(app: App, target?: unknown): Promise<void> {
  const [project, harness] = await pickHarness(app, target, "Run Rollouts in a Harness");
  await runTasks(app, { project, harness, tasks: [await taskFor(app, harness)] });
}

export async function verifyHarness(app: App, target?: unknown): Promise<void> {
  const [project, harness] = await pickHarness(app, target, "Verify Harness");
  const task = await taskFor(app, harness);
  const runtime = await project.runtime();
  const { verdict, checks } = await withProgress(`Verifying ${harness.name}`, (operation) =>
    verifyInHarness(runtime, { task, harness }, operation),
  );
  const troubled = checks.filter(({ status }) => status !== "pass" && status !== "skipped");
  const story = (troubled.length ? troubled : checks).map(({ message }) => message).join(" ");
  const finding = troubled.flatMap((check) => check.findings ?? []).find(({ file }) => file);
  const open = (): unknown =>
    openAt(path.resolve(harness.folder, finding?.file ?? ""), finding?.line);
  const level = ({ sound: "info", flagged: "warning", failed: "error", error: "error" } as const)[
    verdict
  ];
  notify(level, `${harness.name}: ${verdict}. ${story}`, finding ? { "Open File": open } : {});
}

export async function play(app: App, target?: unknown): Promise<void> {
  const [project, harness] = await pickHarness(app, target, "Play It");
  const { folder: task } = await taskFor(app, harness);
  const runtime = await project.runtime();
  await untilClosed(
    `Starting ${harness.name}`,
    (operation) => startPlay(runtime, harness, { task }, operation),
    (session, end) => {
      const pty = new PlayTerminal(session, end);
      const iconPath = new vscode.ThemeIcon("game");
      const name = `Play ${harness.name}`;
      vscode.window.createTerminal({ name, pty, iconPath, isTransient: true }).show();
    },
  );
}

/** Starts from a harness or from a trajectory, and asks for the other. */
export async function dryRun(app: App, target?: unknown): Promise<void> {
  const given = uriOf(target)?.fsPath;
  const trajectory = given && !(await harnessHolding(given)) ? given : undefined;
  const [project, harness] = await pickHarness(app, target, "Dry Run");
  const task = harness.taskFolder && path.basename(harness.taskFolder);
  const recorded =
    trajectory ?? (await chooseRollout(app.projects, `Dry Run of ${harness.name}`, { task }));
  const run = await dryRunTrajectory(await project.workspace(), harness, recorded);
  await showReport(`Dry run of ${harness.name}`, describeDryRun(run));
}
