// How a proposer resumes. Finished work is read back from where it lies (proposals, rollouts), and
// is never done again. A journal keeps the rest: the request, what it has cost, and work under way.
import { readdir } from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import type * as z from "zod";
import { readJson, unlessMissing, writeJson } from "../files/files";
import { TaskTracker } from "../task/tracker";
import type { Workspace } from "../workspace/workspace";

export class Journal<T extends object> {
  private readonly saving = pLimit(1);

  constructor(
    private readonly workspace: Workspace,
    readonly file: string,
    readonly entry: T,
  ) {}

  /** Writes the entry as it now stands. Parallel work may call this: the last write wins. */
  save(changes: Partial<T> = {}): Promise<void> {
    Object.assign(this.entry, changes);
    return this.saving(async () => {
      await this.workspace.ignoreStateInGit();
      await writeJson(this.file, this.entry);
    });
  }
}

/** The journals of one kind of work, each as `ID.json`. */
export class JournalFolder<T extends object> {
  constructor(
    private readonly workspace: Workspace,
    readonly folder: string,
    private readonly schema: z.ZodType<T>,
  ) {}

  /** Nothing is written until it is saved. */
  begin(id: string, entry: T): Journal<T> {
    return new Journal(this.workspace, this.fileOf(id), entry);
  }

  async read(id: string): Promise<Journal<T> | undefined> {
    const entry = await unlessMissing(readJson(this.fileOf(id), this.schema));
    return entry && this.begin(id, entry);
  }

  /** In no certain order. A damaged one is left out; `read` says what is wrong with it. */
  async list(): Promise<Journal<T>[]> {
    const names = (await unlessMissing(readdir(this.folder))) ?? [];
    const ids = names.flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
    const read = ids.map((id) => this.read(id).catch(() => undefined));
    return (await Promise.all(read)).flatMap((journal) => journal ?? []);
  }

  private fileOf(id: string): string {
    return path.join(this.folder, `${path.basename(id)}.json`);
  }
}

/** Notes where the tasks are, so that work on them can resume after they have moved. */
export async function trackFromNow(workspace: Workspace, folders: string[]): Promise<TaskTracker> {
  const tracker = await TaskTracker.read(workspace, folders);
  await tracker.save();
  return tracker;
}
