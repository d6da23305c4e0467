import { parentPort } from "node:worker_threads";
import type { Problem } from "./problem";
import { select, type SolveOptions } from "./select";

parentPort?.on("message", ({ problem, options }: { problem: Problem; options: SolveOptions }) => {
  // A rejection ends the worker, and reaches its owner as an "error" event.
  void select(problem, options).then((selection) => parentPort?.postMessage(selection));
});
