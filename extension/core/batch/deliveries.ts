// What has become of each task since an earlier delivery.
import path from "node:path";
import { groupBy } from "../util/group";
import type { Change } from "./change";
import { type BatchRow, faultsOf } from "./row";

export interface Comparison {
  /** The earlier delivery's folder, relative to the workspace. */
  earlier: string;
  /** How many tasks it did not have. */
  added: number;
  /** The names of its tasks that did not come again. */
  dropped: string[];
}

/** How a task is recognised, in turn. Where tasks are numbered afresh, content says more than place. */
const IDENTITIES: ((row: BatchRow) => string)[] = [
  ({ hash, name }) => `${hash} ${name}`,
  ({ hash }) => hash,
  ({ name }) => name,
  ({ name }) => path.posix.basename(name),
];

/** Sets each row's `delivered`. */
export function compareDeliveries(
  rows: BatchRow[],
  earlier: BatchRow[],
): Omit<Comparison, "earlier"> {
  const pairs = new Map<BatchRow, BatchRow>();
  const left = new Set(earlier);
  for (const keyOf of IDENTITIES) {
    const candidates = groupBy([...left], keyOf);
    for (const row of rows) {
      const match = pairs.has(row) ? undefined : candidates.get(keyOf(row))?.pop();
      if (!match) continue;
      pairs.set(row, match);
      left.delete(match);
    }
  }
  for (const row of rows) {
    const old = pairs.get(row);
    const before = old && {
      path: old.path,
      decision: old.decision,
      note: old.note,
      rules: [...new Set(faultsOf(old).map(({ rule }) => rule))],
      isEdited: old.hash !== row.hash,
    };
    row.delivered = { change: changeOf(row, old), before };
  }
  return { added: rows.length - pairs.size, dropped: [...left].map(({ name }) => name) };
}

function changeOf(row: BatchRow, old: BatchRow | undefined): Change {
  const isWrong = faultsOf(row).length > 0;
  if (!old) {
    if (row.nearest?.isRejected) return "rejected-before";
    return isWrong ? "newly-wrong" : "no-fault";
  }
  const had = faultsOf(old);
  const isSame = old.hash === row.hash;
  // Where no finding was the reason for a rejection, no check can show that an edit has met it.
  if (old.isBarred && (isSame || !had.length)) return "rejected-before";
  if (!had.length) return isWrong ? "newly-wrong" : "no-fault";
  if (isWrong || isSame || had.some(({ rule }) => row.waived.includes(rule))) return "still-wrong";
  return had.every(({ check }) => row.checked.includes(check)) ? "fixed" : "unconfirmed";
}
