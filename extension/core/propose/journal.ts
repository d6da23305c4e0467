// How a proposer resumes. Finished work is read back from where it lies (proposals, rollouts), and
// is never done again. A journal keeps the rest: the request, what it has cost, and work under way.
import { readdir } from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import type * as z from "zod";
import { readJson, unlessMissing, writeJson } from "../files/files";
import type { Workspace } from "../workspace/workspace";

/** Where the journals of one kind of work lie, each as `ID.json`. */
export interface JournalKind<T> {
  folder: (workspace: Workspace) => string;
  schema: z.ZodType<T>;
  /** The same request starts afresh after a closed journal. By default none closes. */
  isClosed?: (entry: T) => boolean;
}

export class Journal<T extends object> {
  private readonly saving = pLimit(1);

  private constructor(
    private readonly workspace: Workspace,
    readonly file: string,
    readonly entry: T,
  ) {}

  /**
   * Goes on with the first open journal among `ids`, or else begins `blank` under the first ID. The
   * others are IDs that the same request had before, as under a task's earlier path or hash.
   */
  static async open<T extends object>(
    workspace: Workspace,
    kind: JournalKind<T>,
    ids: [string, ...string[]],
    blank: T,
  ): Promise<Journal<T>> {
    for (const id of ids) {
      const earlier = await Journal.read(workspace, kind, id);
      if (earlier && !kind.isClosed?.(earlier.entry)) return earlier;
    }
    return new Journal(workspace, fileOf(workspace, kind, ids[0]), blank);
  }

  static async read<T extends object>(
    workspace: Workspace,
    kind: JournalKind<T>,
    id: string,
  ): Promise<Journal<T> | undefined> {
    const file = fileOf(workspace, kind, id);
    const entry = await unlessMissing(readJson(file, kind.schema));
    return entry && new Journal(workspace, file, entry);
  }

  /** In no certain order. A damaged one is left out; `read` says what is wrong with it. */
  static async list<T extends object>(
    workspace: Workspace,
    kind: JournalKind<T>,
  ): Promise<Journal<T>[]> {
    const names = (await unlessMissing(readdir(kind.folder(workspace)))) ?? [];
    const ids = names.flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
    const read = ids.map((id) => Journal.read(workspace, kind, id).catch(() => undefined));
    return (await Promise.all(read)).flatMap((journal) => journal ?? []);
  }

  /** Writes the entry as it now stands. Parallel work may call this: the last write wins. */
  save(changes: Partial<T> = {}): Promise<void> {
    Object.assign(this.entry, changes);
    return this.saving(async () => {
      await this.workspace.ignoreStateInGit();
      await writeJson(this.file, this.entry);
    });
  }
}

function fileOf<T>(workspace: Workspace, kind: JournalKind<T>, id: string): string {
  return path.join(kind.folder(workspace), `${path.basename(id)}.json`);
}
