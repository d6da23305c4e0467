import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { ListedHarness } from "../../core/harness/list";
import type { Decision } from "../../core/review/decisions";
import { listProposals, type ProposalList } from "../../core/review/proposals/store";
import {
  type Duplicate,
  findDuplicates,
  type Fingerprints,
  readBundles,
} from "../../core/review/triage";
import { type Job, listJobs, readJob } from "../../core/runs/jobs/jobs";
import { type Rate, readRates } from "../../core/runs/rates/rates";
import type { Verification } from "../../core/verify/results/verdict";
import {
  compareText,
  exists,
  type Failure,
  groupBy,
  isInside,
  once,
  toFailure,
} from "../../core/use-cases/common";
import { HashMemo } from "../../core/task/hash-memo";
import { REVIEWS_FOLDER } from "../../core/workspace/review-file";
import type { Band } from "../../core/workspace/settings";
import type { Workspace } from "../../core/workspace/workspace";
import { type ChangeKind, kindsOf } from "./changes";
import { Refresher } from "./refresher";
import { TaskIndex } from "./task-index";

export type Section =
  "tasks" | "verdicts" | "jobs" | "rates" | "proposals" | "harnesses" | "duplicates";

/** From a reading that found nothing new. A view that refreshes for nothing can lose a click. */
const UNCHANGED = "unchanged";
const TASKS_AT_ONCE = 16;

/** What a project's files say, kept current, so that views can draw without waiting. */
export class Catalog {
  readonly tasks: TaskIndex;
  /** These are by the task's folder. Logs are left out, as thousands would fill the memory. */
  readonly verifications = new Map<string, Verification>();
  readonly decisions = new Map<string, Decision>();
  duplicates = new Map<string, Duplicate[]>();
  readonly verifying = new Set<string>();
  rates = new Map<string, Rate[]>();
  /** Newest first. */
  jobs: Job[] = [];
  proposals: ProposalList = { proposals: [], damaged: [] };
  harnesses: ListedHarness[] = [];
  band: Band = [0, 1];
  /** Why a section is out of date, such as a broken envwright.toml. */
  private readonly faults = new Map<Section, Failure>();
  /** Why a task's waivers or decision cannot be read. */
  private readonly damaged = new Map<string, Failure>();

  private readonly hashes = new Map<string, { reading: Promise<string>; hash?: string }>();
  private readonly memo = once(() => HashMemo.open(this.root));
  private readonly prints: Fingerprints = new Map();
  private wantsTwins = true;
  private readonly inTurn = pLimit(TASKS_AT_ONCE);
  private readonly readers: Record<Section, Refresher>;

  constructor(
    private readonly root: string,
    private readonly workspace: () => Promise<Workspace>,
    private readonly announce: (section: Section) => void,
  ) {
    this.tasks = new TaskIndex(root);
    const reader = (section: Section, read: (items: string[]) => Promise<unknown>): Refresher =>
      new Refresher(
        async (items) => {
          const isSame = (await read(items)) === UNCHANGED;
          if (this.faults.delete(section) || !isSame) announce(section);
          if (this.hashes.size) await (await this.memo()).save();
        },
        (error) => {
          this.faults.set(section, toFailure(error));
          announce(section);
        },
      );
    this.readers = {
      tasks: reader("tasks", (paths) => this.readTasks(paths)),
      verdicts: reader("verdicts", (folders) => this.readVerdicts(folders)),
      jobs: reader("jobs", (paths) => this.readJobs(paths)),
      rates: reader("rates", () => this.readRates()),
      proposals: reader("proposals", async () => {
        this.proposals = await listProposals(await workspace());
      }),
      duplicates: reader("duplicates", async () => {
        this.duplicates = await findDuplicates(await workspace(), this.folders, this.prints);
      }),
      harnesses: reader("harnesses", async () => {
        const { listHarnesses } = await import("../../core/harness/list");
        const earlier = this.harnesses;
        this.harnesses = await listHarnesses(await workspace(), this.folders);
        return isDeepStrictEqual(earlier, this.harnesses) && UNCHANGED;
      }),
    };
  }

  get failures(): Failure[] {
    return [...this.faults.values(), ...this.damaged.values()];
  }

  readAll(): void {
    this.readers.tasks.request([this.root]);
    this.readers.jobs.request([this.root]);
  }

  /** Reads again what changes of these paths may have altered. */
  follow(paths: readonly string[]): void {
    const of = (kind: ChangeKind): string[] =>
      paths.filter((file) => kindsOf(this.root, file).includes(kind));
    if (of("settings").length) {
      this.readAll();
      return;
    }
    if (of("files").length) this.readers.tasks.request(of("files"));
    if (of("jobs").length) this.readers.jobs.request(of("jobs"));
    if (of("proposals").length) this.readers.proposals.request();
    const judged = of("reviews").length ? this.folders : this.verifiedIn(of("verifications"));
    if (judged.length) this.readers.verdicts.request(judged);
  }

  async settled(...sections: Section[]): Promise<void> {
    // A reading of the tasks asks for most of the others.
    for (const section of ["tasks" as const, ...sections]) await this.readers[section].settled();
  }

  /** Shows a run of the checks as it starts and ends, without waiting for the disk. */
  setVerifying(folder: string, isRunning: boolean): void {
    if (isRunning) this.verifying.add(folder);
    else if (this.verifying.delete(folder)) this.readers.verdicts.request([folder]);
    this.announce("verdicts");
  }

  private get folders(): string[] {
    return this.tasks.all.map(({ folder }) => folder);
  }

  /** Results are stored under the hash of a task's content. */
  private verifiedIn(paths: string[]): string[] {
    const names = paths.map((file) => path.basename(file));
    if (names.some((name) => !name.endsWith(".json"))) return this.folders;
    const hashes = new Set(names.map((name) => path.basename(name, ".json")));
    return this.folders.filter((folder) => {
      const hash = this.hashes.get(folder)?.hash;
      return hashes.size > 0 && (hash === undefined || hashes.has(hash));
    });
  }

  private async hashOf(folder: string): Promise<string> {
    // The entry is made at once, so that an edit during the reading removes it.
    const entry = this.hashes.get(folder) ?? {
      reading: this.memo()
        .then((memo) => memo.hashOf(folder))
        .then(({ hash }) => hash),
    };
    this.hashes.set(folder, entry);
    // A folder that has just vanished matches no result.
    return (entry.hash = await entry.reading.catch(() => ""));
  }

  private async readTasks(paths: string[]): Promise<typeof UNCHANGED | undefined> {
    const touched = await this.tasks.update(paths);
    for (const folder of touched) this.hashes.delete(folder);
    for (const folder of touched) this.prints.delete(folder);
    this.wantsTwins ||= touched.length > 0;
    const isNew = touched.length > 0 || paths.includes(this.root);
    if (isNew) {
      this.readers.verdicts.request(touched);
      this.readers.proposals.request();
    }
    // An edit to a harness makes its rates stale too.
    if (isNew || this.jobs.length) this.readers.rates.request();
    if (paths.some((file) => file === this.root || !this.tasks.holding(file)))
      this.readers.harnesses.request();
    return isNew ? undefined : UNCHANGED;
  }

  private async readVerdicts(folders: string[]): Promise<void> {
    const workspace = await this.workspace();
    const hasResults = await exists(workspace.stateFolder("verifications"));
    const hasReviews = await exists(workspace.resolve(REVIEWS_FOLDER));
    const present = folders.filter((folder) => this.tasks.holding(folder)?.folder === folder);
    const bundles = await readBundles(workspace, hasResults || hasReviews ? present : []);
    const byFolder = new Map(bundles.map((bundle) => [bundle.folder, bundle]));
    folders.forEach((folder) => {
      const bundle = byFolder.get(folder);
      setOrDelete(
        this.verifications,
        folder,
        bundle?.verification && withoutLogs(bundle.verification),
      );
      setOrDelete(this.decisions, folder, bundle?.decision);
      setOrDelete(this.damaged, folder, bundle?.failure);
    });
    // Comparing reads every task, which is worth it only once there are verdicts to review.
    if (this.wantsTwins && this.verifications.size) {
      this.wantsTwins = false;
      this.readers.duplicates.request();
    }
  }

  private async readJobs(paths: string[]): Promise<void> {
    // The tasks show first, and are drawn while the jobs are read.
    await this.readers.tasks.settled();
    const workspace = await this.workspace();
    const home = workspace.stateFolder("jobs");
    if (paths.some((file) => isInside(file, home))) this.jobs = await listJobs(workspace);
    else {
      const names = new Set(
        paths.map((file) => path.relative(home, file).split(path.sep)[0] ?? ""),
      );
      const fresh = await Promise.all(
        // What is no job has been deleted, or has only begun to be written.
        [...names].map((name) => readJob(path.join(home, name)).catch(() => [])),
      );
      this.jobs = [...this.jobs.filter(({ name }) => !names.has(name)), ...fresh.flat()].sort(
        (a, b) => compareText(b.startedAt, a.startedAt),
      );
    }
    this.readers.rates.request();
  }

  private async readRates(): Promise<void> {
    const workspace = await this.workspace();
    const { jobs } = this;
    this.band = workspace.settings.band;
    const ran = new Set<string>();
    for (const { trials } of jobs) for (const { task } of trials) ran.add(task.name);
    const candidates = this.tasks.all.filter(
      ({ name, folder }) => ran.has(name) || this.hashes.has(folder),
    );
    const tasks = await this.inTurn.map(ran.size ? candidates : [], async ({ name, folder }) => ({
      name,
      folder,
      hash: await this.hashOf(folder),
    }));
    const rates = await readRates(workspace, tasks, jobs);
    this.rates = groupBy(rates, ({ task }) => workspace.resolve(task.path));
  }
}

function withoutLogs(verification: Verification): Verification {
  const checks = verification.checks.map((check) => ({ ...check, logs: [], tests: [] }));
  return { ...verification, checks };
}

function setOrDelete<T>(map: Map<string, T>, key: string, value: T | undefined): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}
