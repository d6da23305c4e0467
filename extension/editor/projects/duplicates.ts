import pLimit from "p-limit";
import type { Fingerprint } from "../../core/review/similarity";

const TASKS_AT_ONCE = 4;

export interface Twin {
  folder: string;
  similarity: number;
}

/** Finds near duplicates, reading only the tasks that have changed since it last looked. */
export class DuplicateFinder {
  private readonly prints = new Map<string, Promise<Fingerprint | undefined>>();

  forget(folders: string[]): void {
    for (const folder of folders) this.prints.delete(folder);
  }

  async find(folders: string[]): Promise<Map<string, Twin[]>> {
    const { fingerprintOf, nearDuplicates } = await import("../../core/review/similarity");
    const { loadTask } = await import("../../core/task/task");
    const printed = await pLimit(TASKS_AT_ONCE).map(folders, async (folder) => {
      // A task that cannot be read is like no other.
      const reading =
        this.prints.get(folder) ??
        loadTask(folder)
          .then(fingerprintOf)
          .catch(() => undefined);
      this.prints.set(folder, reading);
      const fingerprint = await reading;
      return fingerprint ? [{ folder, fingerprint }] : [];
    });
    return new Map(
      [...nearDuplicates(printed.flat())].map(([{ folder }, near]) => [
        folder,
        near.map(({ other, similarity }) => ({ folder: other.folder, similarity })),
      ]),
    );
  }
}
