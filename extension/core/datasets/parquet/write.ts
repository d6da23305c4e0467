// Writes tasks as SkyRL reads them: a row for each, with its `path` and a tar of its files.
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { fileWriter, ParquetWriter } from "hyparquet-writer";
import { EnvwrightError } from "../../errors/errors";
import { listTree } from "../../files/tree";
import { packContext } from "../../sandbox/docker/archive";
import type { Operation } from "../../util/operation";
import { SOURCE_LIMITS } from "../limits";
import { PATH_COLUMN, TASK_COLUMN } from "./read";

export const CREATED_BY = "envwright";

/** A row group is held in memory, by this writer and by most readers. */
const GROUP_BYTES = 16 * 1024 ** 2;
const MAX_ROW_BYTES = SOURCE_LIMITS.pageBytes - GROUP_BYTES;

/** `tasks` are folders below `root`, with forward slashes. `about` goes into the file's footer. */
export async function writeParquet(
  file: string,
  { root, tasks, about }: { root: string; tasks: string[]; about: Record<string, string> },
  operation: Operation,
): Promise<void> {
  const required = { type: "BYTE_ARRAY", repetition_type: "REQUIRED" } as const;
  const writer = new ParquetWriter({
    writer: fileWriter(file),
    schema: [
      { name: "root", num_children: 2 },
      { name: PATH_COLUMN, ...required, converted_type: "UTF8" },
      { name: TASK_COLUMN, ...required },
    ],
    // Each row is compressed already.
    codec: "UNCOMPRESSED",
    statistics: false,
    createdBy: CREATED_BY,
    kvMetadata: Object.entries(about).map(([key, value]) => ({ key, value })),
  });
  let [paths, archives, bytes] = [[] as string[], [] as Buffer[], 0];
  for (const [index, task] of tasks.entries()) {
    operation.signal.throwIfAborted();
    const archive = await packTask(root, task);
    paths.push(task);
    archives.push(archive);
    bytes += archive.length;
    operation.report({ type: "progress", done: index + 1, total: tasks.length, message: task });
    if (bytes < GROUP_BYTES && index < tasks.length - 1) continue;
    const columnData = [
      { name: PATH_COLUMN, data: paths, encoding: "PLAIN" as const },
      { name: TASK_COLUMN, data: archives, encoding: "PLAIN" as const },
    ];
    await writer.write({ columnData, rowGroupSize: paths.length });
    [paths, archives, bytes] = [[], [], 0];
  }
  await writer.finish();
}

async function packTask(root: string, task: string): Promise<Buffer> {
  const archive = packContext(await listTree(path.join(root, task)), new Map());
  async function* withinLimit(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    let bytes = 0;
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) > MAX_ROW_BYTES) {
        throw new EnvwrightError(
          "too-large",
          `${task} is over ${MAX_ROW_BYTES / 1024 ** 2} MiB when compressed, which is too much for a row.`,
          "Put its large data in a base image, or export to a folder.",
        );
      }
      yield chunk;
    }
  }
  return pipeline(archive, createGzip(), withinLimit, (chunks) => buffer(chunks));
}
