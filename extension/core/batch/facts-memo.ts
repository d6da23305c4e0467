// The facts of tasks, kept by the hash of their files, so that a batch is linted only once.
import * as z from "zod";
import { readJson, writeAtomic } from "../files/files";
import { cacheFile } from "../files/user-cache";
import type { HashedTask } from "../task/tracker";
import { VERSION } from "../util/version";
import { versionOf } from "../verify/results/cache";
import { type Facts, factsSchema } from "./facts";

const memoSchema = z.object({
  madeBy: z.string(),
  entries: z.array(z.tuple([z.string(), factsSchema])),
});

/** Reading fewer tasks again is quicker than writing the memo of thousands. */
const WORTH_SAVING = 50;

const opened = new Map<string, Promise<FactsMemo>>();

function madeBy(): string {
  return `${VERSION} ${versionOf("static")}`;
}

export class FactsMemo {
  private unsaved = 0;

  private constructor(
    private readonly file: string,
    private readonly entries: Map<string, Facts>,
  ) {}

  static open(root: string): Promise<FactsMemo> {
    const file = cacheFile("facts", root);
    const memo = opened.get(file) ?? FactsMemo.read(file);
    opened.set(file, memo);
    return memo;
  }

  static async read(file: string): Promise<FactsMemo> {
    const memo = await readJson(file, memoSchema).catch(() => undefined);
    return new FactsMemo(file, new Map(memo?.madeBy === madeBy() ? memo.entries : []));
  }

  known({ filesHash }: HashedTask, needsLint: boolean): Facts | undefined {
    const facts = this.entries.get(filesHash);
    return needsLint && !facts?.lint ? undefined : facts;
  }

  async read(task: HashedTask, needsLint: boolean): Promise<Facts> {
    // The linters and parsers are heavy, and a batch that has been opened before needs none.
    const { readFacts } = await import("./read-facts");
    const { facts, filesHash } = await readFacts(task.folder, needsLint);
    // A fault of the disk may pass, and an edit since the task was hashed is another content.
    if (!facts.lint?.failure) this.entries.set(filesHash ?? task.filesHash, facts);
    this.unsaved++;
    return facts;
  }

  /** Forgets what none of `tasks` holds any more. */
  async save(tasks: HashedTask[]): Promise<void> {
    if (this.unsaved < WORTH_SAVING) return;
    this.unsaved = 0;
    const present = new Set(tasks.map(({ filesHash }) => filesHash));
    for (const key of this.entries.keys()) if (!present.has(key)) this.entries.delete(key);
    const memo = memoSchema.encode({ madeBy: madeBy(), entries: [...this.entries] });
    // Without it, the next opening is only slower.
    await writeAtomic(this.file, JSON.stringify(memo)).catch(() => undefined);
  }
}
