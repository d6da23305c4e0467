// Parquet files with a row for each task: its `path`, and in `task_binary` a tar of its files.
import { existsSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { Readable } from "node:stream";
import { EnvwrightError } from "../../errors/errors";
import { shorten } from "../../util/text";
import { decompress } from "../archive/decompress";
import { entriesOf, safePath } from "../archive/entries";
import { asCopyOf, TaskWriter } from "../archive/task-writer";
import { requireWithin, tally } from "../limits";
import {
  columnsOf,
  openParquet,
  type ParquetFile,
  PATH_COLUMN,
  TASK_COLUMN,
  valuesOf,
} from "../parquet/read";
import { failureOfTask, isAtOrBelow, type Source, type SourceContext, TASK_MARKS } from "../source";

/** Files with other columns are passed over, as SkyRL does. */
export async function openParquetFiles(files: string[], context: SourceContext): Promise<Source> {
  const shards: { file: string; rows: string[] }[] = [];
  const seen = new Set<string>();
  const faults = new Map<string, unknown>();
  let columns: string[] = [];
  for (const file of files) {
    const parquet = await openParquet(file);
    columns = columnsOf(parquet);
    if (!columns.includes(PATH_COLUMN) || !columns.includes(TASK_COLUMN)) continue;
    shards.push({ file, rows: await nameRows(parquet, seen, faults) });
    context.operation.signal.throwIfAborted();
  }
  if (!shards.length) {
    throw new EnvwrightError(
      "no-tasks",
      `Tasks in parquet need the columns ${PATH_COLUMN} and ${TASK_COLUMN}. These are: ${shorten(columns.join(", "), 200)}.`,
      "Name a dataset of Harbor tasks.",
    );
  }
  return {
    tasks: [...seen].filter((task) => isAtOrBelow(context.subfolder, task)),
    async *unpack(wanted) {
      const countBytes = tally("bytes");
      const folder = path.join(context.scratch, "row");
      for (const { file, rows } of shards) {
        const isWanted = (row: number): boolean => wanted.has(rows[row] ?? "");
        for await (const [row, value] of valuesOf(await openParquet(file), TASK_COLUMN, isWanted)) {
          const task = rows[row] ?? "";
          await rm(folder, { recursive: true, force: true });
          try {
            if (faults.has(task)) throw faults.get(task);
            yield { task, folder: await unpackRow(value, folder, countBytes, context) };
          } catch (error) {
            yield { task, failure: failureOfTask(error) };
          }
        }
      }
    },
  };
}

/** Gives every row a path of its own. A row without a usable one gets its number, and a fault. */
async function nameRows(
  parquet: ParquetFile,
  seen: Set<string>,
  faults: Map<string, unknown>,
): Promise<string[]> {
  const rows: string[] = [];
  for await (const [row, value] of valuesOf(parquet, PATH_COLUMN)) {
    let [given, fault]: [string, unknown] = [`row-${row + 1}`, undefined];
    try {
      const name = typeof value === "string" && safePath(value);
      if (!name) throw new EnvwrightError("invalid-name", "The row has no path.", "Give it one.");
      given = name;
    } catch (error) {
      fault = error;
    }
    // Splits often number their tasks alike.
    const task = seen.has(given) ? `${given}-row-${seen.size + 1}` : given;
    if (seen.has(task))
      fault = new EnvwrightError("name-clash", "Two rows have this path.", "Rename one.");
    if (fault) faults.set(task, fault);
    requireWithin("tasks", seen.add(task).size);
    rows.push(task);
  }
  return rows;
}

/** Gives the task's folder. */
async function unpackRow(
  value: unknown,
  folder: string,
  countBytes: (bytes: number) => void,
  { operation }: SourceContext,
): Promise<string> {
  if (!(value instanceof Uint8Array)) {
    const message = `The row has no bytes in ${TASK_COLUMN}.`;
    throw new EnvwrightError("invalid-archive", message, "Put a tar of the task's files there.");
  }
  const bytes = Buffer.from(value.buffer, value.byteOffset, value.length);
  const writer = new TaskWriter(folder);
  for await (const given of entriesOf(decompress(bytes, Readable.from(bytes)), operation.signal)) {
    const isCopy = given.kind === "hard-link";
    const entry = isCopy ? asCopyOf(path.join(folder, given.linkTarget ?? ""), given) : given;
    await writer.add(entry);
    countBytes(entry.size);
  }
  writer.finish();
  // Some writers put the task's own folder into the tar.
  const [only, ...others] = readdirSync(folder, { withFileTypes: true });
  const inner = only?.isDirectory() && !others.length ? [path.join(folder, only.name)] : [];
  const found = [folder, ...inner].find((one) =>
    TASK_MARKS.some((mark) => existsSync(path.join(one, mark))),
  );
  if (found) return found;
  const message = `The row holds no ${TASK_MARKS.join(" or ")}.`;
  throw new EnvwrightError("no-tasks", message, "Put a tar of the task's files there.");
}
