import type { Runtime } from "../environment/runtime";
import type { Judgement } from "../review/proposals/proposal";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import { type ActionName, ACTIONS } from "./actions";
import { childObjections, combine, ruleJudgement, verifyChild } from "./rewrite/judge";
import { judgeNovelty } from "./rewrite/novelty";
import { actionObjections } from "./rewrite/rules";

export interface ForgedChild {
  parent: Task;
  child: Task;
  action: ActionName;
  /** The proposal that the child is, or replaces. It is no copy of that one. */
  proposal?: string;
}

/** The same for a model's child and a person's. Containers start only if the files are in order. */
export async function judgeForged(
  runtime: Runtime,
  { parent, child, action, proposal }: ForgedChild,
  operation: Operation,
): Promise<Judgement> {
  const objections = [
    ...(await actionObjections(parent, child, action)),
    ...childObjections(parent, child),
  ];
  const mustLeaveParent = ACTIONS[action].projection === "diversify";
  const files = combine(
    ruleJudgement("action", `The files changed as ${action} asks.`, objections),
    await judgeNovelty(
      runtime.workspace,
      { parent, child, proposal, mustLeaveParent },
      operation.signal,
    ),
  );
  return files.blockers.length
    ? files
    : combine(files, await verifyChild(runtime, child, operation));
}
