import path from "node:path";
import * as z from "zod";
import { describeGain, gainOver, listCoevolutions } from "../../core/use-cases/rig";
import { nameOfProposal } from "../review/proposal-rows";
import { execute } from "../ui/commands";
import { openAt } from "../ui/failures";
import { definePage, onCommand, onPath, onProposal } from "./kind";

export const coevolutionPage = definePage({
  name: "coevolution",
  address: z.string(),
  follows: (root) => ({
    sections: ["proposals"],
    files: [path.join(root, ".envwright/coevolution")],
  }),

  async read(root, app) {
    const project = app.projects.of(root);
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
        /** Newest first. `gain` is a sentence, once two rounds are measured. */
        runs: runs.map((run) => {
          const gain = gainOver(run.rounds);
          return { ...run, gain: gain ? describeGain(gain) : undefined };
        }),
        /** Those that the rounds name, and that are still there. */
        proposals: proposals.map((each) => ({
          id: each.id,
          name: nameOfProposal(each),
          status: each.status,
        })),
      },
      calls: {
        start: onCommand("coevolve", root),
        openProposal: onProposal(proposals),
        openSkill: onPath(root, openAt),
        openTask: onPath(root, (folder) => execute("openTask", folder)),
      },
    };
  },
});
