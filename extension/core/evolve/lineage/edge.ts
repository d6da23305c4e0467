import { PLAN_FILE } from "../../propose/rewrite/bundle";
import { compareFolders, unifiedDiff } from "../../review/proposals/changes";
import { loadTask } from "../../task/task";
import { difficultyOf } from "../difficulty";
import { mutationOf } from "../mutation";
import { readPlan } from "../plan";
import { diffSequences } from "../sequence";
import type { Edge } from "./lineage";

/** Takes two nodes of a lineage; or a proposal's `baseFolder` and `folder`. */
export async function readEdge(
  parent: { folder: string },
  child: { folder: string },
): Promise<Edge> {
  const { original = [], edited = [], plan = [] } = (await readPlan(child.folder)) ?? {};
  const [before, after] = [difficultyOf(original), difficultyOf(edited)];
  const changes = (await compareFolders(parent.folder, child.folder)).filter(
    ({ path }) => path !== PLAN_FILE,
  );
  return {
    sequence: diffSequences(original, edited),
    plan,
    estimatedDifficulty: before && after ? { before, after } : undefined,
    mutation: await mutationOf(await loadTask(parent.folder), await loadTask(child.folder)),
    files: changes.map(({ path, kind }) => ({ path, kind })),
    diff: await unifiedDiff(changes),
  };
}
