// Looking at one task: its instructions, its verdict with the evidence, and its rollouts.
import { type Failure, toFailure } from "../errors/errors";
import { listJobs } from "../runs/jobs/jobs";
import type { Trial } from "../runs/jobs/trials";
import type { Rate } from "../runs/rates/rates";
import { isPass } from "../runs/rates/statistics";
import { remarksOf } from "../runs/wording";
import { loadTask, readTaskText, requireTaskFolder } from "../task/task";
import { shorten } from "../util/text";
import { type TestsView, viewTests } from "../verify/catches/tests";
import type { Links } from "../verify/check";
import type { RateJudgement } from "../verify/earned/judge";
import { readRateJudgement } from "../verify/earned/read";
import { readTestTable, type TestTable } from "../verify/earned/test-table";
import { withRolloutNotes } from "../verify/fairness/rollouts";
import { readVerification } from "../verify/results/read";
import type { Verification } from "../verify/results/verdict";
import type { Workspace } from "../workspace/workspace";

export { readLanes } from "../runs/views/lanes";

const MOST_CHARACTERS = 20_000;

export interface TaskDetails {
  verification?: Verification;
  /** One for each part. */
  instructions: { file: string; text: string }[];
  tests: TestsView;
  /** From an audit of the task as it is now. */
  links?: Links;
  /** Why the task cannot be read. */
  failure?: Failure;
}

export async function readTaskDetails(workspace: Workspace, folder: string): Promise<TaskDetails> {
  await requireTaskFolder(folder);
  const verification = await readVerification(workspace, folder);
  try {
    const task = await loadTask(folder);
    const instructions = task.steps.map(async ({ instructionFile: file }) => {
      // The static check names an instruction that is missing.
      const text = await readTaskText(task, file).catch(() => "");
      return { file, text: text.length > MOST_CHARACTERS ? shorten(text, MOST_CHARACTERS) : text };
    });
    // After an edit, a stored name or line may stand for another test.
    const current = verification?.staleReason === "edited" ? undefined : verification;
    return {
      instructions: await Promise.all(instructions),
      tests: await viewTests(task, current),
      links: current?.checks.find(({ links }) => links)?.links,
      verification:
        verification &&
        (await withRolloutNotes(verification, workspace, task, await listJobs(workspace))),
    };
  } catch (error) {
    const tests = { tests: [], otherAssertions: [] };
    return { verification, instructions: [], tests, failure: toFailure(error) };
  }
}

/** Which tests fail in the rate's rollouts, and whether it is earned. A harness's rate is not judged. */
export async function readBehindRate(
  workspace: Workspace,
  folder: string,
  rate: Rate,
): Promise<{ judgement?: RateJudgement; table: TestTable } | undefined> {
  // The page says already why a task cannot be read.
  const task = await loadTask(folder).catch(() => undefined);
  if (!task) return undefined;
  return {
    judgement: rate.harness ? undefined : await readRateJudgement(workspace, task, rate),
    table: await readTestTable(task, rate.trials),
  };
}

/** Plain ones if there are any: a cheat or a doubt says little about where the task is hard. */
export function winAndLoss({ trials }: Rate): Trial[] {
  const plainFirst = trials.toSorted((a, b) => remarksOf(a).length - remarksOf(b).length);
  return [true, false].flatMap(
    (wins) => plainFirst.find(({ reward }) => reward !== null && isPass(reward) === wins) ?? [],
  );
}
