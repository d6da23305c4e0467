// Looking at one task: its instructions, its verdict with the evidence, and its rollouts.
import { type Failure, toFailure } from "../errors/errors";
import { listJobs } from "../runs/jobs/jobs";
import type { Trial } from "../runs/jobs/trials";
import type { Rate } from "../runs/rates/rates";
import { isPass } from "../runs/rates/statistics";
import { remarksOf } from "../runs/wording";
import { loadTask, readTaskText, requireTaskFolder } from "../task/task";
import { shorten } from "../util/text";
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
    return {
      instructions: await Promise.all(instructions),
      verification:
        verification &&
        (await withRolloutNotes(verification, workspace, task, await listJobs(workspace))),
    };
  } catch (error) {
    return { verification, instructions: [], failure: toFailure(error) };
  }
}

/** Plain ones if there are any: a cheat or a doubt says little about where the task is hard. */
export function winAndLoss({ trials }: Rate): Trial[] {
  const plainFirst = trials.toSorted((a, b) => remarksOf(a).length - remarksOf(b).length);
  return [true, false].flatMap(
    (wins) => plainFirst.find(({ reward }) => reward !== null && isPass(reward) === wins) ?? [],
  );
}
