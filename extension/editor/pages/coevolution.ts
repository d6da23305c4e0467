import path from "node:path";
import * as z from "zod";
import type { CoevolutionContract } from "../../../webview/coevolution/contract";
import { describeGain, gainOver, listCoevolutions } from "../../core/use-cases/rig";
import { nameOfProposal } from "../review/proposal-rows";
import { openAt } from "../ui/failures";
import { execute, on, onCommand, onPath, type PageKind, projectOf } from "./kind";

export const coevolutionPage: PageKind<CoevolutionContract, string> = {
  name: "coevolution",
  address: z.string(),
  follows: (root) => ({
    sections: ["proposals"],
    files: [path.join(root, ".envwright/coevolution")],
  }),

  async read(root, app) {
    const project = projectOf(app, root);
    const runs = await listCoevolutions(await project.workspace());
    const ids = new Set(
      runs.flatMap(({ rounds }) => rounds.flatMap((round) => round.proposals ?? [])),
    );
    const proposals = (await project.current("proposals")).proposals.proposals.filter(({ id }) =>
      ids.has(id),
    );
    return {
      title: "Co-evolution",
      view: {
        runs: runs.map((run) => {
          const gain = gainOver(run.rounds);
          return { ...run, gain: gain ? describeGain(gain) : undefined };
        }),
        proposals: proposals.map((each) => ({
          id: each.id,
          name: nameOfProposal(each),
          status: each.status,
        })),
      },
      calls: {
        start: onCommand("coevolve", root),
        openProposal: on(z.string(), (id) => {
          const proposal = proposals.find((each) => each.id === id);
          return proposal && execute("reviewProposal", proposal.folder);
        }),
        openSkill: onPath(root, openAt),
        openTask: onPath(root, (folder) => execute("openTask", folder)),
      },
    };
  },
};
