import { diffArrays } from "diff";
import type { StepView } from "./step-view";

/** Past this many differences, aligning takes long and shows nothing. Steps are then paired in order. */
const MOST_EDITS = 1000;

export interface AlignedRow {
  /** The `number` of a step on each side. Null where that side has none. */
  left: number | null;
  right: number | null;
  kind: "same" | "other-result" | "other-action" | "left-only" | "right-only";
}

export interface Alignment {
  rows: AlignedRow[];
  /** The index of the first row in which the agents act differently. Null if they never do. */
  firstDivergence: number | null;
}

/** The turns that the agent took. */
export function agentSteps(steps: StepView[]): StepView[] {
  return steps.filter((step) => step.source === "agent" && !step.copied);
}

function actionKey({ command = "", submits }: StepView): string {
  return `${String(submits)} ${command.trim().replace(/[ \t]+/g, " ")}`;
}

/** Lines up the turns of two rollouts by their commands. */
export function alignSteps(leftSteps: StepView[], rightSteps: StepView[]): Alignment {
  const [left, right] = [agentSteps(leftSteps), agentSteps(rightSteps)];
  const changes = diffArrays(left.map(actionKey), right.map(actionKey), {
    maxEditLength: MOST_EDITS,
  });
  const rows: AlignedRow[] = [];
  const placed = { left: 0, right: 0 };
  const seen = { left: 0, right: 0 };
  const placeUpTo = (leftEnd: number, rightEnd: number): void => {
    while (placed.left < leftEnd || placed.right < rightEnd) {
      const a = placed.left < leftEnd ? left[placed.left++] : undefined;
      const b = placed.right < rightEnd ? right[placed.right++] : undefined;
      rows.push({ left: a?.number ?? null, right: b?.number ?? null, kind: kindOf(a, b) });
    }
  };
  for (const { added, removed, count } of changes ?? []) {
    // What each side did alone before a common run stands side by side.
    if (!added && !removed) placeUpTo(seen.left, seen.right);
    if (!added) seen.left += count;
    if (!removed) seen.right += count;
    if (!added && !removed) placeUpTo(seen.left, seen.right);
  }
  placeUpTo(left.length, right.length);
  const first = rows.findIndex(({ kind }) => kind !== "same" && kind !== "other-result");
  return { rows, firstDivergence: first < 0 ? null : first };
}

function kindOf(left?: StepView, right?: StepView): AlignedRow["kind"] {
  if (!left || !right) return left ? "left-only" : "right-only";
  if (actionKey(left) !== actionKey(right)) return "other-action";
  return left.output === right.output && left.exitCode === right.exitCode ? "same" : "other-result";
}
