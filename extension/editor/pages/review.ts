import * as z from "zod";
import type { ReviewContract } from "../../../webview/review/contract";
import { viewProposal } from "../../core/use-cases/validate-proposals";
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
    const view = await viewProposal(workspace, id);
    const { proposal } = view;
    const { folder } = proposal;
    return {
      // The keys that decide find the proposal by the ID in its tab.
      title: `${nameOfProposal(proposal)} · ${proposal.id}`,
      view,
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
