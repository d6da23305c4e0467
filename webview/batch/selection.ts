// Which rows of the table are selected. The page never holds all rows, so "all" is not a list of them.
import type { Selection } from "../../extension/editor/pages/batch-table";

export const NOTHING: Selection = { isAll: false, paths: [] };
export const EVERYTHING: Selection = { isAll: true, paths: [] };

export function only(paths: string[]): Selection {
  return { isAll: false, paths };
}

export function isSelected({ isAll, paths }: Selection, path: string): boolean {
  return isAll !== paths.includes(path);
}

export function toggled({ isAll, paths }: Selection, path: string): Selection {
  const others = paths.filter((each) => each !== path);
  return { isAll, paths: others.length < paths.length ? others : [...paths, path] };
}
