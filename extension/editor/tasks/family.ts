import { groupBy } from "../../core/runs/group";
import { childrenOf, type ListedTask } from "../../core/task/listing";

export interface Family {
  roots: ListedTask[];
  children: Map<ListedTask | undefined, ListedTask[]>;
}

/** Puts children under their parents. A circle is cut, so that every task shows somewhere. */
export function familyOf(tasks: ListedTask[]): Family {
  const byName = groupBy(tasks, ({ name }) => name);
  const parents = new Map<ListedTask, ListedTask>();
  const descendsFrom = (task: ListedTask | undefined, ancestor: ListedTask): boolean =>
    task !== undefined && (task === ancestor || descendsFrom(parents.get(task), ancestor));
  for (const child of tasks) {
    const namesakes = (child.parent !== undefined && byName.get(child.parent)) || [];
    const parent = namesakes.find(({ folder }) =>
      childrenOf(folder, [...namesakes, child]).includes(child),
    );
    if (parent && !descendsFrom(parent, child)) parents.set(child, parent);
  }
  const children = groupBy(tasks, (task) => parents.get(task));
  return { roots: children.get(undefined) ?? [], children };
}
