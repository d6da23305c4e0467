import type { Judgement, Proposal } from "../review/proposals/proposal";
import type { Proposer, ProposerContext } from "../review/proposals/validate";
import { loadTask } from "../task/task";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import type { Newcomer } from "./judge/novelty";
import { measureChild } from "./measure/probe";
import { parentOf, type RewriteContext, type RewriteRequest } from "./rewrite/propose";
import { openWriter } from "./writer";

/** What differs between the proposers whose proposals are rewritten tasks. */
export interface Rewriting {
  /** The model in the settings, which writes where the user names none. */
  model: (workspace: Workspace) => string | undefined;
  /** Whose rates a proposal shows, where the user names no policy. */
  policy?: (proposal: Proposal) => string | undefined;
  judge: (
    context: ProposerContext & { operation: Operation },
    proposal: Proposal,
    newcomer: Newcomer,
  ) => Promise<Judgement>;
  revise: (
    context: RewriteContext,
    proposal: Proposal,
    request: RewriteRequest,
  ) => Promise<Proposal>;
}

export function rewritingProposer({ model, policy, judge, revise }: Rewriting): Proposer {
  return {
    async validate(context, proposal, operation) {
      const { task: parent } = await parentOf(context.runtime.workspace, proposal);
      const newcomer = { parent, child: await loadTask(proposal.folder), proposal: proposal.id };
      const judgement = await judge({ ...context, operation }, proposal, newcomer);
      if (judgement.blockers.length) return judgement;
      return {
        ...judgement,
        ...(await measureChild(context, proposal, policy?.(proposal), operation)),
      };
    },

    async revise(context, proposal, comment, operation) {
      const { runtime } = context;
      const writer = await openWriter(context, model(runtime.workspace));
      await runtime.provider.describe();
      return revise({ runtime, writer, operation }, proposal, {
        parent: await parentOf(runtime.workspace, proposal),
        revision: { proposal: proposal.id, start: await loadTask(proposal.folder), comment },
      });
    },
  };
}
