import { describeFailure, EnvwrightError } from "../errors/errors";
import { hasCode } from "../model/faults";
import { rewritingProposer } from "../propose/proposer";
import { BadReply } from "../propose/reply";
import { TOO_LARGE } from "../propose/rewrite/bundle";
import {
  proposeRewrite,
  type RewriteContext,
  type RewriteRequest,
} from "../propose/rewrite/propose";
import type { Rewrite } from "../propose/rewrite/reply";
import type { RewriteJob } from "../propose/rewrite/rewrite";
import type { Proposal } from "../review/proposals/proposal";
import { briefOf } from "./brief";
import { FORGE, type ForgeDetails, forgeDetailsOf } from "./details";
import { judgeForged } from "./validate";

interface ChildRequest extends RewriteRequest {
  details: ForgeDetails;
  reasons?: string[];
  /** The names of children that the parent has had in this batch. */
  siblings?: string[];
}

/** A model may say which projection it took, and that must be the one asked for. */
function refuseOtherAction({ metadata }: Rewrite, action: string): void {
  const [said] =
    /increase|reduce|diversify/.exec(metadata.projection ?? metadata.action ?? "") ?? [];
  if (!said || action.startsWith(said)) return;
  const message = `The reply is for ${said}, not ${action}.`;
  throw new BadReply("ignores-action", message, "Keep to the action.");
}

/** Has the model write one child. It ends in a proposal, ready or failed with its cause. */
export function writeChild(
  context: RewriteContext,
  { reasons = [], siblings = [], ...request }: ChildRequest,
): Promise<Proposal> {
  const { runtime, operation } = context;
  const { action } = request.details;
  const others = `This task has already been rewritten as ${siblings.join(", ")}. Take a clearly different idea.`;
  const job: RewriteJob = {
    ...runtime.workspace.settings.forge,
    brief: [
      `# The action: ${action}`,
      ...briefOf(request.details),
      ...(siblings.length ? [others] : []),
    ],
    stamp: { proposer: FORGE, change: action, author: "model" },
    screen: (rewrite) => refuseOtherAction(rewrite, action),
    judge: (newcomer) => judgeForged(runtime, newcomer, action, operation),
  };
  return proposeRewrite(context, {
    ...request,
    proposer: FORGE,
    change: action,
    reasons: () => reasons,
    async write(rewriter) {
      const objections = await rewriter.rewrite(job).catch((error: unknown) => {
        if (!hasCode(error, TOO_LARGE)) throw error;
        return [{ code: TOO_LARGE, message: describeFailure(error.failure) }];
      });
      return rewriter.best ? undefined : objections;
    },
  });
}

function requireDetails(proposal: Proposal): ForgeDetails {
  const details = forgeDetailsOf(proposal);
  if (details) return details;
  throw new EnvwrightError(
    "invalid-file",
    `Proposal ${proposal.id} does not say which of Forge's actions it is for.`,
    "Restore its proposal.json, or reject it.",
  );
}

export const forgeProposer = rewritingProposer({
  model: ({ settings }) => settings.forge.model,
  policy: (proposal) => requireDetails(proposal).policy,
  judge: ({ runtime, operation }, proposal, newcomer) =>
    judgeForged(runtime, newcomer, requireDetails(proposal).action, operation),
  revise: (context, proposal, request) =>
    writeChild(context, { ...request, details: requireDetails(proposal) }),
});
