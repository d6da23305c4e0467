// A task names its parent by the name of a folder, which several tasks may share.
import path from "node:path";
import { groupBy } from "../util/group";
import { compareText } from "../util/text";
import type { ListedTask } from "./listing";

/** The parent of each task that has one among `tasks`: the nearest of that name, else the first by path. */
export function parentsOf(tasks: ListedTask[]): Map<ListedTask, ListedTask> {
  const byName = groupBy(tasks, ({ name }) => name);
  const parents = new Map<ListedTask, ListedTask>();
  for (const child of tasks) {
    if (child.parent === undefined) continue;
    const distance = ({ folder }: ListedTask): number =>
      path.relative(child.folder, folder).split(path.sep).length;
    const [parent] = (byName.get(child.parent) ?? [])
      .filter(({ folder }) => folder !== child.folder)
      .sort((a, b) => distance(a) - distance(b) || compareText(a.folder, b.folder));
    if (parent) parents.set(child, parent);
  }
  return parents;
}

export function childrenOf(folder: string, parents: Map<ListedTask, ListedTask>): ListedTask[] {
  return [...parents].flatMap(([child, parent]) => (parent.folder === folder ? child : []));
}
