import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import path from "node:path";
import type { Failure } from "../../errors/errors";
import { failureOfTask, pathBelow, taskHolding, type Unpacked } from "../source";
import type { ArchiveEntry } from "./entries";
import { TaskWriter } from "./task-writer";

/** Sorts entries into the folders of the wanted tasks. They may come in any order. */
export async function* unpackTasks(
  entries: AsyncIterable<ArchiveEntry>,
  wanted: Set<string>,
  scratch: string,
  countBytes: (bytes: number) => void,
): AsyncIterable<Unpacked> {
  const home = path.join(scratch, randomUUID());
  const writers = new Map<string, TaskWriter>();
  const failures = new Map<string, Failure>();
  const writerOf = (task: string): TaskWriter => {
    const writer = writers.get(task) ?? new TaskWriter(path.join(home, String(writers.size)));
    writers.set(task, writer);
    return writer;
  };
  for await (const entry of entries) {
    const task = taskHolding(wanted, entry.path);
    if (task === undefined || failures.has(task)) continue;
    try {
      await writerOf(task).add({ ...entry, path: pathBelow(task, entry.path) });
      countBytes(entry.size);
    } catch (error) {
      failures.set(task, failureOfTask(error));
    }
  }
  for (const task of wanted) {
    const writer = writerOf(task);
    try {
      if (!failures.has(task)) writer.finish();
    } catch (error) {
      failures.set(task, failureOfTask(error));
    }
    const failure = failures.get(task);
    yield failure ? { task, failure } : { task, folder: writer.folder };
  }
  await rm(home, { recursive: true, force: true });
}
