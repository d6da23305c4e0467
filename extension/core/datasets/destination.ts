// The folder that tasks are imported into. Nothing is replaced but a task exactly as it was imported.
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError, type Failure } from "../errors/errors";
import { requireTaskName } from "../task/write";
import { fingerprintAt, prepareTask } from "./prepare";
import type { Imported, ImportRecord } from "./record";

/** Folders are absolute. */
export interface Outcomes {
  /** `notes` say what could not be carried over. */
  imported: { folder: string; notes: string[] }[];
  updated: { folder: string; notes: string[] }[];
  unchanged: number;
  /** Left as the user has them. */
  kept: { folder: string; local: "edited" | "deleted"; changedUpstream: boolean }[];
  /** The source no longer has these. They stay. */
  gone: string[];
  /** `source` is the task's place in the source. */
  skipped: { source: string; failure: Failure }[];
}

export interface DestinationOptions {
  out: string;
  /** Lets the source update unedited tasks that another source has brought. */
  replaces?: boolean;
  /** Brings back tasks that were deleted here. */
  restores?: boolean;
}

export type Arrival = Omit<Imported, "version" | "fingerprint">;

export class Destination {
  readonly outcomes: Outcomes = {
    ...{ imported: [], updated: [], unchanged: 0 },
    ...{ kept: [], gone: [], skipped: [] },
  };

  constructor(
    private readonly options: DestinationOptions & {
      /** Whether a task came from the part of the source that is imported now. */
      isOurs: (earlier: Imported) => boolean;
    },
    private readonly record: ImportRecord,
    private readonly scratch: string,
  ) {}

  /** Settles a task that the source says is as it was. Gives false if it has to be unpacked. */
  async settleUnchanged(arrival: Arrival): Promise<boolean> {
    const earlier = this.record.get(arrival.folder);
    if (!arrival.upstream || !earlier || !this.options.isOurs(earlier)) return false;
    if (earlier.upstream !== arrival.upstream) return false;
    const folder = path.join(this.options.out, arrival.folder);
    const local = await fingerprintAt(folder);
    if (!local && this.options.restores) return false;
    if (local === earlier.fingerprint) this.outcomes.unchanged++;
    else this.keep(folder, local, false);
    this.remember(arrival, earlier.fingerprint);
    return true;
  }

  async take(arrival: Arrival, unpacked: string): Promise<void> {
    const folder = path.join(this.options.out, arrival.folder);
    await requireTaskName(folder);
    const spare = path.join(this.scratch, "task");
    await rm(spare, { recursive: true, force: true });
    const { draft, fingerprint, notes } = await prepareTask(unpacked, this.scratch, spare);
    const earlier = this.record.get(arrival.folder);
    const isOurs = earlier && (this.options.isOurs(earlier) || this.options.replaces);
    const local = await fingerprintAt(folder);
    if (local === fingerprint) {
      this.outcomes.unchanged++;
      // Another source that has the same task does not take it over.
      if (earlier && !isOurs) return;
    } else if (!local && (!isOurs || this.options.restores)) {
      mkdirSync(path.dirname(folder), { recursive: true });
      renameSync(draft, folder);
      this.outcomes.imported.push({ folder, notes });
    } else if (!isOurs) throw taken(folder, earlier);
    else if (local === earlier.fingerprint) {
      await this.replace(folder, draft);
      this.outcomes.updated.push({ folder, notes });
    } else {
      const changedUpstream = fingerprint !== earlier.fingerprint;
      this.keep(folder, local, changedUpstream);
      // The record goes on naming the revision that the edit was made to.
      if (changedUpstream) return;
    }
    this.remember(arrival, fingerprint);
  }

  noteGone(name: string): void {
    const folder = path.join(this.options.out, name);
    if (existsSync(folder)) this.outcomes.gone.push(folder);
    else this.record.delete(name);
  }

  private keep(folder: string, local: string | undefined, changedUpstream: boolean): void {
    this.outcomes.kept.push({ folder, local: local ? "edited" : "deleted", changedUpstream });
  }

  private remember(arrival: Arrival, fingerprint: string): void {
    this.record.set(arrival.folder, { version: 1, ...arrival, fingerprint });
  }

  private async replace(folder: string, draft: string): Promise<void> {
    const old = path.join(this.scratch, "replaced");
    renameSync(folder, old);
    try {
      renameSync(draft, folder);
    } catch (error) {
      renameSync(old, folder);
      throw error;
    }
    await rm(old, { recursive: true, force: true });
  }
}

function taken(folder: string, earlier: Imported | undefined): EnvwrightError {
  if (!earlier) {
    const remedy = "Import into another folder, or move that one away. Nothing was overwritten.";
    return new EnvwrightError("already-exists", `${folder} already exists.`, remedy);
  }
  return new EnvwrightError(
    "already-exists",
    `${folder} came from another source, ${earlier.source}${earlier.subfolder ? ` (${earlier.subfolder})` : ""}.`,
    "Import into another folder. If this source is a newer version of that one, have it replace the tasks that nobody has edited.",
    { action: { kind: "set-option", option: "replace" } },
  );
}
