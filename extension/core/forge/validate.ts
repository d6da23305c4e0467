import type { Runtime } from "../environment/runtime";
import { judgeDefences } from "../propose/inherit/defences";
import { verifyAgainstParent } from "../propose/inherit/verify";
import { combine, judgeFiles } from "../propose/judge/judge";
import type { Newcomer } from "../propose/judge/novelty";
import { compareParts, substanceObjections } from "../propose/judge/substance";
import type { Judgement, Objection } from "../review/proposals/proposal";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import { type ActionName, ACTIONS } from "./actions";
import { editObjections, hasEditableFixtures } from "./components/judge";
import type { ForgeDetails } from "./details";

/** A change of size by less than this many characters says nothing of difficulty. */
const LEAST_SIZE_CHANGE = 600;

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
  { action, components }: Pick<ForgeDetails, "action" | "components">,
  operation: Operation,
): Promise<Judgement> {
  const { parent, child } = newcomer;
  const objections = await (components
    ? editObjections(parent, child, components)
    : actionObjections(parent, child, action));
  // An edit of a few parts is meant to stay close to its parent.
  const mustLeaveParent = !components && ACTIONS[action].projection === "diversify";
  const passed = `The files changed as ${components ? "the plan" : action} asks.`;
  const files = combine(
    await judgeFiles(
      runtime.workspace,
      { ...newcomer, mustLeaveParent },
      { name: "action", passed, objections },
      operation.signal,
    ),
    await judgeDefences(parent, child),
  );
  if (files.blockers.length) return files;
  return combine(files, await verifyAgainstParent(runtime, newcomer, operation));
}
