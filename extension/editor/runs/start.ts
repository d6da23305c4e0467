import path from "node:path";
import * as vscode from "vscode";
import type { JobWatcher } from "../../core/rollout/trial";
import type { Job } from "../../core/runs/jobs/jobs";
import {
  EnvwrightError,
  formatErrors,
  formatRate,
  type Operation,
  plural,
  readNumber,
  withSuspects,
} from "../../core/use-cases/common";
import { readJobs } from "../../core/use-cases/jobs";
import { openPolicy } from "../../core/use-cases/policies";
import {
  type JobReport,
  planRun,
  resumeRun,
  type RunInput,
  type RunSubject,
  startRun,
} from "../../core/use-cases/run";
import type { Workspace } from "../../core/workspace/workspace";
import type { App } from "../app";
import { choosePolicy, storedPolicy } from "../models/pick";
import { modelAccess } from "../models/saved";
import type { Project } from "../projects/project";
import { loadPicked, nameOf, pickTasks } from "../tasks/pick";
import { askSavePath, type Choice, choose } from "../ui/ask";
import { execute, uriOf } from "../ui/commands";
import { inBackground } from "../ui/failures";
import { confirm, notify, type Offers } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { chooseJob } from "./pick";
import { canResume, canRetry, jobTitle, shortLabel } from "./rows";

type Amount = Pick<RunInput, "trials" | "adaptive">;

interface Subject extends RunSubject {
  project: Project;
  /** The file to add the model's replies to. */
  record?: string;
  /** The policy of the page that asks for the run. */
  shownPolicy?: string;
}

/** A page names its policy in a third argument. */
export async function run(app: App, ...args: unknown[]): Promise<void> {
  const shownPolicy = typeof args[2] === "string" ? args[2] : undefined;
  for (const picked of await pickTasks(app, args, "Run Rollouts"))
    await runTasks(app, { project: picked.project, tasks: await loadPicked(picked), shownPolicy });
}

export async function runAndRecord(app: App, ...args: unknown[]): Promise<void> {
  for (const picked of await pickTasks(app, args, "Run Rollouts")) {
    const { project } = picked;
    const usual = path.join(project.root, "recording.jsonl");
    const record = await askSavePath("Record the model's replies in", usual);
    await runTasks(app, { project, tasks: await loadPicked(picked), record });
  }
}

export async function runTasks(app: App, subject: Subject): Promise<void> {
  const { project, tasks, harness, record, shownPolicy } = subject;
  const { workspace } = await project.runtime();
  const what = nameOf(tasks) + (harness ? ` in ${harness.name}` : "");
  const named = await choosePolicy(app, workspace, `Run ${what}`, shownPolicy);
  const policy = await openPolicy(named, workspace, {
    ...(await modelAccess(app.context)),
    record,
  });
  const amount = await chooseAmount(workspace, `Run ${what}`);
  const planned = await planRun(workspace, { tasks, harness, policy, ...amount });
  const { estimate } = planned;
  if (estimate?.isLarge && !(await confirm(`Run ${what}?`, estimate.text, "Run"))) return;
  // Choosing the policy may have added to the user's consent.
  const runtime = await project.runtime();
  await watchJob(project, `Running ${what}`, (watcher, operation) =>
    startRun(runtime, { ...planned, ...watcher }, operation),
  );
}

function chooseAmount({ settings }: Workspace, title: string): Promise<Amount> {
  const fixed = (trials: number): Choice<Amount> => ({
    label: plural(trials, "rollout"),
    value: { trials },
  });
  const adaptive = {
    label: "As many as it takes",
    description: `until the rate is clearly below, in or above ${settings.band.join("–")}`,
    value: { adaptive: true },
  };
  return choose(
    title,
    "How many for each task? You can type a number",
    [...[...new Set([settings.run.trials, 1, 5, 10, 20])].map(fixed), adaptive],
    (text) => {
      const trials = readNumber(text, "count") ?? 0;
      return trials > 0 ? fixed(trials) : undefined;
    },
  );
}

/** Shows a job live: in the Runs view, and on the Trajectory page if it has only one trial. */
async function watchJob(
  project: Project,
  title: string,
  work: (watcher: JobWatcher, operation: Operation) => Promise<JobReport>,
): Promise<void> {
  let started: Pick<Job, "folder" | "plan"> | undefined;
  let isShown = false;
  const watcher: JobWatcher = {
    onJob: (job) => (started = job),
    onTrial: (trial) => project.changed(trial.folder),
    onStep: (trial) => {
      if (isShown || started?.plan?.trials !== 1 || started.plan.tasks.length !== 1) return;
      isShown = true;
      inBackground(execute("openTrajectory", trial.folder));
    },
  };
  try {
    const report = await withProgress(title, (operation) => work(watcher, operation));
    announce(report, await project.workspace());
  } finally {
    if (started) project.changed(started.folder);
  }
}

function announce({ job, statistics }: JobReport, workspace: Workspace): void {
  const failure = job.trials.find((trial) => trial.failure)?.failure;
  const suspect = job.trials.find(({ cheat }) => cheat) ?? job.trials.find(({ doubt }) => doubt);
  const [only, second] = job.plan?.tasks ?? [];
  const taskFolder = only && !second ? workspace.resolve(only.path) : undefined;
  if (failure && !statistics.count) {
    const file = failure.file && path.resolve(taskFolder ?? workspace.root, failure.file);
    throw EnvwrightError.from({ ...failure, file });
  }
  const offers: Offers = taskFolder
    ? { "Open Task": () => execute("openTask", taskFolder) }
    : { "Show Frontier": () => execute("openFrontier", workspace.root) };
  if (suspect)
    offers[suspect.cheat ? "Show a Cheat" : "Show a Doubt"] = () =>
      execute("openTrajectory", suspect.folder);
  if (failure) offers["Retry Errors"] = () => execute("retryErrors", job.folder);
  const policy = job.plan ? ` with ${shortLabel(job.plan.policy)}` : "";
  const result = taskFolder
    ? `pass rate ${formatRate(statistics)}`
    : withSuspects(
        `${statistics.wins} of ${plural(statistics.count, "rollout")} passed`,
        statistics,
      );
  const errors = failure ? ` Not counted: ${formatErrors(statistics)}. ${failure.message}` : "";
  notify(
    failure || suspect ? "warning" : "info",
    `${jobTitle(job)}${policy}: ${result}.${errors}`,
    offers,
  );
}

export async function resume(app: App, target?: unknown): Promise<void> {
  const asking = { title: "Resume Job", none: "No job has stopped early." };
  await resumeAt(app, uriOf(target) ?? (await chooseJob(app.projects, asking, canResume)), false);
}

export async function retryErrors(app: App, target?: unknown): Promise<void> {
  const asking = { title: "Retry Errored Rollouts", none: "No job has an errored rollout." };
  await resumeAt(app, uriOf(target) ?? (await chooseJob(app.projects, asking, canRetry)), true);
}

async function resumeAt(app: App, uri: vscode.Uri, retryErrors: boolean): Promise<void> {
  const project = app.projects.of(uri);
  const runtime = await project.runtime();
  const [job] = await readJobs(runtime.workspace, [uri.fsPath]);
  const policy = job?.plan && (await storedPolicy(app, job.plan.policy.name));
  const input = { job: uri.fsPath, retryErrors, policy, access: await modelAccess(app.context) };
  await watchJob(project, `Resuming ${job ? jobTitle(job) : "the job"}`, (watcher, operation) =>
    resumeRun(runtime, { ...input, ...watcher }, operation),
  );
}
