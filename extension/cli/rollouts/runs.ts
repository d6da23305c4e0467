import type { ImportedTask } from "../../core/runs/import/import";
import type { Job } from "../../core/runs/jobs/jobs";
import type { Trial } from "../../core/runs/jobs/trials";
import {
  formatCause,
  formatErrorCauses,
  formatErrors,
  formatScore,
  plural,
  printable,
  shorten,
} from "../../core/use-cases/common";
import {
  deleteJobs,
  importJob,
  policiesIn,
  policyLabel,
  readJobs,
  tallyOf,
} from "../../core/use-cases/jobs";
import { type CliCommand, type Outcome, usageError } from "../command";
import { lines, shownPath, table } from "../format";
import { wholeNumber } from "../options";
import { trialJson } from "./job-report";
import { describeFailure } from "../remedies";

interface ImportOptions {
  trustNames?: boolean;
  policy?: string;
}

export function addCommands(program: CliCommand): void {
  const runs = program.command("runs").description("list, import and remove jobs");

  runs
    .define("list [job]", "list the jobs, or the trials of any Harbor job")
    .perform(async ({ workspace, operation }, job: string | undefined) => {
      const jobs = await readJobs(workspace, job ? [job] : []);
      for (const { failure } of jobs) {
        if (failure) operation.report({ type: "note", message: describeFailure(failure) });
      }
      return job && jobs[0] ? trialsOutcome(jobs[0]) : jobsOutcome(jobs);
    });

  runs
    .define("import <dir>", "copy a Harbor job in, so that it counts toward its tasks")
    .option("--trust-names", "also count trials whose task has the same name but other content")
    .option("-p, --policy <name>", "count the trials for this policy, whatever their set-up")
    .perform(async (context, dir: string, { trustNames, policy }: ImportOptions) => {
      const { job, tasks } = await importJob(context, { folder: dir, trustNames, policy });
      const json = { job: job.folder, policies: policiesIn(job), tasks };
      return { json, text: importText(job, tasks) };
    });

  runs
    .define("remove [jobs...]", "delete jobs, whose rollouts then count no more")
    .option(
      "--older-than <days>",
      "the jobs that began more than this long ago",
      wholeNumber(0, "days"),
    )
    .perform(async ({ workspace }, names: string[], { olderThan }: { olderThan?: number }) => {
      if (!names.length && olderThan === undefined)
        throw usageError("No job is named.", "Name jobs, or add --older-than DAYS.");
      const removed = await deleteJobs(workspace, names, olderThan);
      return { json: { removed }, text: `Removed ${plural(removed.length, "job")}.` };
    });
}

function jobsOutcome(jobs: Job[]): Outcome {
  const summaries = jobs.map((job) => {
    const finished = job.trials.filter((trial) => trial.finished);
    const { wins, cheats, doubts, errors, errorCauses } = tallyOf(finished);
    return {
      name: job.name,
      folder: job.folder,
      status: job.status,
      startedAt: job.startedAt,
      policies: policiesIn(job),
      harness: job.plan?.harness?.name ?? null,
      tasks: job.plan?.tasks.length ?? new Set(job.trials.map(({ task }) => task.name)).size,
      plannedTrials: job.plannedTrials,
      finishedTrials: finished.length,
      wins,
      cheats,
      doubts,
      errors,
      errorCauses,
    };
  });
  const rows = summaries.map((job) =>
    [
      job.name,
      job.status,
      job.policies.join(", ") + (job.harness ? ` in ${job.harness}` : ""),
      job.tasks,
      `${job.finishedTrials}/${job.plannedTrials}`,
      job.wins,
      job.cheats || "",
      job.doubts || "",
      formatErrorCauses(job),
    ].map((cell) => printable(String(cell))),
  );
  const header = [
    "Job",
    "Status",
    "Policy",
    "Tasks",
    "Trials",
    "Wins",
    "Cheats",
    "Doubts",
    "Errors",
  ];
  const none = 'There are no jobs yet. Start one with "envwright run".';
  return { json: { jobs: summaries }, text: jobs.length ? table(header, rows) : none };
}

function resultCell(trial: Trial): string {
  const { reward, failure, cheat, loss, doubt } = trial;
  const why = shorten((failure ?? cheat ?? loss ?? doubt)?.message.replace(/\s+/g, " ") ?? "", 80);
  if (failure) return `error ${formatCause(failure)}: ${why}`;
  return reward === null ? "not finished" : formatScore(reward, trial) + (why && `: ${why}`);
}

function trialsOutcome(job: Job): Outcome {
  const rows = job.trials.map((trial) => [
    shownPath(trial.folder),
    printable(policyLabel(trial.policy)),
    String(trial.steps ?? ""),
    printable(resultCell(trial)),
  ]);
  const trials = job.trials.map((trial) => {
    const { task, policy, finished } = trial;
    return { task, policy, finished, ...trialJson(trial) };
  });
  return {
    json: { job: job.folder, status: job.status, trials },
    text: table(["Trial", "Policy", "Steps", "Reward"], rows),
  };
}

function importText(job: Job, tasks: ImportedTask[]): string {
  const verdict = ({ path, matchedBy, counts }: ImportedTask): string => {
    if (!path) return "no task matches";
    return counts ? `${path}, by ${matchedBy ?? ""}` : `${path} has other content: stale`;
  };
  const rows = tasks.map((task) => [task.name, String(task.trials), verdict(task)].map(printable));
  const errors = formatErrors(tallyOf(job.trials));
  const summary = lines(
    `Imported ${plural(job.trials.length, "trial")} of ${policiesIn(job).join(", ") || "no policy"} as ${job.name}.`,
    errors && `Not counted: ${errors}.`,
    tasks.some((task) => task.path && !task.counts) &&
      "If the differences do not matter, import it again with --trust-names.",
  );
  return `${table(["Task in the job", "Trials", "Counts toward"], rows)}\n\n${printable(summary)}`;
}
