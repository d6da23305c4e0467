import path from "node:path";
import pLimit from "p-limit";
import { readMeasured } from "../../propose/measure/rates";
import { listProposals } from "../../review/proposals/store";
import type { Job } from "../../runs/jobs/jobs";
import type { RatedTask } from "../../runs/rates/rates";
import { hashesOfFault, hashTask } from "../../task/hash";
import { TaskTracker } from "../../task/tracker";
import type { Workspace } from "../../workspace/workspace";
import { PAPER_SHIFTS, predict } from "../actions";
import { forgeDetailsOf } from "../details";
import type { Pair } from "./refit";

/** Every sound child that the policy has run, beside its parent as it was when the child was made. */
export async function readPairs(
  workspace: Workspace,
  policy: string,
  jobs?: Job[],
  knownTracker?: TaskTracker,
): Promise<Pair[]> {
  const forged = (await listProposals(workspace)).proposals.flatMap((proposal) => {
    const [details, { validation }] = [forgeDetailsOf(proposal), proposal];
    // A broken child's rate measures its fault, not the action.
    return details && validation && !validation.blockers.length
      ? { proposal, details, validation }
      : [];
  });
  if (!forged.length) return [];
  const tracker = knownTracker ?? (await TaskTracker.read(workspace));
  const rated = (place: string, name: string, hash: string): RatedTask => {
    const folder = tracker.trace({ path: workspace.relative(place), hash })?.folder;
    return { folder: folder ?? workspace.resolve(place), name: path.basename(name), hash };
  };
  const tasks = await pLimit(8).map(forged, async ({ proposal, details, validation }) => {
    const { parent, folder, target } = proposal;
    // Rates go by the content hash, which a validation does not keep.
    const now = await hashTask(folder).catch(hashesOfFault);
    const hash = now.filesHash === validation.filesHash ? now.hash : validation.filesHash;
    const child = rated(proposal.path ?? folder, target, hash);
    return { proposal, details, child, parent: rated(parent.path, parent.path, parent.hash) };
  });
  const read = (side: "parent" | "child"): ReturnType<typeof readMeasured> =>
    readMeasured(
      workspace,
      tasks.map((each) => each[side]),
      policy,
      jobs,
      tracker,
    );
  const [ofParent, ofChild] = [await read("parent"), await read("child")];
  return tasks.flatMap(({ proposal, details: { action, ...planned }, parent, child }): Pair[] => {
    const [before, after] = [ofParent(parent), ofChild(child)];
    if (!before || !after) return [];
    const expected = planned.policy === policy ? planned.predicted : undefined;
    const predicted = expected ?? predict(before.rate, PAPER_SHIFTS[action]);
    const names = {
      parent: workspace.relative(parent.folder),
      child: proposal.path ? workspace.relative(child.folder) : proposal.target,
    };
    return [{ proposal: proposal.id, ...names, action, predicted, before, after }];
  });
}
