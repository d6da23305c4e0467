import { EnvwrightError } from "../errors/errors";
import { measureChild } from "../propose/measure/probe";
import { parentOf } from "../propose/rewrite/propose";
import { openWriter } from "../propose/writer";
import type { Proposal } from "../review/proposals/proposal";
import type { Proposer } from "../review/proposals/validate";
import { loadTask } from "../task/task";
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

export const forgeProposer: Proposer = {
  async validate(context, proposal, operation) {
    const { action, policy } = requireDetails(proposal);
    const { runtime } = context;
    const { task: parent } = await parentOf(runtime.workspace, proposal);
    const child = await loadTask(proposal.folder);
    const judgement = await judgeForged(
      runtime,
      { parent, child, action, proposal: proposal.id },
      operation,
    );
    if (judgement.blockers.length) return judgement;
    return { ...judgement, ...(await measureChild(context, proposal, policy, operation)) };
  },

  async revise(context, proposal, comment, operation) {
    const { runtime } = context;
    const writer = await openWriter(context, runtime.workspace.settings.forge.model);
    await runtime.provider.describe();
    const request = {
      parent: await parentOf(runtime.workspace, proposal),
      details: requireDetails(proposal),
      reasons: [`A revision of ${proposal.id}, which was asked for with: ${comment}`],
      revision: { proposal: proposal.id, start: await loadTask(proposal.folder), comment },
    };
    return writeChild(runtime, writer, request, operation);
  },
};
