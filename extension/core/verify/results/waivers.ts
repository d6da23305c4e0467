// A waiver is bound to content, so it follows a task that moves and ends with an edit.
import pLimit from "p-limit";
import * as z from "zod";
import { EnvwrightError, type Failure, toFailure } from "../../errors/errors";
import { OPEN_FILES, exists, readJson } from "../../files/files";
import { TASK_FILE } from "../../task/config";
import type { TaskHashes } from "../../task/hash";
import { readHistory, type TaskTracker } from "../../task/tracker";
import { groupBy } from "../../util/group";
import { listReviewFiles } from "../../workspace/review-file";
import type { Settings } from "../../workspace/settings";
import type { Workspace } from "../../workspace/workspace";
import { KeptProbes } from "../probes/kept";

const waiverSchema = z.object({
  /** Of the finding. */
  id: z.string(),
  /** Of the task's content. The first release stored a `filesHash` here. */
  hash: z.string(),
  rule: z.string(),
  message: z.string(),
  reason: z.string(),
  by: z.string(),
  at: z.string(),
});

export type Waiver = z.infer<typeof waiverSchema>;

export const waiversFileSchema = z.object({
  version: z.literal(1),
  waivers: z.array(waiverSchema),
});

/** What the workspace lets pass. */
export interface Leniency {
  levels: Settings["rules"];
  waivers: Waiver[];
}

type WaivedTask = Pick<TaskHashes, "hash"> & Partial<TaskHashes> & { folder: string };

/** Then its settings, reviews and cache are the bundle's own, and a bundle cannot excuse itself. */
export function workspaceIsTask(workspace: Workspace): Promise<boolean> {
  return exists(workspace.resolve(TASK_FILE));
}

/** All of a workspace's waivers at one moment, and the probes that lie beside them. */
export class Waivers {
  private readonly byHash: Map<string, Waiver[]>;

  private constructor(
    private readonly levels: Leniency["levels"],
    readonly probes = new KeptProbes(),
    readonly byFile = new Map<string, Waiver[]>(),
    private readonly damaged = new Map<string, Failure>(),
    contentHashes = new Map<string, string>(),
  ) {
    const all = [...byFile.values()].flat();
    this.byHash = groupBy(all, ({ hash }) => contentHashes.get(hash) ?? hash);
  }

  /** Without a `tracker`, probes cost a look at every task. */
  static async read(workspace: Workspace, tracker?: TaskTracker): Promise<Waivers> {
    if (await workspaceIsTask(workspace)) return new Waivers({});
    const all = listReviewFiles(workspace.root);
    const probes = await KeptProbes.read(workspace, all, tracker);
    const files = all.filter(({ kind }) => kind === "waivers");
    const byFile = new Map<string, Waiver[]>();
    const damaged = new Map<string, Failure>();
    await pLimit(OPEN_FILES).map(files, ({ file, folder }) =>
      readJson(file, waiversFileSchema).then(
        ({ waivers }) => byFile.set(file, waivers),
        (error: unknown) => damaged.set(folder, toFailure(error)),
      ),
    );
    const hashes = files.length ? (await readHistory(workspace)).contentHashes : {};
    return new Waivers(
      workspace.settings.rules,
      probes,
      byFile,
      damaged,
      new Map(Object.entries(hashes)),
    );
  }

  /** Throws if the task's own file cannot be read. */
  of({ folder, hash, filesHash }: WaivedTask): Waiver[] {
    const failure = this.damaged.get(folder);
    if (failure) throw EnvwrightError.from(failure);
    return [hash, filesHash].flatMap((each) => (each && this.byHash.get(each)) || []);
  }

  leniencyFor(task: WaivedTask): Leniency {
    return { levels: this.levels, waivers: this.of(task) };
  }
}
