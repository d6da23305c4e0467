import type { Runtime } from "../environment/runtime";
import { combine, judgeFiles, verifyChild } from "../propose/judge/judge";
import type { Newcomer } from "../propose/judge/novelty";
import { compareParts, substanceObjections } from "../propose/judge/substance";
import { isReadable } from "../propose/rewrite/bundle";
import { filesOf, smallTextOf } from "../propose/rewrite/parts";
import type { Judgement, Objection } from "../review/proposals/proposal";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import { type ActionName, ACTIONS } from "./actions";

/** A change of size by less than this many characters says nothing of difficulty. */
const LEAST_SIZE_CHANGE = 600;

async function hasEditableFixtures(task: Task): Promise<boolean> {
  for (const entry of filesOf(task, "fixtures")) {
    const isData = isReadable(entry) && !/(Dockerfile|\.dockerignore)$/.test(entry.path);
    if (isData && (await smallTextOf(entry))) return true;
  }
  return false;
}

/** Whether the child's files can be the result of the action. Only rollouts show that they are. */
async function actionObjections(
  parent: Task,
  child: Task,
  action: ActionName,
): Promise<Objection[]> {
  const parts = await compareParts(parent, child);
  const lacking = substanceObjections(parts);
  if (lacking.length) return lacking;
  const mayStay = (await hasEditableFixtures(parent)) ? undefined : "fixtures";
  const same = Object.entries(parts).flatMap(([part, { isSame }]) =>
    isSame && part !== mayStay ? part : [],
  );
  const faults = same.length ? [`its ${same.join(" and ")} must change too`] : [];

  const reduces = ACTIONS[action].projection === "reduce";
  const goesAgainst = [parts.oracle, parts.tests].every(({ before, after }) => {
    const [big, small] = reduces ? [after.length, before.length] : [before.length, after.length];
    return big > 2 * small && big - small > LEAST_SIZE_CHANGE;
  });
  const size = reduces ? "over twice" : "under half";
  if (goesAgainst)
    faults.push(`its oracle and its tests are both ${size} the size of the parent's`);
  return faults.map((how) => ({
    code: "ignores-action",
    message: `The child ignores ${action}: ${how}.`,
  }));
}

/** The same for a model's child and a person's. Containers start only if the files are in order. */
export async function judgeForged(
  runtime: Runtime,
  newcomer: Newcomer,
  action: ActionName,
  operation: Operation,
): Promise<Judgement> {
  const objections = await actionObjections(newcomer.parent, newcomer.child, action);
  const files = await judgeFiles(
    runtime.workspace,
    { ...newcomer, mustLeaveParent: ACTIONS[action].projection === "diversify" },
    { name: "action", passed: `The files changed as ${action} asks.`, objections },
    operation.signal,
  );
  if (files.blockers.length) return files;
  return combine(files, await verifyChild(runtime, newcomer.child, operation));
}
