import { parentsOf } from "../../core/task/family";
import type { ListedTask } from "../../core/task/listing";
import { groupBy } from "../../core/use-cases/common";

export interface Family {
  roots: ListedTask[];
  children: Map<ListedTask | undefined, ListedTask[]>;
}

/** Puts children under their parents. A circle is cut, so that every task shows somewhere. */
export function familyOf(tasks: ListedTask[]): Family {
  const parents = new Map<ListedTask, ListedTask>();
  const descendsFrom = (task: ListedTask | undefined, ancestor: ListedTask): boolean =>
    task !== undefined && (task === ancestor || descendsFrom(parents.get(task), ancestor));
  for (const [child, parent] of parentsOf(tasks)) {
    if (!descendsFrom(parent, child)) parents.set(child, parent);
  }
  const children = groupBy(tasks, (task) => parents.get(task));
  return { roots: children.get(undefined) ?? [], children };
}
