// Where a lineage's position is kept, and how it follows tasks that are renamed or moved.
import path from "node:path";
import * as z from "zod";
import { EnvwrightError, toFailure } from "../../errors/errors";
import { readJson, subfolders, unlessMissing, writeJson } from "../../files/files";
import { hashText } from "../../files/tree";
import type { TaskTracker } from "../../task/tracker";
import type { Workspace } from "../../workspace/workspace";
import { type Position, positionSchema, START } from "./scheduler";

/** An older file has neither of these, and knows its tasks by their paths alone. */
const storedSchema = positionSchema.extend({
  root: z.string().optional(),
  /** The content of each task that the position names, by its path. */
  hashes: z.record(z.string(), z.string()).default({}),
});

export class PositionFile {
  private constructor(
    readonly file: string,
    private readonly tracker: TaskTracker,
    private readonly root: string,
  ) {}

  /** The file is named after the path that the root had when its first reward came. */
  static async of(workspace: Workspace, tracker: TaskTracker, root: string): Promise<PositionFile> {
    const task = tracker.find({ path: root });
    const states = task ? [...task.earlier, task] : [];
    const fileFor = (place: string, hash = ""): string => {
      const folder = `${path.posix.basename(place)}-${hashText(place + hash).slice(0, 8)}`;
      return path.join(workspace.stateFolder("schedules"), folder, "position.json");
    };
    let free = fileFor(root);
    for (const state of states) {
      for (const file of [fileFor(state.path), fileFor(state.path, state.hash)]) {
        // A damaged file counts as this lineage's, so that it is reported and can be reset.
        const stored = await unlessMissing(readJson(file, storedSchema)).catch(() => null);
        if (stored === undefined) continue;
        const isOwn = stored?.root
          ? tracker.find({ path: stored.root, hash: stored.hashes[stored.root] }) === task
          : !stored || state.path === states[0]?.path;
        if (isOwn) return new PositionFile(file, tracker, root);
        // Another lineage began at this path, and has moved.
        if (file === free) free = fileFor(root, task?.hash);
      }
    }
    return new PositionFile((await movedUnseen(workspace, tracker, root)) ?? free, tracker, root);
  }

  /** With the paths that its tasks have now. */
  async read(): Promise<Position> {
    const stored = await unlessMissing(readJson(this.file, storedSchema)).catch(
      (error: unknown) => {
        const failure = toFailure(error);
        const remedy = `${failure.remedy} Or start the lineage again.`;
        throw EnvwrightError.from({ ...failure, remedy, action: { kind: "reset-schedule" } });
      },
    );
    if (!stored) return START;
    const { root, hashes, cleared, current, history, ...rest } = stored;
    const now = (place: string): string =>
      this.tracker.find({ path: place, hash: hashes[place] })?.path ?? place;
    return {
      ...rest,
      cleared: cleared.map(now),
      current: current && { ...current, task: now(current.task) },
      history: history.map((update) => ({ ...update, task: now(update.task) })),
    };
  }

  async write(position: Position): Promise<void> {
    const { root, tracker } = this;
    const named = [...position.history, ...(position.current ? [position.current] : [])];
    const paths = new Set([root, ...position.cleared, ...named.map(({ task }) => task)]);
    const hashes = [...paths].map((place) => [place, tracker.find({ path: place })?.hash] as const);
    await writeJson(this.file, { ...position, root, hashes: Object.fromEntries(hashes) });
  }
}

/** An older file whose lineage moved before Envwright kept a history of its tasks. */
async function movedUnseen(
  workspace: Workspace,
  tracker: TaskTracker,
  root: string,
): Promise<string | undefined> {
  const name = path.posix.basename(root);
  for (const folder of await subfolders(workspace.stateFolder("schedules"))) {
    if (!path.basename(folder).startsWith(`${name}-`)) continue;
    const file = path.join(folder, "position.json");
    const stored = await readJson(file, storedSchema).catch(() => undefined);
    const first = stored?.cleared[0] ?? stored?.current?.task;
    if (first && !stored?.root && tracker.find({ path: first })?.path === root) return file;
  }
  return undefined;
}
