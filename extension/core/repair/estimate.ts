// A rough guess at what repairing with a model costs. It sends nothing and starts no container.
import pLimit from "p-limit";
import {
  auditCost,
  estimateOf,
  type ModelCost,
  type ModelEstimate,
} from "../propose/audit/estimate";
import { loadTask, type Task } from "../task/task";

const OPEN_TASKS = 16;
/** Most repairs take no more. */
const USUAL_ROUNDS = 2;
/** A rewrite reads the task once and writes a part of it, where an audit reads it three times. */
const REWRITE_SHARE = 2 / 3;

/** One audit finds the faults. Each round then has a rewrite, and another audit. */
function repairCost(task: Task): ModelCost {
  const { calls, tokens } = auditCost(task);
  return {
    calls: calls + USUAL_ROUNDS * (1 + calls),
    tokens: tokens * (1 + USUAL_ROUNDS * (REWRITE_SHARE + 1)),
  };
}

export async function estimateRepairs(folders: string[]): Promise<ModelEstimate> {
  // One that cannot be read gets no call.
  const costs = await pLimit(OPEN_TASKS).map(folders, (folder) =>
    loadTask(folder).then(repairCost, () => []),
  );
  return estimateOf("Repairing", costs.flat());
}
