import path from "node:path";
import { TASK_FILE } from "../../task/config";
import { type ListedTask, listTasks } from "../../task/listing";
import { unlessMissing } from "../../files/files";
import { compareText, isInside } from "../common";

/** Past this many changed places, one search of everything is quicker than one of each. */
const MOST_PLACES = 200;

/** The tasks below a folder, kept current by searching only where something changed. */
export class TaskIndex {
  private byFolder = new Map<string, ListedTask>();

  constructor(private readonly root: string) {}

  /** In the order of their paths. */
  get all(): ListedTask[] {
    return [...this.byFolder.values()];
  }

  get size(): number {
    return this.byFolder.size;
  }

  /** The task that a file or folder is, or is part of. */
  holding(file: string): ListedTask | undefined {
    for (let folder = file; ; folder = path.dirname(folder)) {
      const task = this.byFolder.get(folder);
      if (task || folder === this.root || folder === path.dirname(folder)) return task;
    }
  }

  /** The task that holds a path, or else all that lie below it. */
  at(file: string): ListedTask[] {
    const holder = this.holding(file);
    return holder ? [holder] : this.all.filter(({ folder }) => isInside(file, folder));
  }

  /** Gives the folders of the tasks that may have been edited, added or removed. */
  async update(changed: readonly string[]): Promise<string[]> {
    const places = [...new Set(changed.map((file) => this.placeOf(file)))].filter(
      (place) =>
        !path
          .relative(this.root, place)
          .split(path.sep)
          .some((name) => name.startsWith(".")),
    );
    const searched = places.length > MOST_PLACES ? [this.root] : places;
    const found = (
      await Promise.all(searched.map((place) => unlessMissing(listTasks(place))))
    ).flatMap((tasks) => tasks ?? []);
    const replaced = new Set(searched.flatMap((place) => this.at(place)));
    const tasks = [...this.all.filter((task) => !replaced.has(task)), ...found];
    tasks.sort((a, b) => compareText(a.folder, b.folder));
    this.byFolder = new Map(tasks.map((task) => [task.folder, task]));
    // A folder that has just become a task hides what was found below it before.
    for (const { folder } of found) {
      if (folder !== this.root && this.holding(path.dirname(folder))) this.byFolder.delete(folder);
    }
    return [...new Set([...replaced, ...found].map(({ folder }) => folder))];
  }

  private placeOf(file: string): string {
    return (
      this.holding(file)?.folder ?? (path.basename(file) === TASK_FILE ? path.dirname(file) : file)
    );
  }
}
