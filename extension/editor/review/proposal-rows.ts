import path from "node:path";
import * as vscode from "vscode";
import type { Measured, Proposal, ProposalStatus } from "../../core/review/proposals/proposal";
import { targetOf, withSuspects } from "../../core/use-cases/common";
import { joinFacts } from "../ui/tree";
import type { Icon, Row } from "../ui/row";

const ICONS: Record<ProposalStatus, Icon> = {
  draft: ["git-pull-request-draft"],
  ready: ["git-pull-request", "good"],
  failed: ["git-pull-request-closed", "bad"],
  stale: ["history", "warn"],
  accepted: ["git-merge", "good"],
  rejected: ["circle-slash", "muted"],
};

/** What accepting it would create or replace. */
export function nameOfProposal(proposal: Proposal): string {
  return path.basename(targetOf(proposal));
}

function wins({ rate, trials }: Measured): string {
  return `${Number((rate * trials).toFixed(1))}/${trials}`;
}

export function proposalRow(proposal: Proposal): Row {
  const { id, title, status, summary, labels, validation, decision, proposer } = proposal;
  const uri = vscode.Uri.file(proposal.folder);
  const { before, after, cautions = [] } = (status === "stale" ? undefined : validation) ?? {};
  const hasCaution = status === "ready" && cautions.length > 0;
  const rates =
    after &&
    withSuspects(
      [before && `${wins(before)} →`, wins(after), after.label].filter(Boolean).join(" "),
      after,
    );
  return {
    key: id,
    label: nameOfProposal(proposal),
    description: joinFacts(hasCaution ? "ready, with a caution" : status, rates, title),
    tooltip: [title, `${status}: ${summary}`, joinFacts(id, proposer, ...labels)].join("\n"),
    icon: hasCaution ? ["git-pull-request", "warn"] : ICONS[status],
    uri,
    kind: `proposal ${decision ? "decided" : "waiting"} ${status}`,
    open: ["envwright.openFromQueue", uri],
  };
}
