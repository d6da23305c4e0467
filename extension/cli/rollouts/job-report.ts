import path from "node:path";
import colors from "picocolors";
import type { Remarks } from "../../core/environment/grade";
import { policyLabel } from "../../core/policy/policy";
import { stopsJob } from "../../core/rollout/outage";
import type { Job } from "../../core/runs/jobs/jobs";
import { resumeAction } from "../../core/runs/jobs/resume-action";
import { ENDINGS } from "../../core/runs/jobs/records";
import { type Statistics, statisticsOf, totalSpending } from "../../core/runs/rates/statistics";
import type { Trial } from "../../core/runs/jobs/trials";
import {
  formatCause,
  formatErrorCauses,
  formatRate,
  formatSpending,
  groupBy,
  lastLines,
  plural,
  printable,
  remarksOf,
} from "../../core/use-cases/common";
import { TRAJECTORY_FILE } from "../../core/runs/trajectory/write";
import { withCause } from "../../core/errors/causes";
import type { Workspace } from "../../core/workspace/workspace";
import { formatRemark, indent, remarksJson, table } from "../format";
import { EXIT, type Outcome } from "../perform";
import type { Unreadable } from "../../core/use-cases/load-tasks";
import { describeFailure, resumeArguments } from "../remedies";

type TrialFacts = Pick<
  Trial,
  "reward" | "failure" | "steps" | "promptTokens" | "completionTokens" | "costUsd"
> &
  Partial<Pick<Trial, "folder" | "ending" | "seconds">> &
  Remarks;

interface TaskResult {
  path: string;
  trials: TrialFacts[];
  statistics: Statistics;
}

const MOST_REMARKS = 10;

const NOTHING = {
  reward: null,
  steps: 0,
  promptTokens: null,
  completionTokens: null,
  costUsd: null,
};

export function jobOutcome(job: Job, workspace: Workspace, unreadable: Unreadable[] = []): Outcome {
  const byTask = groupBy(job.trials, (trial) => trial.task.path);
  const resultOf = (taskPath: string, trials: TrialFacts[]): TaskResult => ({
    path: taskPath,
    trials,
    statistics: statisticsOf(trials, job.plan?.band ?? workspace.settings.band),
  });
  const results = [
    ...(job.plan?.tasks ?? []).map((task) => resultOf(task.path, byTask.get(task.path) ?? [])),
    ...unreadable.map((task) => resultOf(task.path, [{ ...NOTHING, failure: task.failure }])),
  ];
  const hasResult = results.some(({ statistics }) => statistics.count > 0);
  const isCutShort = job.trials.some(({ failure }) => stopsJob(failure));
  return {
    json: {
      job: job.folder,
      policy: job.plan?.policy,
      harness: job.plan?.harness ?? null,
      seed: job.plan?.seed,
      tasks: results.map(({ path: taskPath, statistics, trials }) => ({
        path: taskPath,
        ...statistics,
        trials: trials.map(trialJson),
      })),
    },
    text: jobText(job, results, workspace),
    exit: hasResult && !isCutShort ? EXIT.done : EXIT.couldNotBeDone,
  };
}

export function trialJson(trial: TrialFacts): object {
  const { reward, failure, steps, folder, ending, seconds } = trial;
  return {
    reward,
    error: failure ? describeFailure(failure) : null,
    failure: failure ? withCause(failure) : null,
    ...remarksJson(trial),
    steps,
    trajectory: folder ? path.join(folder, TRAJECTORY_FILE) : null,
    ending,
    seconds,
    ...totalSpending([trial]),
  };
}

export const STATISTICS_COLUMNS = ["Pass rate (wins, 95% interval)", "Band", "Steps", "Errors"];

export function statisticsCells(statistics: Statistics): string[] {
  const { count, placement, meanSteps, errors } = statistics;
  return [
    formatRate(statistics),
    count ? placement : "",
    meanSteps?.toFixed(1) ?? "",
    errors ? colors.red(formatErrorCauses(statistics)) : "",
  ];
}

function jobText(job: Job, results: TaskResult[], workspace: Workspace): string {
  const { plan } = job;
  const trials = results.flatMap((result) => result.trials);
  const k = [20, 10, 5, 2].find((each) =>
    results.some(({ statistics }) => each in statistics.passAtK),
  );
  const rows = results.map(({ path: taskPath, statistics }) => [
    printable(taskPath),
    ...statisticsCells(statistics),
    ...(k ? [statistics.passAtK[k]?.toFixed(2) ?? ""] : []),
  ]);
  const example = job.trials.find((trial) => trial.reward === 0) ?? job.trials[0];
  const footer = [
    ...endingLines(trials),
    plan?.policy.model && formatSpending(totalSpending(trials)),
    `Saved in ${workspace.relative(job.folder)}`,
    example && `See a rollout: envwright trace ${workspace.relative(example.folder)}`,
    job.trials.some((trial) => trial.failure) &&
      `Retry the errors: envwright ${resumeArguments(resumeAction(job))} --retry-errors`,
  ];
  return [
    plan &&
      printable(
        `Policy ${policyLabel(plan.policy)}${plan.harness ? `, in the harness ${plan.harness.name}` : ""}, seed ${plan.seed}`,
      ),
    table(["Task", ...STATISTICS_COLUMNS, ...(k ? [`pass@${k}`] : [])], rows),
    ...remarkBlocks(job, workspace),
    ...errorBlocks(results),
    printable(footer.filter(Boolean).join("\n")),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** A low rate may come from a budget, not from the task, so such endings are named. */
function endingLines(trials: TrialFacts[]): string[] {
  return [...groupBy(trials, (trial) => trial.ending)].flatMap(([ending, group]) =>
    !ending || ["submitted", "finished", "error", "broke-container"].includes(ending)
      ? []
      : [
          `${plural(group.length, "episode")} ended early (${ENDINGS[ending]}). The work so far was graded.`,
        ],
  );
}

/** For each task and kind, the first with its evidence. `runs list` has them all. */
function remarkBlocks(job: Job, workspace: Workspace): string[] {
  const all = job.trials.flatMap((trial) => remarksOf(trial).map((remark) => ({ trial, remark })));
  const groups = [
    ...groupBy(all, ({ trial, remark }) => `${remark.kind} ${trial.task.path}`).values(),
  ];
  const blocks = groups.slice(0, MOST_REMARKS).map(([{ trial, remark }, ...others]) => {
    const more = others.length ? ` (1 of ${others.length + 1})` : "";
    const trace = `  See it: envwright trace ${workspace.relative(trial.folder)}`;
    return `${formatRemark(remark, ` in ${trial.task.path}${more}`)}\n${colors.dim(printable(trace))}`;
  });
  const hidden = all.length - blocks.length;
  return hidden
    ? [...blocks, printable(`See the other ${hidden}: envwright runs list ${job.name}`)]
    : blocks;
}

function errorBlocks(results: TaskResult[]): string[] {
  const failures = results.flatMap(({ path: task, trials }) =>
    trials.flatMap(({ failure }) => (failure ? [{ task, failure }] : [])),
  );
  return [
    ...groupBy(failures, ({ failure }) => formatCause(failure) + describeFailure(failure)).values(),
  ].map((group) => {
    const tasks = [...new Set(group.map(({ task }) => task))];
    const where = tasks.length > 3 ? plural(tasks.length, "task") : tasks.join(", ");
    const [{ failure }] = group;
    const { detail } = failure;
    return [
      `${colors.red(plural(group.length, "error"))} ${formatCause(failure)} in ${printable(`${where}: ${describeFailure(failure)}`)}`,
      ...(detail ? [colors.dim(indent(printable(lastLines(detail, 20)), 2))] : []),
    ].join("\n");
  });
}
