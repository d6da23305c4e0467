import path from "node:path";
import * as z from "zod";
import { STATE_FOLDER } from "../../core/use-cases/common";
import { viewProposal } from "../../core/use-cases/validate-proposals";
import { foldersOf } from "../review/pick";
import { nameOfProposal } from "../review/proposal-rows";
import { execute, executeOnAll } from "../ui/commands";
import { onTypingIn, unsavedTexts } from "../ui/documents";
import { openAt } from "../ui/failures";
import { definePage, on, onCommand, onPath, onTrial, within } from "./kind";

const decisionSchema = z.enum(["accept", "reject", "revise", "validate", "undo"]);
const placeSchema = z.object({ file: z.string(), line: z.number().optional() });

export const reviewPage = definePage({
  name: "review",
  address: z.object({ root: z.string(), id: z.string() }),
  follows: ({ root, id }) => ({
    sections: ["proposals"],
    events: [onTypingIn(path.join(root, STATE_FOLDER, "proposals", id))],
  }),

  async read({ root, id }, app) {
    const project = app.projects.of(root);
    const workspace = await project.workspace();
    const view = await viewProposal(workspace, id, unsavedTexts());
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
        openTask: onPath(root, (task) => execute("openTask", task)),
        /** Repairs its tasks anew, with a change that it offers. */
        takeOffer: on(z.string(), (offer) =>
          executeOnAll("repair", foldersOf({ project, proposal }), { offer }),
        ),
        openTrial: onTrial(root),
      },
    };
  },
});
