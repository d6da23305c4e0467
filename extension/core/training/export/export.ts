import { rm } from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import type { Runtime } from "../../environment/runtime";
import type { Harness } from "../../harness/load";
import { type Rate, readRates } from "../../runs/rates/rates";
import { loadTask } from "../../task/task";
import { verifyTasks } from "../../verify/verify";
import { describeFailure, toFailure } from "../../errors/errors";
import { isInside, writeAtomic, writeJson } from "../../files/files";
import { groupBy } from "../../util/group";
import { forTask, type Operation, settleAll } from "../../util/operation";
import { compareText } from "../../util/text";
import { hashText } from "../../files/tree";
import { VERSION } from "../../util/version";
import type { Workspace } from "../../workspace/workspace";
import { Genealogy } from "../lineage";
import { admit, type Admitted, canaryWarning, copyFinder, type Standard } from "./admission";
import { CARD_FILE, datasetCard } from "./card";
import { type Destination, fillDestination, requireRoom } from "./destination";
import {
  type Entry,
  GROUNDS,
  type Manifest,
  MANIFEST_FILE,
  markOf,
  type Refusal,
  type Skipped,
  SPLITS,
} from "./manifest";
import { isOutside, publicLabels, publicPath } from "./published";
import { splitOf } from "./split";
import { writeTask } from "./write-task";

const READ_AT_ONCE = 16;

export interface ExportRequest extends Standard, Destination {
  folders: string[];
  /** Verifies the tasks first, where no earlier result holds. */
  verifiesFirst?: boolean;
  harness?: Harness;
  /** The share of lineages to hold out, between 0 and 1. Without it there are no splits. */
  holdOut?: number;
}

export interface Exported {
  /** Empty if no task qualified. Then nothing was written. */
  tasks: Entry[];
  skipped: Skipped[];
}

/** Writes a Harbor dataset, whole or not at all. It needs an engine only to verify or to stage. */
export async function exportDataset(
  runtime: Runtime,
  request: ExportRequest,
  operation: Operation,
): Promise<Exported> {
  const { workspace } = runtime;
  const { out, harness, holdOut } = request;
  await requireRoom(request);
  const skipped: Skipped[] = [];
  const admitted = await admitAll(runtime, request, skipped, operation);
  let tasks: Entry[] = [];
  await fillDestination(request, async (draft) => {
    tasks = await writeAll(runtime, { ...request, out: draft }, admitted, skipped, operation);
    skipped.sort((a, b) => compareText(a.path, b.path));
    const manifest: Manifest = {
      version: 1,
      envwright: VERSION,
      createdAt: new Date().toISOString(),
      harness: harness && { name: harness.name, hash: harness.hash },
      holdOut,
      tasks: tasks.map((entry) => withPublicSource(entry, workspace)),
      skipped: skipped.map((each) => ({
        path: publicPath(each.path),
        reason: GROUNDS[each.ground],
      })),
    };
    await writeJson(path.join(draft, MANIFEST_FILE), manifest);
    await writeAtomic(path.join(draft, CARD_FILE), datasetCard(path.basename(out), manifest));
    return tasks.length > 0;
  });
  const empty = holdOut && SPLITS.find((side) => !tasks.some(({ split }) => split === side));
  const notes = [
    empty && `No lineage fell in the ${empty} split. Export more tasks, or hold out another share.`,
    isInside(workspace.root, out) &&
      "The dataset lies in the workspace, so its copies will show among your tasks.",
  ];
  for (const message of notes)
    if (message && tasks.length) operation.report({ type: "note", message });
  return { tasks, skipped };
}

async function admitAll(
  runtime: Runtime,
  request: ExportRequest,
  skipped: Skipped[],
  operation: Operation,
): Promise<Admitted[]> {
  const { workspace } = runtime;
  const skip = (folder: string, refusal: Refusal): [] => {
    skipped.push({ path: workspace.relative(folder), ...refusal });
    return [];
  };
  const sourceOf = copyFinder(workspace);
  const folders: string[] = [];
  for (const folder of request.folders.filter((each) => !isInside(request.out, each))) {
    const source = await sourceOf(folder);
    if (source)
      skip(folder, { ground: "duplicate", reason: `It is an earlier export's copy of ${source}.` });
    else folders.push(folder);
  }
  if (request.verifiesFirst) await verifyTasks(runtime, folders, {}, operation);
  const judged = await pLimit(READ_AT_ONCE).map(folders, async (folder) => {
    operation.signal.throwIfAborted();
    const result = await loadTask(folder).then(
      (task) => admit(workspace, task, request),
      (error: unknown): Refusal => ({
        ground: "unreadable",
        reason: `It cannot be read. ${describeFailure(toFailure(error))}`,
      }),
    );
    return "ground" in result ? skip(folder, result) : [result];
  });
  // Twins would be trained on twice, or land on both sides of a split.
  return [...groupBy(judged.flat(), ({ task }) => task.hash).values()].map(([first, ...twins]) => {
    const original = workspace.relative(first.task.folder);
    const reason = `It has the same content as ${original}.`;
    for (const { task } of twins) skip(task.folder, { ground: "duplicate", reason });
    return first;
  });
}

async function writeAll(
  runtime: Runtime,
  request: ExportRequest,
  admitted: Admitted[],
  skipped: Skipped[],
  operation: Operation,
): Promise<Entry[]> {
  const { workspace } = runtime;
  const { out, harness, holdOut } = request;
  const tasks = admitted.map(({ task }) => task);
  const genealogy = await Genealogy.read(
    workspace,
    tasks.map(({ folder }) => folder),
  );
  const current = (await readRates(workspace, tasks)).filter(
    (rate) => rate.trials.length && rate.harness?.hash === harness?.hash,
  );
  const labelOf = publicLabels(current);
  const rates = groupBy(current, (rate) => rate.task.path);
  const namesakes = groupBy(tasks, ({ name }) => name.toLowerCase());
  let done = 0;

  async function writeOne(one: Admitted): Promise<Entry[]> {
    operation.signal.throwIfAborted();
    const { task, decision } = one;
    const source = { path: workspace.relative(task.folder), hash: task.hash };
    const family = genealogy.familyOf(task.folder);
    const split = holdOut ? splitOf(family, holdOut) : undefined;
    const isUnique = namesakes.get(task.name.toLowerCase())?.length === 1;
    const name = isUnique ? task.name : `${task.name}-${hashText(source.path).slice(0, 6)}`;
    const folder = path.posix.join(split ?? "", name);
    const copy = path.join(out, folder);
    const written = await writeTask(runtime, one, { ...request, copy }, forTask(operation, name));
    operation.report({ type: "progress", done: ++done, total: tasks.length, message: name });
    if (typeof written === "string") {
      await rm(copy, { recursive: true, force: true });
      skipped.push({ path: source.path, ground: "unwritable", reason: written });
      return [];
    }
    const { hash, verdict, checkedAt } = written.verification;
    const canary = await canaryWarning(task.folder, genealogy);
    return [
      {
        ...{ folder, hash, source, split, checkedAt, family },
        verdict: verdict === "gold" ? verdict : "flagged",
        decision: decision ? { decision: decision.decision, at: decision.at } : null,
        ancestors: genealogy.ancestorsOf(task.folder),
        rates: rates.get(source.path)?.map((rate) => rateEntry(rate, labelOf(rate))) ?? [],
        warnings: [...(canary ? [canary] : []), ...written.warnings],
      },
    ];
  }
  const turns = pLimit(harness ? runtime.jobs : READ_AT_ONCE);
  return (await settleAll(admitted.map((one) => turns(writeOne, one)))).flat();
}

function rateEntry(rate: Rate, policy: string): Entry["rates"][number] {
  const { passRate, interval, wins, count, errors, errorCauses, cheats, doubts } = rate;
  const figures = { passRate, interval, wins, count, errors, errorCauses, cheats, doubts };
  return { policy, kind: rate.policy.kind, ...figures };
}

function withPublicSource(entry: Entry, workspace: Workspace): Entry {
  const { path: place, hash } = entry.source;
  if (!isOutside(place)) return entry;
  return { ...entry, source: { path: publicPath(place), hash, outsideOf: markOf(workspace) } };
}
