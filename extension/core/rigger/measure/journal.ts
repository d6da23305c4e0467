// Keeps the Rigger's work on a task after every step, so that a cancel loses one batch at most.
import path from "node:path";
import * as z from "zod";
import { readJson, unlessMissing, writeJson } from "../../files/files";
import type { Workspace } from "../../workspace/workspace";
import { type RigRecord, rigRecordSchema } from "../record";

const entrySchema = z.object({
  version: z.literal(1),
  record: rigRecordSchema,
  /** Set once the task is done: the proposal's ID, or why there is none. */
  outcome: z
    .union([z.object({ proposal: z.string() }), z.object({ reason: z.string() })])
    .optional(),
  /** The whole request is done, so the same request starts afresh. */
  closed: z.boolean(),
});

type Entry = z.infer<typeof entrySchema>;

/** Among the proposals, so that a draft's rollouts carry over to the harness that it becomes. */
export function rigFolder(workspace: Workspace): string {
  return path.join(workspace.stateFolder("proposals"), ".rigger");
}

export class Journal {
  private constructor(
    readonly file: string,
    readonly entry: Entry,
  ) {}

  /** Goes on from open work with the same key, or else begins with `blank`. */
  static async open(workspace: Workspace, blank: RigRecord): Promise<Journal> {
    await workspace.ignoreStateInGit();
    const file = path.join(rigFolder(workspace), `${blank.key}.json`);
    const earlier = await unlessMissing(readJson(file, entrySchema));
    return new Journal(
      file,
      earlier && !earlier.closed ? earlier : { version: 1, record: blank, closed: false },
    );
  }

  save(changes: Pick<Partial<Entry>, "outcome" | "closed"> = {}): Promise<void> {
    return writeJson(this.file, Object.assign(this.entry, changes));
  }
}
