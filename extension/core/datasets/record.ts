// What a folder's tasks were imported from, and how each looked then. It has a line for each task.
import { createReadStream, createWriteStream } from "node:fs";
import { rename } from "node:fs/promises";
import path from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import * as z from "zod";
import { exists, parseJson, validate } from "../files/files";
import { compareText } from "../util/text";

export const RECORD_FILE = ".envwright-import.jsonl";

const lineSchema = z.object({
  version: z.literal(1),
  /** Relative to the record. */
  folder: z.string(),
  /** Without credentials. A path is relative to the record. */
  source: z.string(),
  /** Of the source, when it last held the task as it was imported. */
  revision: z.string().optional(),
  /** The part of the source that was asked for. */
  subfolder: z.string().optional(),
  /** The task's place in the source. */
  path: z.string(),
  /** The source's own id of the task's content, where it has one. */
  upstream: z.string().optional(),
  /** Of the folder as it was imported. If it differs now, someone has edited the task. */
  fingerprint: z.string(),
});

export type Imported = z.infer<typeof lineSchema>;

/** By folder. */
export type ImportRecord = Map<string, Imported>;

export async function readRecord(out: string): Promise<ImportRecord> {
  const file = path.join(out, RECORD_FILE);
  const record: ImportRecord = new Map();
  if (!(await exists(file))) return record;
  for await (const line of createInterface({
    input: createReadStream(file),
    crlfDelay: Infinity,
  })) {
    if (!line.trim()) continue;
    const imported = validate(lineSchema, parseJson(line.trim(), file), file);
    // The record may have come with someone else's repository, and its folders get replaced.
    if (!/^[/\\]|(^|[/\\])\.|:/.test(imported.folder) && imported.folder)
      record.set(imported.folder, imported);
  }
  return record;
}

export async function writeRecord(
  out: string,
  record: ImportRecord,
  scratch: string,
): Promise<void> {
  function* lines(): Iterable<string> {
    for (const folder of [...record.keys()].sort(compareText))
      yield `${JSON.stringify(record.get(folder))}\n`;
  }
  const draft = path.join(scratch, RECORD_FILE);
  await pipeline(lines(), createWriteStream(draft));
  await rename(draft, path.join(out, RECORD_FILE));
}
