import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { bundledFile } from "../../files/bundle";
import { bestByScore, type Problem, type Selection } from "./problem";
import type { SolveOptions } from "./select";

export type Solve = (problem: Problem, options: SolveOptions) => Promise<Selection>;

/** Lends `work` a solver in a worker, for one problem at a time. Cancelling ends it at once. */
export async function withSolver<T>(
  signal: AbortSignal,
  work: (solve: Solve) => Promise<T>,
): Promise<T> {
  let worker: Worker | undefined;
  try {
    return await work(async (problem, options) => {
      signal.throwIfAborted();
      if (!problem.targets.length && problem.tokenBudget === undefined && !options.solver) {
        return { status: "optimal", picks: bestByScore(problem) };
      }
      worker ??= new Worker(bundledFile("solver.worker.js"));
      worker.postMessage({ problem, options });
      const [selection] = (await once(worker, "message", { signal })) as [Selection];
      return selection;
    });
  } finally {
    await worker?.terminate();
  }
}
