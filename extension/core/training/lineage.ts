import path from "node:path";
import { FamilyTree } from "../task/family";
import { type ListedTask, listTask, listTasks } from "../task/listing";
import { EnvwrightError } from "../errors/errors";
import { isInside } from "../files/files";
import { groupBy } from "../util/group";
import { compareText } from "../util/text";
import type { Workspace } from "../workspace/workspace";

export interface LineageTask {
  name: string;
  /** Relative to the workspace. */
  path: string;
  /** Steps from the root, which is 0. */
  generation: number;
}

/** A task and all its descendants, in the order of training: by generation, then by path. */
export type Lineage = [root: LineageTask, ...descendants: LineageTask[]];

/** Who descends from whom. */
export class Genealogy {
  private readonly byFolder: Map<string, ListedTask>;
  private readonly children: Map<string | undefined, ListedTask[]>;
  private readonly parents: Map<ListedTask, ListedTask>;

  constructor(
    private readonly workspace: Workspace,
    tasks: ListedTask[],
  ) {
    this.byFolder = new Map(tasks.map((task) => [task.folder, task]));
    const all = [...this.byFolder.values()];
    const tree = new FamilyTree(all);
    this.parents = new Map(
      all.flatMap((task) =>
        tree
          .possibleParentsOf(task)
          .slice(0, 1)
          .map((parent) => [task, parent] as const),
      ),
    );
    this.children = groupBy(all, (task) => this.parents.get(task)?.folder);
  }

  /** Of the workspace's tasks, and of `folders` with the tasks beside those that lie outside it. */
  static async read(workspace: Workspace, folders: string[] = []): Promise<Genealogy> {
    const outside = folders.filter((folder) => !isInside(workspace.root, folder));
    const places = new Set([workspace.root, ...outside.map((folder) => path.dirname(folder))]);
    const tasks = (await Promise.all([...places].map((place) => listTasks(place)))).flat();
    const found = new Set(tasks.map((task) => task.folder));
    for (const folder of folders) if (!found.has(folder)) tasks.push(await listTask(folder));
    return new Genealogy(workspace, tasks);
  }

  /** The names of the parent, its parent and so on. The last may name a task that is missing. */
  ancestorsOf(folder: string): string[] {
    return this.lineTo(folder).flatMap((task) => task.parent ?? []);
  }

  /** The name of the first ancestor, or the task's own. All who are related share it. */
  familyOf(folder: string): string {
    return this.ancestorsOf(folder).at(-1) ?? path.basename(folder);
  }

  /** The folders of its ancestors that exist, nearest first. */
  ancestorFolders(folder: string): string[] {
    return this.lineTo(folder)
      .slice(1)
      .map((task) => task.folder);
  }

  lineageOf(rootFolder: string): Lineage {
    const [root] = this.lineTo(rootFolder);
    if (root?.failure) {
      const file = `${this.workspace.relative(rootFolder)}/${root.failure.file ?? ""}`;
      throw EnvwrightError.from({ ...root.failure, file });
    }
    const member = (folder: string, generation: number): LineageTask => ({
      name: path.basename(folder),
      path: this.workspace.relative(folder),
      generation,
    });
    const lineage: Lineage = [member(rootFolder, 0)];
    const seen = new Set([rootFolder]);
    for (let folders = [rootFolder], generation = 1; folders.length; generation++) {
      const born = folders.flatMap((folder) => this.children.get(folder) ?? []);
      folders = [...new Set(born.map((task) => task.folder))].filter((each) => !seen.has(each));
      for (const folder of folders.sort(compareText)) {
        seen.add(folder);
        lineage.push(member(folder, generation));
      }
    }
    return lineage;
  }

  /** The task, its parent, and so on upward. */
  private lineTo(folder: string): ListedTask[] {
    const line: ListedTask[] = [];
    for (let task = this.byFolder.get(folder); task; task = this.parents.get(task)) {
      if (line.includes(task)) {
        const circle = [...line.slice(line.indexOf(task)), task].map(({ name }) => name);
        throw new EnvwrightError(
          "lineage-circle",
          `These tasks are their own ancestors: ${circle.join(" → ")}.`,
          'Remove "parent" under [metadata.envwright] from the one that came first.',
          { file: `${this.workspace.relative(task.folder)}/task.toml` },
        );
      }
      line.push(task);
    }
    return line;
  }
}
