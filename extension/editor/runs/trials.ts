// What can be done with a finished trial or with another tool's job.
import * as vscode from "vscode";
import type { ImportedTask } from "../../core/runs/import/import";
import { formatRegrade, plural, remarksOf, shorten, toFailure } from "../../core/use-cases/common";
import { deleteJobs, importJob as copyJob } from "../../core/use-cases/jobs";
import { regradeTrajectory, type ReplayInput, startShellAtStep } from "../../core/use-cases/replay";
import { readTrajectoryView } from "../../core/use-cases/trajectories";
import type { App } from "../app";
import { pageInFront } from "../pages/panels";
import type { Project } from "../projects/project";
import { chooseTask } from "../tasks/pick";
import { openShell } from "../terminal/container-shell";
import { askPath, choose } from "../ui/ask";
import { execute, uriOf, urisOf } from "../ui/commands";
import { saveFilesIn, showReport } from "../ui/documents";
import { confirm, notify, type Offers } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { chooseJob, chooseRollout } from "./pick";

async function trajectoryOf(app: App, target: unknown, title: string): Promise<[Project, string]> {
  const inFront = target === undefined ? pageInFront("trajectory") : undefined;
  const uri = uriOf(target) ?? inFront ?? vscode.Uri.file(await chooseRollout(app.projects, title));
  return [app.projects.find(uri) ?? (await app.projects.pick()), uri.fsPath];
}

/** Asks for the task where the trajectory names none of this workspace. */
async function withItsTask<T>(
  app: App,
  trajectory: string,
  work: (input: ReplayInput) => Promise<T>,
): Promise<T> {
  try {
    return await work({ trajectory });
  } catch (error) {
    if (toFailure(error).code !== "which-task") throw error;
    const { tasks } = await chooseTask(app, "The trajectory names no task of this workspace");
    await saveFilesIn([tasks[0].folder]);
    return work({ trajectory, task: tasks[0].folder });
  }
}

export async function gradeAgain(app: App, target?: unknown): Promise<void> {
  const [project, trajectory] = await trajectoryOf(app, target, "Grade Again");
  await saveFilesIn([project.root]);
  const runtime = await project.runtime();
  const { earlier, trial } = await withItsTask(app, trajectory, (input) =>
    withProgress("Grading again", (operation) => regradeTrajectory(runtime, input, operation)),
  ).finally(() => project.changed(runtime.workspace.stateFolder("jobs")));
  const remarks = remarksOf(trial).map(({ text }) => text);
  const result = [`${trial.task.name}: ${formatRegrade(trial, earlier)}.`, ...remarks];
  notify(remarks.length ? "warning" : "info", result.join(" "), {
    "Open the Replay": () => execute("openTrajectory", trial.folder),
  });
}

export async function shellAtStep(app: App, target?: unknown, given?: unknown): Promise<void> {
  const [project, trajectory] = await trajectoryOf(app, target, "Open a Shell at a Step");
  const step = typeof given === "number" ? given : await chooseStep(trajectory);
  const runtime = await project.runtime();
  await withItsTask(app, trajectory, (input) =>
    openShell(`after step ${step}`, (operation) =>
      startShellAtStep(runtime, input, step, operation),
    ),
  );
}

async function chooseStep(trajectory: string): Promise<number> {
  const { steps } = await readTrajectoryView(trajectory);
  const choices = steps.flatMap(({ command }, index) =>
    command ? { label: `${index + 1}`, description: shorten(command, 120), value: index + 1 } : [],
  );
  const start = { label: "Start", description: "before any command", value: 0 };
  return choose("Open a Shell", "After which step?", [start, ...choices]);
}

export async function importJob(app: App, target?: unknown, trustNames?: unknown): Promise<void> {
  const project = await app.projects.pick();
  // The menu of the Runs view passes the row in focus, which is no job to import.
  const folder =
    target instanceof vscode.Uri
      ? target.fsPath
      : await askPath("folder", "A Harbor job", project.root);
  const workspace = await project.workspace();
  await saveFilesIn([project.root]);
  const { job, tasks } = await withProgress("Importing the job", (operation) =>
    copyJob({ workspace, operation }, { folder, trustNames: trustNames === true }),
  );
  project.changed(job.folder);
  await vscode.commands.executeCommand("envwright.runs.focus");
  const uncounted = tasks.filter(({ counts }) => !counts);
  const offers: Offers = {
    Details: () => showReport(job.name, tasks.map(describeMatch).join("\n")),
  };
  if (uncounted.some(({ matchedBy }) => matchedBy === "name"))
    offers["Count Them by Name"] = () => execute("importJob", folder, true);
  const counted = `${tasks.length - uncounted.length} of its ${plural(tasks.length, "task")}`;
  const message = `Imported ${plural(job.trials.length, "trial")}. ${counted} count toward pass rates here.`;
  notify(uncounted.length ? "warning" : "info", message, offers);
}

export async function deleteJob({ projects }: App, ...args: unknown[]): Promise<void> {
  const given = urisOf(args);
  const asking = { title: "Delete Job", none: "There is no job." };
  const uris = given.length ? given : [await chooseJob(projects, asking, () => true)];
  const folders = new Set(uris.map(({ fsPath }) => fsPath));
  for (const project of projects.all) {
    const jobs = project.catalog.jobs.filter(({ folder }) => folders.has(folder));
    const trials = plural(jobs.flatMap((job) => job.trials).length, "rollout");
    const detail = `${trials} will no longer count toward pass rates. This cannot be undone.`;
    if (!jobs.length || !(await confirm(`Delete ${plural(jobs.length, "job")}?`, detail, "Delete")))
      continue;
    const own = jobs.map(({ folder }) => folder);
    await deleteJobs(await project.workspace(), own);
    project.changed(...own);
  }
}

function describeMatch({ name, trials, path, counts }: ImportedTask): string {
  const result = counts
    ? `count toward ${path ?? ""}`
    : `are stale, as ${path ?? ""} has other content`;
  return `${name}: ${plural(trials, "trial")} ${path ? result : "match no task here"}.`;
}
