// The first reading of thousands of tasks takes minutes, so the page is told how far it is.
import * as z from "zod";
import { type Batch, batchInCatalog } from "../../core/use-cases/batch";
import { type Operation, silentOperation } from "../../core/use-cases/common";
import type { Project } from "../projects/project";

const FIRST_WAIT_MS = 1500;

export const addressSchema = z.object({
  root: z.string(),
  folder: z.string(),
  /** The folder of the delivery that it is compared with. */
  earlier: z.string().optional(),
});

/** Of the tasks that are to be linted. Both are 0 until the tasks have been found. */
type Progress = { done: number; total: number };

/** By the batch's address. */
const underWay = new Map<string, Progress>();
/** The reading after a long one is awaited, or tasks that are slow every time would never show. */
const wasLong = new Set<string>();
const readBefore = new WeakSet<Project>();

/**
 * A long reading goes on by itself, and this gives its progress in place of the batch. The core keeps
 * what it has linted, so the reading after it is quick.
 */
export function readOrReport(
  project: Project,
  address: z.infer<typeof addressSchema>,
): Promise<{ batch?: Batch; reading?: Progress }> {
  const key = JSON.stringify(address);
  if (underWay.has(key)) return Promise.resolve({ reading: underWay.get(key) });
  const mayTell = !wasLong.delete(key);
  return new Promise((resolve, reject) => {
    const tell = (reading: Progress): void => {
      clearTimeout(timer);
      underWay.set(key, reading);
      resolve({ reading });
    };
    // Later on, a slow reading must not take away a batch that the page shows.
    const timer = readBefore.has(project)
      ? undefined
      : setTimeout(() => tell({ done: 0, total: 0 }), FIRST_WAIT_MS);
    const report: Operation["report"] = (event) => {
      if (event.type === "progress" && mayTell) tell({ done: event.done, total: event.total });
    };
    Promise.all([project.workspace(), project.current("verdicts")])
      .then((read) => batchInCatalog(...read, address, { ...silentOperation(), report }))
      .finally(() => {
        clearTimeout(timer);
        if (underWay.delete(key)) wasLong.add(key);
        readBefore.add(project);
      })
      .then((batch) => resolve({ batch }), reject);
  });
}
