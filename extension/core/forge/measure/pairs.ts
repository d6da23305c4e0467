import path from "node:path";
import { readMeasured } from "../../propose/measure/rates";
import { listProposals } from "../../review/proposals/store";
import type { Job } from "../../runs/jobs/jobs";
import type { RatedTask } from "../../runs/rates/rates";
import type { TaskTracker } from "../../task/tracker";
import type { Workspace } from "../../workspace/workspace";
import { PAPER_SHIFTS, predict } from "../actions";
import { logit, netEffect, PAPER_EFFECTS, sigmoid, smoothed } from "../components/components";
import { forgeDetailsOf } from "../details";
import type { Pair } from "./refit";

/** Every sound child that the policy has run, beside its parent as it was when the child was made. */
export async function readPairs(
  workspace: Workspace,
  policy: string,
  jobs?: Job[],
  tracker?: TaskTracker,
): Promise<Pair[]> {
  const rated = (place: string, name: string, hash: string): RatedTask => ({
    folder: workspace.resolve(place),
    name: path.basename(name),
    hash,
  });
  const forged = (await listProposals(workspace)).proposals.flatMap((proposal) => {
    const { parent, target, validation } = proposal;
    const details = forgeDetailsOf(proposal);
    // A broken child's rate measures its fault, not the action.
    if (!details || !validation || validation.blockers.length) return [];
    // The first release kept only the hash of all files, and bound rates to that.
    const { filesHash, hash = filesHash } = validation;
    const child = rated(proposal.path ?? proposal.folder, target, hash);
    return [{ proposal, details, child, parent: rated(parent.path, parent.path, parent.hash) }];
  });
  if (!forged.length) return [];
  const read = (tasks: RatedTask[]): ReturnType<typeof readMeasured> =>
    readMeasured(workspace, tasks, policy, jobs, tracker);
  const ofParent = await read(forged.map(({ parent }) => parent));
  const ofChild = await read(forged.map(({ child }) => child));
  return forged.flatMap(
    ({ proposal, details: { action, components, ...planned }, parent, child }): Pair[] => {
      const [before, after] = [ofParent(parent), ofChild(child)];
      if (!before || !after) return [];
      const expected = planned.policy === policy ? planned.predicted : undefined;
      const predicted =
        expected ??
        (components
          ? sigmoid(logit(smoothed(before)) - netEffect(components, PAPER_EFFECTS))
          : predict(before.rate, PAPER_SHIFTS[action]));
      const names = { proposal: proposal.id, parent: proposal.parent.path, child: proposal.target };
      return [{ ...names, action, components, predicted, before, after }];
    },
  );
}
