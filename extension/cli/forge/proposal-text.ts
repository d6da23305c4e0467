import colors from "picocolors";
import type { RatedPolicy } from "../../core/propose/measure/rates";
import type { MeasuredRate } from "../../core/forge/plan/plan";
import type { FileChange } from "../../core/review/proposals/changes";
import type {
  Measured,
  Objection,
  Proposal,
  ProposalStatus,
} from "../../core/review/proposals/proposal";
import {
  formatTokens,
  printable,
  shorten,
  targetOf,
  withSuspects,
} from "../../core/use-cases/common";
import { funnelOf } from "../../core/use-cases/proposals";
import { lines, oneLine, paragraphs, table, titled } from "../format";
import { formatProof } from "../repair/proof-text";

const STATUS_COLORS: Record<ProposalStatus, (text: string) => string> = {
  draft: colors.cyan,
  ready: colors.green,
  failed: colors.red,
  stale: colors.yellow,
  accepted: colors.dim,
  rejected: colors.dim,
};

function statusOf({ status }: Proposal): string {
  return STATUS_COLORS[status](status);
}

export function formatProposalList(proposals: Proposal[]): string {
  return table(
    ["ID", "Status", "Target", "From", "Summary"],
    proposals.map((proposal) => [
      oneLine(proposal.id),
      statusOf(proposal),
      oneLine(targetOf(proposal)),
      oneLine([proposal.proposer, ...proposal.labels].join(", ")),
      shorten(oneLine(proposal.summary), 100),
    ]),
  );
}

function section(title: string, body: (string | undefined)[] = []): string {
  const text = printable(lines(...body));
  return text && titled(colors.bold(title), [text]);
}

export function formatMeasured({ rate, trials, interval, ...suspects }: MeasuredRate): string {
  const range = interval?.map((end) => end.toFixed(2)).join("–");
  return withSuspects(
    rate.toFixed(2) + (trials && range ? ` (n=${trials}, ${range})` : ""),
    suspects,
  );
}

export function formatPolicy({ name, label }: RatedPolicy): string {
  return printable(label ? `${name} (${label})` : name);
}

function formatRate(name: string, measured?: Measured): string {
  if (!measured) return "";
  const { policy, label } = measured;
  return `${name} ${formatMeasured(measured)} with ${policy}${label ? `, ${label}` : ""}`;
}

function formatObjection({ message, evidence }: Objection): string {
  return evidence ? `${message}\n${evidence.replace(/^/gm, "  | ")}` : message;
}

function nextStep({ id, status, folder, validation }: Proposal): string {
  const command = (verb: string): string => `"envwright proposals ${verb} ${id}"`;
  if (status === "accepted" || status === "rejected")
    return `To take that back: ${command("undo")}.`;
  if (status !== "ready") return `Edit the files in ${folder}, then run ${command("validate")}.`;
  const accept = validation?.cautions.length ? "accept --force" : "accept";
  return `Read it with ${command("diff")}, then decide with ${command(accept)} or ${command("reject")}.`;
}

function spentOn(proposal: Proposal): string {
  const { tokens, isEstimate } = funnelOf([proposal]);
  return isEstimate ? formatSpent(tokens, true) : `${proposal.tokens ?? "uncounted"} tokens`;
}

export function formatSpent(tokens: number, isEstimate: boolean): string {
  return `${isEstimate ? "an estimated " : ""}${formatTokens(tokens)} tokens`;
}

export function formatProposal(
  proposal: Proposal,
  changes: Pick<FileChange, "path" | "kind">[] = [],
): string {
  const { id, title, summary, parent, author, labels, validation } = proposal;
  const spent = author.kind === "model" ? spentOn(proposal) : undefined;
  const source = [proposal.proposer, author.name, ...labels, spent].filter(Boolean).join(", ");
  const files = changes.map(({ kind, path }) => `${kind.padEnd(9)}${path}`);
  const checks = validation?.checks.map(
    ({ status, name, message }) => `${status.padEnd(8)}${name}: ${message}`,
  );
  const rates = [formatRate("before", validation?.before), formatRate("after", validation?.after)];
  const attempts = proposal.attempts.map(
    ({ title, objections }) => `${title}: ${objections[0]?.message ?? "passed"}`,
  );
  const history = proposal.history.map(({ action, by, at, text }) =>
    [`${at} ${action} by ${by}`, text].filter(Boolean).join(": "),
  );
  const outdated = proposal.status === "stale" ? " (stale)" : "";
  return paragraphs(
    `${oneLine(id)}  ${statusOf(proposal)}  ${colors.bold(oneLine(title))}\n${printable(summary)}`,
    printable(
      `${proposal.replaces ? "Replaces" : `${parent.path} →`} ${targetOf(proposal)} (${source})`,
    ),
    section("Why", proposal.reasons),
    section("Files", files),
    formatProof(proposal),
    section(`Checks${outdated}`, checks),
    section(`Pass rate${outdated}`, rates),
    section(`Blockers${outdated}`, validation?.blockers.map(formatObjection)),
    section(`Cautions${outdated}`, validation?.cautions.map(formatObjection)),
    section("Attempts", attempts),
    section("History", history),
    printable(nextStep(proposal)),
  );
}
