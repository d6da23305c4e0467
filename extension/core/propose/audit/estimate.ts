// A rough guess at what an audit costs, from the sizes of a task's files.
import pLimit from "p-limit";
import { formatTokens } from "../../runs/wording";
import { loadTask, type Task } from "../../task/task";
import { plural } from "../../util/text";
import { BYTES_PER_TOKEN } from "../budget";
import { isReadable } from "../rewrite/bundle";
import { filesOf, type Part } from "../rewrite/parts";
import { MOST_VIEW_CHARACTERS } from "./prompts";

const OPEN_TASKS = 16;
export const CALLS_PER_AUDIT = 3;
/** The standing text of a prompt, and a usual reply. */
const TOKENS_PER_CALL = 2500;
/** The scripts that the reader is shown. */
const WORK_TOKENS = 2000;

export interface ModelEstimate {
  tasks: number;
  calls: number;
  tokens: number;
  text: string;
}

export type ModelCost = Pick<ModelEstimate, "calls" | "tokens">;

/** Leaves out a task that cannot be read: its verification will say why. */
export async function costsOf(
  folders: string[],
  costOf: (task: Task) => Promise<ModelCost | undefined>,
): Promise<ModelCost[]> {
  const costs = await pLimit(OPEN_TASKS).map(folders, (folder) =>
    loadTask(folder).then(costOf, () => undefined),
  );
  return costs.flatMap((cost) => cost ?? []);
}

export function auditCost(task: Task): ModelCost {
  const bytes = (part: Part): number =>
    filesOf(task, part)
      .filter((file) => part !== "fixtures" || isReadable(file))
      .reduce((sum, { size }) => sum + Math.min(size, MOST_VIEW_CHARACTERS), 0);
  const view = bytes("instruction") + Math.min(bytes("fixtures"), MOST_VIEW_CHARACTERS);
  const read = (CALLS_PER_AUDIT * view + 2 * bytes("tests") + bytes("oracle")) / BYTES_PER_TOKEN;
  const steps = task.steps.length;
  const tokens = steps * (CALLS_PER_AUDIT * TOKENS_PER_CALL + WORK_TOKENS + read);
  return { calls: steps * CALLS_PER_AUDIT, tokens };
}

/** `doing` is such as "Auditing". There is a cost for each task. */
export function estimateOf(doing: string, costs: ModelCost[]): ModelEstimate {
  const total = (key: keyof ModelCost): number => costs.reduce((sum, cost) => sum + cost[key], 0);
  const [tasks, calls] = [costs.length, total("calls")];
  const tokens = Number(total("tokens").toPrecision(2));
  const text = tasks
    ? `${doing} ${plural(tasks, "task")} may take about ${plural(calls, "call")} to the model and ${formatTokens(tokens)} tokens.`
    : `${doing} takes no call to the model: no task needs one.`;
  return { tasks, calls, tokens, text };
}
