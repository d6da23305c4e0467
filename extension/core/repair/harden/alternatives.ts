// What only another user or another container closes. Each is offered if the oracle passes with it.
import path from "node:path";
import { copyTree } from "../../files/tree";
import { withScratch } from "../../propose/rewrite/rewrite";
import { readLintInput } from "../../task/lint/lint";
import { hasOracle, loadTask } from "../../task/task";
import { Experiments } from "../../verify/experiment/experiments";
import { verifySettings } from "../../verify/results/cache";
import { allFindings } from "../claims";
import type { Alternative, FixerInput } from "../fixer";
import { writeTexts } from "../image-recipe";
import { throwIfFatal } from "../proof/proof";
import { withNonRootAgent, withSeparateVerifier } from "./isolate";

const SHARED_CONTAINER = "shared-container";

const WAYS = [
  {
    name: "non-root",
    summary: "Run the agent as a user who owns only the task's folders.",
    closes: { rules: [SHARED_CONTAINER] },
    textsFor: withNonRootAgent,
  },
  {
    name: "separate-verifier",
    summary: "Run the tests in a fresh container, which gets only the task's folders.",
    closes: { rules: [SHARED_CONTAINER, "tamper-process"] },
    textsFor: withSeparateVerifier,
  },
];

export async function alternativesFor(input: FixerInput): Promise<Alternative[]> {
  const { copy, task, verification, runtime, operation } = input;
  const isShared = allFindings(verification).some(({ rule }) => rule === SHARED_CONTAINER);
  if (!isShared || !hasOracle(await loadTask(copy))) return [];
  const { blueprint } = await runtime.prepare(task, operation);
  const offered: Alternative[] = [];
  for (const { textsFor, ...change } of WAYS) {
    const apply = async (folder: string): Promise<void> =>
      writeTexts(folder, await textsFor(await readLintInput(folder), blueprint));
    if (await oraclePasses(input, apply)) offered.push({ ...change, apply });
  }
  return offered;
}

function oraclePasses(
  { copy, task, workspace, runtime, operation }: FixerInput,
  apply: Alternative["apply"],
): Promise<boolean> {
  return withScratch(async (scratch) => {
    const folder = path.join(scratch, task.name);
    await copyTree(copy, folder);
    await apply(folder);
    const settings = await verifySettings(workspace);
    const experiments = new Experiments(
      runtime,
      await loadTask(folder),
      settings,
      false,
      operation,
    );
    const { grade } = await experiments.oracle().finally(() => experiments.close());
    return (grade.reward ?? 0) >= 1;
  }).catch((error: unknown) => {
    // An image that does not build with the change is only a reason not to offer it.
    throwIfFatal(error, operation);
    return false;
  });
}
