// Brings a source's tasks into a folder, and brings that folder up to date with it later.
import { existsSync } from "node:fs";
import { mkdir, rm, rmdir } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../errors/errors";
import { isInside, toPosix } from "../files/files";
import { withLock } from "../files/lock";
import { requireTaskName } from "../task/write";
import type { Operation } from "../util/operation";
import { compareText } from "../util/text";
import { type Address, ARCHIVE_NAME, withoutCredentials } from "./address";
import { folderNamer, sampleOf } from "./choose";
import { type Arrival, Destination, type DestinationOptions, type Outcomes } from "./destination";
import { type Imported, type ImportRecord, readRecord, writeRecord } from "./record";
import { failureOfTask, isAtOrBelow, type Source, type SourceContext, TASK_MARKS } from "./source";

/** It has one name, so that an import clears what a killed one has left. */
const SCRATCH = ".envwright-import.tmp";

export interface ImportRequest extends DestinationOptions {
  address: Address;
  /** Takes only so many tasks. Those of an earlier import are still brought up to date. */
  sample?: number;
  seed?: number;
}

export interface ImportResult extends Outcomes {
  /** `tasks` is how many it holds. */
  source: { kind: Address["kind"]; address: string; revision?: string; tasks: number };
}

export async function importTasks(
  request: ImportRequest,
  operation: Operation,
): Promise<ImportResult> {
  const { address, out } = request;
  await requireTaskName(path.join(out, "task"));
  const created = await mkdir(out, { recursive: true });
  try {
    return await withLock(out, async () => {
      const scratch = path.join(out, SCRATCH);
      const record = await readRecord(out);
      await rm(scratch, { recursive: true, force: true });
      await mkdir(scratch);
      try {
        const source = await open(request, { subfolder: address.subfolder, scratch, operation });
        if (!source.tasks.length) throw noTasks(address);
        return await importFrom(source, request, record, { scratch, operation });
      } finally {
        await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
      }
    });
  } finally {
    // This removes only folders that are still empty.
    for (let folder = out; created && isInside(created, folder); folder = path.dirname(folder))
      await rmdir(folder).catch(() => undefined);
  }
}

async function open({ address, out }: ImportRequest, context: SourceContext): Promise<Source> {
  const { kind, location, subfolder } = address;
  context.operation.report({ type: "progress", done: 0, total: 1, message: shown(address) });
  switch (kind) {
    case "folder":
      if (!existsSync(path.join(location, subfolder))) throw noTasks(address);
      return (await import("./sources/folder")).openFolder(location, context, out);
    case "file":
      return (await import("./sources/file")).openFile(location, context);
    case "url":
      return (await import("./sources/http")).openUrl(location, context);
    case "git":
      return (await import("./sources/git")).openGit(address, context);
    case "hugging-face":
      return (await import("./sources/hub")).openHub(address, context);
    case "harbor":
      return (await import("./sources/registry")).openRegistry(address, context);
  }
}

async function importFrom(
  source: Source,
  request: ImportRequest,
  record: ImportRecord,
  { scratch, operation }: Omit<SourceContext, "subfolder">,
): Promise<ImportResult> {
  const { address, out, sample, seed = 0 } = request;
  const { tasks, revision } = source;
  const origin = path.isAbsolute(address.location)
    ? toPosix(path.relative(out, address.location)) || "."
    : shown(address);
  const isOurs = (one: Imported): boolean =>
    one.source === origin &&
    [one.subfolder ?? "", one.path].some((place) => isAtOrBelow(address.subfolder, place));
  const earlier = [...record.values()].filter(isOurs);
  const folderOf = folderNamer(
    tasks,
    new Map(earlier.map((one) => [one.path, one.folder])),
    rootName(address),
  );
  // Someone who has deleted every task of a source wants to start again.
  const restores =
    request.restores || !earlier.some(({ folder }) => existsSync(path.join(out, folder)));
  const destination = new Destination({ ...request, restores, isOurs }, record, scratch);
  const { outcomes } = destination;
  const arrivalOf = (task: string): Arrival => ({
    ...{ folder: folderOf(task), source: origin, revision },
    ...{
      subfolder: address.subfolder || undefined,
      path: task,
      upstream: source.versionOf?.(task),
    },
  });

  const wanted = new Set(sample === undefined ? tasks : sampleOf(tasks, sample, seed));
  const unlisted = new Map(earlier.map((one) => [one.folder, one]));
  for (const task of tasks) {
    const folder = folderOf(task);
    if (unlisted.delete(folder) && existsSync(path.join(out, folder))) wanted.add(task);
  }
  for (const folder of unlisted.keys()) destination.noteGone(folder);

  const total = wanted.size;
  let done = 0;
  const report = (message: string): void =>
    operation.report({ type: "progress", done: ++done, total, message });
  try {
    for (const task of wanted) {
      operation.signal.throwIfAborted();
      if (!(await destination.settleUnchanged(arrivalOf(task)))) continue;
      wanted.delete(task);
      report(folderOf(task));
    }
    for await (const unpacked of wanted.size ? source.unpack(wanted) : []) {
      operation.signal.throwIfAborted();
      const { task } = unpacked;
      const failure =
        "failure" in unpacked
          ? unpacked.failure
          : await destination
              .take(arrivalOf(task), unpacked.folder)
              .then(() => undefined, failureOfTask);
      const place =
        address.kind === "folder" ? path.join(address.location, task) : task || folderOf(task);
      if (failure) outcomes.skipped.push({ source: place, failure });
      report(folderOf(task));
    }
  } finally {
    // Also after a cancellation, so that the next import goes on from here.
    if (record.size || earlier.length) await writeRecord(out, record, scratch);
  }
  if (outcomes.imported.length || outcomes.updated.length)
    for (const message of source.notes ?? []) operation.report({ type: "note", message });
  for (const list of [outcomes.imported, outcomes.updated, outcomes.kept])
    list.sort((a, b) => compareText(a.folder, b.folder));
  const about = { kind: address.kind, address: shown(address), revision, tasks: tasks.length };
  return { source: about, ...outcomes };
}

function shown({ kind, location }: Address): string {
  if (kind === "hugging-face") return `hf:${location}`;
  return kind === "harbor"
    ? `harbor:${location}`
    : withoutCredentials(location).replace(/(?<=.)\/+$/, "");
}

function rootName(address: Address): string {
  const last =
    toPosix(shown(address))
      .split(/[/:]/)
      .findLast((part) => part !== ".git") ?? "";
  return address.kind === "folder" ? last : last.replace(ARCHIVE_NAME, "").replace(/\.git$/, "");
}

function noTasks(address: Address): EnvwrightError {
  const place = address.subfolder ? `the folder ${address.subfolder} of ` : "";
  return new EnvwrightError(
    "no-tasks",
    `There is no task in ${place}${shown(address)}: a task is a folder with a ${TASK_MARKS.join(" or a ")}.`,
    `Name another ${address.subfolder ? "subfolder" : "source"}.`,
  );
}
