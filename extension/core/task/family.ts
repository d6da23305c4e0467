// Who descends from whom. A task names its parent by the name of a folder, which several tasks may
// share, and which the parent may no longer have.
import path from "node:path";
import { groupBy } from "../util/group";
import { compareText } from "../util/text";
import type { Workspace } from "../workspace/workspace";
import { type ListedTask, listTask } from "./listing";
import type { TaskTracker } from "./tracker";

export interface Relative {
  name: string;
  folder: string;
  /** The name of the parent's folder. */
  parent?: string;
  generation: number;
  /** Set for a proposal, which knows its parent exactly and is nobody's parent by name. */
  parentFolder?: string;
}

export interface LineFault {
  kind: "missing-parent" | "circular";
  message: string;
  remedy: string;
}

/** Every line has a root: a circle is cut above its earliest generation. */
export class FamilyTree<T extends Relative> {
  private readonly byFolder: Map<string, T>;
  private readonly candidates = new Map<T, T[]>();
  private readonly parents = new Map<T, T>();
  private readonly children: Map<T | undefined, T[]>;
  private readonly circles = new Map<T, T[]>();

  /** `formerFolders` says where a task lay before it was renamed or moved. */
  constructor(tasks: T[], formerFolders: (task: T) => string[] = () => []) {
    this.byFolder = new Map(tasks.map((task) => [task.folder, task]));
    const named = tasks.filter(({ parentFolder }) => parentFolder === undefined);
    const places = [
      ...named.map((task) => ({ task, folder: task.folder })).sort(byPath),
      ...named.flatMap((task) => formerFolders(task).map((folder) => ({ task, folder }))),
    ];
    const byName = groupBy(places, ({ folder }) => path.basename(folder));
    for (const child of tasks) {
      const namesakes = byName.get(child.parent ?? "")?.filter(({ task }) => task !== child) ?? [];
      const found =
        child.parentFolder === undefined
          ? nearest([child.folder, ...formerFolders(child)], namesakes)
          : [this.at(child.parentFolder)].filter((task) => task !== undefined);
      this.candidates.set(child, found);
      if (found[0]) this.parents.set(child, found[0]);
    }
    this.cutCircles(tasks);
    this.children = groupBy(tasks, (task) => this.parents.get(task));
  }

  at(folder: string): T | undefined {
    return this.byFolder.get(folder);
  }

  get roots(): T[] {
    return this.children.get(undefined) ?? [];
  }

  /** The nearest task that has or had the name. Among equals, one that has it now, and then the first by path. */
  parentOf(folder: string): T | undefined {
    return this.lineTo(folder)[1];
  }

  /** The parent, and any namesake that is just as near. */
  possibleParentsOf(task: T): T[] {
    return this.candidates.get(task) ?? [];
  }

  childrenOf(folder: string): T[] {
    const task = this.at(folder);
    return (task && this.children.get(task)) ?? [];
  }

  /** The task, its parent, and so on up to the root. */
  lineTo(folder: string): T[] {
    const line: T[] = [];
    for (let task = this.at(folder); task; task = this.parents.get(task)) line.push(task);
    return line;
  }

  /** The task alone, then its children, then theirs. */
  generationsFrom(task: T): T[][] {
    const generations: T[][] = [];
    for (
      let born = [task];
      born.length;
      born = born.flatMap((each) => this.childrenOf(each.folder))
    )
      generations.push(born);
    return generations;
  }

  /** Why the task's line has no proper root, if it has none. */
  faultAbove(folder: string): LineFault | undefined {
    const root = this.lineTo(folder).at(-1);
    if (root?.parent === undefined) return undefined;
    const members =
      this.circles.get(root) ?? (root.parent === root.name ? [root, root] : undefined);
    const circle = members?.map(({ name }) => name);
    return {
      kind: circle ? "circular" : "missing-parent",
      message: circle
        ? `These tasks are their own ancestors: ${circle.join(" → ")}.`
        : `The parent of ${root.name}, ${root.parent}, is not in the workspace.`,
      remedy: circle ? `Remove "parent" under [metadata.envwright] from ${root.name}.` : "",
    };
  }

  private cutCircles(tasks: T[]): void {
    const seen = new Set<T>();
    for (const start of tasks) {
      const line: T[] = [];
      let task: T | undefined = start;
      for (; task && !seen.has(task); task = this.parents.get(task)) {
        seen.add(task);
        line.push(task);
      }
      if (!task || !line.includes(task)) continue;
      const circle = line.slice(line.indexOf(task));
      const root = circle.reduce((a, b) => (b.generation < a.generation ? b : a));
      this.circles.set(root, [...circle, task]);
      this.parents.delete(root);
    }
  }
}

/** For a tree that also finds a parent that was renamed or moved outside Envwright. */
export function formerFoldersIn(
  workspace: Workspace,
  tracker: TaskTracker,
): (task: Relative) => string[] {
  return ({ folder }) =>
    tracker.at(folder)?.earlier.map((state) => workspace.resolve(state.path)) ?? [];
}

export async function readFamilyTree(
  workspace: Workspace,
  tracker: TaskTracker,
): Promise<FamilyTree<ListedTask>> {
  const tasks: ListedTask[] = [];
  for (const { folder } of tracker.tasks) tasks.push(await listTask(folder));
  return new FamilyTree(tasks, formerFoldersIn(workspace, tracker));
}

function byPath(a: { folder: string }, b: { folder: string }): number {
  return compareText(a.folder, b.folder);
}

function nearest<T>(from: string[], places: { task: T; folder: string }[]): T[] {
  const distances = places.map(({ folder }) =>
    Math.min(...from.map((start) => path.relative(start, folder).split(path.sep).length)),
  );
  const least = Math.min(...distances);
  return [...new Set(places.filter((_, at) => distances[at] === least).map(({ task }) => task))];
}
