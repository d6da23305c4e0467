import path from "node:path";
import colors from "picocolors";
import type { Job } from "../../core/runs/jobs/jobs";
import type { Statistics } from "../../core/runs/rates/statistics";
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
  withCause,
} from "../../core/use-cases/common";
import { ENDINGS, policyLabel, totalSpending, TRAJECTORY_FILE } from "../../core/use-cases/jobs";
import type { JobReport, TrialResult } from "../../core/use-cases/run";
import { EXIT, type Outcome } from "../command";
import { formatRemark, indent, lines, paragraphs, remarksJson, shownPath, table } from "../format";
import { describeFailure, resumeArguments } from "../remedies";

const MOST_REMARKS = 10;

export function jobOutcome(report: JobReport): Outcome {
  const { job } = report;
  return {
    json: {
      job: job.folder,
      policy: job.plan?.policy,
      harness: job.plan?.harness ?? null,
      seed: job.plan?.seed,
      tasks: report.tasks.map(({ path: taskPath, statistics, trials }) => ({
        path: taskPath,
        ...statistics,
        trials: trials.map(trialJson),
      })),
    },
    text: jobText(report),
    exit: report.isComplete ? EXIT.done : EXIT.couldNotBeDone,
  };
}

export function trialJson(trial: TrialResult): object {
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

function jobText({ job, tasks: results, resume }: JobReport): string {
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
  const footer = lines(
    ...endingLines(trials),
    plan?.policy.model && formatSpending(totalSpending(trials)),
    `Saved in ${shownPath(job.folder)}`,
    example && `See a rollout: envwright trace ${shownPath(example.folder)}`,
    job.trials.some((trial) => trial.failure) &&
      `Retry the errors: envwright ${resumeArguments(resume)} --retry-errors`,
  );
  return paragraphs(
    plan &&
      printable(
        `Policy ${policyLabel(plan.policy)}${plan.harness ? `, in the harness ${plan.harness.name}` : ""}, seed ${plan.seed}`,
      ),
    table(["Task", ...STATISTICS_COLUMNS, ...(k ? [`pass@${k}`] : [])], rows),
    ...remarkBlocks(job),
    ...errorBlocks(results),
    printable(footer),
  );
}

/** A low rate may come from a budget, not from the task, so such endings are named. */
function endingLines(trials: TrialResult[]): string[] {
  return [...groupBy(trials, (trial) => trial.ending)].flatMap(([ending, group]) =>
    !ending || ["submitted", "finished", "error", "broke-container"].includes(ending)
      ? []
      : [
          `${plural(group.length, "episode")} ended early (${ENDINGS[ending]}). The work so far was graded.`,
        ],
  );
}

/** For each task and kind, the first with its evidence. `runs list` has them all. */
function remarkBlocks(job: Job): string[] {
  const all = job.trials.flatMap((trial) => remarksOf(trial).map((remark) => ({ trial, remark })));
  const groups = [
    ...groupBy(all, ({ trial, remark }) => `${remark.kind} ${trial.task.path}`).values(),
  ];
  const blocks = groups.slice(0, MOST_REMARKS).map(([{ trial, remark }, ...others]) => {
    const more = others.length ? ` (1 of ${others.length + 1})` : "";
    const trace = `  See it: envwright trace ${shownPath(trial.folder)}`;
    return `${formatRemark(remark, ` in ${trial.task.path}${more}`)}\n${colors.dim(printable(trace))}`;
  });
  const hidden = all.length - blocks.length;
  return hidden
    ? [...blocks, printable(`See the other ${hidden}: envwright runs list ${job.name}`)]
    : blocks;
}

function errorBlocks(results: JobReport["tasks"]): string[] {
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
    return lines(
      `${colors.red(plural(group.length, "error"))} ${formatCause(failure)} in ${printable(`${where}: ${describeFailure(failure)}`)}`,
      detail && colors.dim(indent(printable(lastLines(detail, 20)), 2)),
    );
  });
}
