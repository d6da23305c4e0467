// The workspace's tasks and reviews, read again only when they have changed.
import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isInside, unlessMissing } from "../files/files";
import { Reviews } from "../review/reviews";
import { findTasks } from "../task/discover";
import { type FamilyTree, readFamilyTree } from "../task/family";
import type { ListedTask } from "../task/listing";
import type { Task } from "../task/task";
import { TaskTracker } from "../task/tracker";
import { once } from "../util/operation";
import { Waivers } from "../verify/results/waivers";
import { REVIEWS_FOLDER } from "../workspace/review-file";
import type { Workspace } from "../workspace/workspace";

/** For what the times of folders do not show: a file edited in place, another workspace's reviews. */
const MAX_AGE_MS = 60_000;
/** Two changes this close together may get the same time. */
const CLOCK_TICK_MS = 20;

export interface Snapshot {
  tracker: TaskTracker;
  reviews: Reviews;
  waivers: Waivers;
  family: () => Promise<FamilyTree<ListedTask>>;
  isOutdated: () => boolean;
}

export class LiveSnapshot {
  private latest?: Promise<Snapshot>;
  private readonly folders: Set<string>;

  constructor(
    private readonly workspace: Workspace,
    folders: string[],
  ) {
    this.folders = new Set(folders);
  }

  /** Costs one `stat` for each folder of reviews/, unless something has changed. */
  async current(): Promise<Snapshot> {
    const snapshot = await (this.latest ?? this.read());
    return snapshot.isOutdated() ? this.after(snapshot) : snapshot;
  }

  /** One that knows the task as it is. */
  async with({ folder, hash }: Task): Promise<Snapshot> {
    this.folders.add(folder);
    const snapshot = await this.current();
    return snapshot.tracker.at(folder)?.hash === hash ? snapshot : this.after(snapshot);
  }

  /** A later one. Callers that find the same one outdated share a reading. */
  async after(old: Snapshot): Promise<Snapshot> {
    const latest = this.latest;
    if ((await latest) !== old || this.latest !== latest) return this.current();
    return this.read();
  }

  private read(): Promise<Snapshot> {
    this.latest = readSnapshot(this.workspace, [...this.folders]);
    this.latest.catch(() => (this.latest = undefined));
    return this.latest;
  }
}

async function readSnapshot(workspace: Workspace, folders: string[]): Promise<Snapshot> {
  const haveReviewsChanged = await watchFolders(workspace.resolve(REVIEWS_FOLDER));
  // The relatives of a task outside the workspace lie beside it.
  const outside = folders.filter((folder) => !isInside(workspace.root, folder));
  const homes = new Set(outside.map((folder) => path.dirname(folder)));
  const neighbours = await Promise.all([...homes].map((home) => findTasks(home)));
  const present = folders.filter((folder) => changeTimeOf(folder) > 0);
  const tracker = await TaskTracker.read(workspace, [...present, ...neighbours.flat()]);
  const reviews = await Reviews.read(workspace, tracker);
  const waivers = await Waivers.read(workspace, tracker);
  const expiresAt = Date.now() + MAX_AGE_MS;
  return {
    tracker,
    reviews,
    waivers,
    family: once(() => readFamilyTree(workspace, tracker)),
    isOutdated: () => Date.now() > expiresAt || haveReviewsChanged(),
  };
}

/** Envwright and git both replace a file rather than rewrite it, which changes its folder's time. */
async function watchFolders(top: string): Promise<() => boolean> {
  const times = new Map<string, number>();
  const folders = [top];
  for (const folder of folders) {
    const time = changeTimeOf(folder);
    times.set(folder, time);
    if (Date.now() - time < CLOCK_TICK_MS) await sleep(CLOCK_TICK_MS);
    for (const entry of (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? [])
      if (entry.isDirectory()) folders.push(path.join(folder, entry.name));
  }
  return () => folders.some((folder) => changeTimeOf(folder) !== times.get(folder));
}

function changeTimeOf(folder: string): number {
  return statSync(folder, { throwIfNoEntry: false })?.ctimeMs ?? 0;
}
