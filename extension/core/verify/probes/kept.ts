// Probes lie in reviews/, one to a file. There they can be committed, reach no image or dataset, and
// change no hash of the task.
import path from "node:path";
import pLimit from "p-limit";
import { toFailure } from "../../errors/errors";
import { OPEN_FILES, exists, readJson } from "../../files/files";
import { TASK_FILE } from "../../task/config";
import { TaskTracker } from "../../task/tracker";
import { groupBy } from "../../util/group";
import { compareText } from "../../util/text";
import type { ReviewFile } from "../../workspace/review-file";
import type { Workspace } from "../../workspace/workspace";
import { type KeptProbe, probeSchema } from "./probe";

interface Placed {
  kept: KeptProbe;
  /** Of its task as that is now. For one that cannot be traced, as they were. */
  folder: string;
  hash?: string;
  isTraced: boolean;
}

/** All of a workspace's probes at one moment. */
export class KeptProbes {
  private readonly byFolder: Map<string, Placed[]>;
  private readonly byHash: Map<string | undefined, Placed[]>;

  constructor(private readonly placed: Placed[] = []) {
    this.byFolder = groupBy(placed, ({ folder }) => folder);
    this.byHash = groupBy(placed, ({ hash }) => hash);
  }

  static async read(
    workspace: Workspace,
    files: ReviewFile[],
    known?: TaskTracker,
  ): Promise<KeptProbes> {
    const ours = files.flatMap(({ probeId: id, ...place }) => (id ? { id, ...place } : []));
    if (!ours.length) return new KeptProbes();
    const tracker = known ?? (await TaskTracker.read(workspace, await stillThere(ours)));
    const placed = await pLimit(OPEN_FILES).map(ours, async ({ id, file, folder }) => {
      const kept = await readJson(file, probeSchema).then(
        (probe): KeptProbe => ({ id, file, probe }),
        (error: unknown): KeptProbe => ({ id, file, failure: toFailure(error) }),
      );
      const hash = kept.probe?.hash;
      const task = tracker.find({ path: workspace.relative(folder), hash });
      return { kept, folder: task?.folder ?? folder, hash: task?.hash ?? hash, isTraced: !!task };
    });
    return new KeptProbes(placed);
  }

  /** Its own, and those of its identical copies, with which it shares its results. */
  filesOf({ folder, hash }: { folder: string; hash: string }): KeptProbe[] {
    const own = (this.byFolder.get(folder) ?? []).filter(({ isTraced }) => isTraced);
    return [...new Set([...own, ...(this.byHash.get(hash) ?? [])])].map(({ kept }) => kept);
  }

  /** As `filesOf`, but the newest alone where several have the same work. */
  of(task: { folder: string; hash: string }): KeptProbe[] {
    const oldestFirst = this.filesOf(task).sort(
      (a, b) => compareText(a.probe?.at ?? "", b.probe?.at ?? "") || compareText(a.id, b.id),
    );
    return [...new Map(oldestFirst.map((kept) => [kept.id, kept])).values()];
  }

  /** Those whose task is gone, or was moved and edited at once. */
  get unmatched(): KeptProbe[] {
    return this.placed.flatMap(({ kept, isTraced }) => (isTraced ? [] : kept));
  }
}

/** A search of the workspace would miss a task outside it. */
async function stillThere(files: { folder: string }[]): Promise<string[]> {
  const folders = [...new Set(files.map(({ folder }) => folder))];
  const found = await Promise.all(folders.map((folder) => exists(path.join(folder, TASK_FILE))));
  return folders.filter((_, index) => found[index]);
}
