// What one action of a reviewer did to the files, so that exactly this can be taken back.
import { readFile, rm } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { OPEN_FILES, unlessMissing, writeAtomic, writeJson } from "../files/files";
import { decodeText } from "../util/text";
import { type Waiver, waiversFileSchema } from "../verify/results/waivers";

interface FileEdit {
  file: string;
  /** The paths of the tasks that it was changed for. */
  subjects: string[];
  /** Unset where there was no file. */
  before?: Buffer;
  after?: Buffer;
}

export interface ReviewChange {
  edits: FileEdit[];
}

export interface Undone {
  /** The paths of the tasks that are as before the action. */
  restored: string[];
  /** Those whose review has changed again since. They are left as they are. */
  kept: string[];
}

/** Makes the writes of one action, and remembers what they replaced. */
export class Recorder {
  private readonly edits = new Map<string, FileEdit>();

  /** If `work` fails halfway, what it has written is taken back. */
  static async record(work: (recorder: Recorder) => Promise<void>): Promise<ReviewChange> {
    const recorder = new Recorder();
    const change = (): ReviewChange => ({ edits: [...recorder.edits.values()] });
    try {
      await work(recorder);
    } catch (error) {
      await undoChange(change());
      throw error;
    }
    return change();
  }

  /** Without a `value`, the file is removed. */
  write(subject: string, file: string, value?: object): Promise<void> {
    return this.edit(subject, file, () =>
      value ? writeJson(file, value) : rm(file, { force: true }),
    );
  }

  async edit(subject: string, file: string, write: () => Promise<void>): Promise<void> {
    const edit = this.edits.get(file) ?? { file, subjects: [], before: await bytesOf(file) };
    await write();
    edit.after = await bytesOf(file);
    edit.subjects.push(subject);
    this.edits.set(file, edit);
  }
}

/** Puts back what an action replaced, but for the tasks whose review has changed again since. */
export async function undoChange({ edits }: ReviewChange): Promise<Undone> {
  const steps = await pLimit(OPEN_FILES).map(edits, async (edit) => ({
    ...edit,
    back: wayBack(edit, await bytesOf(edit.file)),
  }));
  // A task that has moved has two files, and tasks that changed places share them. All go back or none.
  const kept = new Set<string>();
  const isKept = ({ subjects }: FileEdit): boolean => subjects.some((one) => kept.has(one));
  for (let known = -1; known < kept.size;) {
    known = kept.size;
    for (const step of steps)
      if (!step.back || isKept(step)) step.subjects.forEach((one) => kept.add(one));
  }
  const undone = steps.filter((step) => !isKept(step));
  for (const { file, back } of undone.toReversed())
    await (back?.content ? writeAtomic(file, back.content) : rm(file, { force: true }));
  return { restored: [...new Set(undone.flatMap(({ subjects }) => subjects))], kept: [...kept] };
}

function bytesOf(file: string): Promise<Buffer | undefined> {
  return unlessMissing(readFile(file));
}

/** What the file is to hold after the undo. Undefined where that would lose a later change. */
function wayBack(edit: FileEdit, now?: Buffer): { content?: Buffer | string } | undefined {
  // Git may have changed the line ends.
  const text = (bytes?: Buffer): string | undefined =>
    bytes && decodeText(bytes).replaceAll("\r\n", "\n");
  if (text(now) === text(edit.after)) return { content: edit.before };
  if (!edit.file.endsWith(".waivers.json")) return undefined;

  // Each waiver stands alone, so the others that the file has gained or lost are no obstacle.
  const [before, after, current] = [edit.before, edit.after, now].map(waiversIn);
  if (!before || !after || !current) return undefined;
  const left = without(current, without(after, before));
  const waivers = [...left, ...without(without(before, after), left)];
  return waivers.length ? { content: `${JSON.stringify({ version: 1, waivers }, null, 2)}\n` } : {};
}

/** Undefined for a file that cannot be read. */
function waiversIn(bytes?: Buffer): Waiver[] | undefined {
  try {
    return bytes ? waiversFileSchema.parse(JSON.parse(decodeText(bytes))).waivers : [];
  } catch {
    return undefined;
  }
}

function without(all: Waiver[], others: Waiver[]): Waiver[] {
  return all.filter((one) => !others.some((other) => isDeepStrictEqual(one, other)));
}
