import { EnvwrightError } from "../errors/errors";
import { rewritingProposer } from "../propose/proposer";
import type { Proposal } from "../review/proposals/proposal";
import { type ForgeDetails, forgeDetailsOf } from "./details";
import { judgeForged } from "./validate";
import { writeChild } from "./write";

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
