import * as z from "zod";
import type { ReviewContract } from "../../../webview/review/contract";
import { readEdge } from "../../core/evolve/lineage/edge";
import { EVOLVE } from "../../core/evolve/sequence";
import { forgeDetailsOf } from "../../core/forge/details";
import { PROPOSERS } from "../../core/proposers";
import { compareFolders } from "../../core/review/proposals/changes";
import { readProposal } from "../../core/review/proposals/store";
import { RIGGER } from "../../core/rigger/propose";
import { viewRig } from "../../core/rigger/report/view";
import { nameOfProposal } from "../review/proposal-rows";
import { openAt } from "../ui/failures";
import { execute, on, onCommand, type PageKind, projectOf, within } from "./kind";

const addressSchema = z.object({ root: z.string(), id: z.string() });
const decisionSchema = z.enum(["accept", "reject", "revise", "validate", "undo"]);
const placeSchema = z.object({ file: z.string(), line: z.number().optional() });
const trialSchema = z.object({ trial: z.string(), step: z.int().optional() });

export const reviewPage: PageKind<ReviewContract, z.infer<typeof addressSchema>> = {
  name: "review",
  address: addressSchema,
  follows: () => ({ sections: ["proposals"] }),

  async read({ root, id }, app) {
    const workspace = await projectOf(app, root).workspace();
    const proposal = await readProposal(workspace, id);
    const { folder, baseFolder, proposer } = proposal;
    const rig = proposer === RIGGER ? viewRig(proposal) : undefined;
    // A child that cannot be read has its checks to say so.
    const edge =
      proposer === EVOLVE
        ? await readEdge({ folder: baseFolder }, proposal).catch(() => undefined)
        : undefined;
    const changes = await compareFolders(baseFolder, folder);
    const ownBand = rig?.target.kind === "rate" ? rig.target.band : undefined;
    return {
      // The keys that decide find the proposal by the ID in its tab.
      title: `${nameOfProposal(proposal)} · ${proposal.id}`,
      view: {
        proposal: { ...proposal, details: undefined },
        band: rig ? ownBand : workspace.settings.band,
        files: changes.map(({ path, kind }) => ({ path, kind })),
        canRevise: !!PROPOSERS.get(proposer)?.revise,
        rig,
        forge: forgeDetailsOf(proposal),
        evolution: edge,
      },
      calls: {
        decide: on(decisionSchema, (decision) => execute(`${decision}Proposal`, folder)),
        next: onCommand("nextProposal", folder),
        openDiff: onCommand("openProposalDiff", folder),
        openFile: on(placeSchema, ({ file, line }) => {
          const place = within(folder, file);
          return place && (line ? openAt(place, line) : execute("openProposalDiff", folder, file));
        }),
        openParent: onCommand(
          proposal.parentFolder === workspace.resolve(proposal.parent.path)
            ? "openTask"
            : "reviewProposal",
          proposal.parentFolder,
        ),
        openTrial: on(trialSchema, ({ trial, step }) => {
          const place = within(root, trial);
          return place && execute("openTrajectory", place, step);
        }),
      },
    };
  },
};
