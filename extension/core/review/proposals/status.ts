import path from "node:path";
import { formatPlace, toFailure } from "../../errors/errors";
import { hashTask } from "../../task/hash";
import type { Proposal, ProposalRecord } from "./proposal";

/** A folder's hash, or why it has none. */
export type Contents =
  | { hash: string; contentHash: string; fault?: undefined }
  | { hash?: undefined; contentHash?: undefined; fault: string };

export async function contentsOf(folder: string): Promise<Contents> {
  try {
    const { hash, filesHash } = await hashTask(folder);
    return { hash: filesHash, contentHash: hash };
  } catch (error) {
    const failure = toFailure(error);
    return { fault: [formatPlace(failure), failure.message].filter(Boolean).join(": ") };
  }
}

type Standing = Pick<Proposal, "status" | "summary" | "path">;

/** Why nothing can build on a proposal, if that is so. */
export function unfitAsParent({ id, status }: Proposal): string | undefined {
  if (status === "ready" || status === "accepted") return undefined;
  return `It builds on proposal ${id}, which is ${status === "draft" ? "a draft" : status}.`;
}

/** The status is never stored: it follows from the files as they are now. */
export async function standingOf(
  record: ProposalRecord,
  read: { files: () => Promise<Contents>; parent: () => Promise<Contents> },
  parentProposal?: Proposal,
): Promise<Standing> {
  const { decision, validation, parent, target } = record;
  if (decision?.action === "accepted") {
    return { status: "accepted", summary: `Accepted by ${decision.by}.`, path: target };
  }
  if (decision) {
    const reason = decision.text ? `: ${decision.text}` : ".";
    return { status: "rejected", summary: `Rejected by ${decision.by}${reason}` };
  }
  const stale = (summary: string): Standing => ({ status: "stale", summary });
  const unfit = parentProposal && unfitAsParent(parentProposal);
  if (unfit) return stale(unfit);
  if (parentProposal && path.basename(parentProposal.target) !== path.basename(parent.path)) {
    return stale(`Its parent was accepted under another name, as ${parentProposal.target}.`);
  }
  const parentNow = await read.parent();
  if (parentNow.fault) return stale(`Its parent ${parent.path} cannot be read: ${parentNow.fault}`);
  if (![parentNow.hash, parentNow.contentHash].includes(validation?.parentHash ?? parent.hash)) {
    return stale(`Its parent ${parent.path} has changed.`);
  }
  if (!validation) return { status: "draft", summary: "It has not been validated." };
  const files = await read.files();
  if (files.fault) return stale(`Its files cannot be read: ${files.fault}`);
  if (files.hash !== validation.filesHash) return stale("Its files were edited after validation.");
  const [blocker] = validation.blockers;
  if (blocker) return { status: "failed", summary: blocker.message };
  const [caution] = validation.cautions;
  return {
    status: "ready",
    summary: caution
      ? `Caution: ${caution.message}`
      : (validation.summary ?? "Every check passed."),
  };
}

const AUTHOR_LABELS = { model: "model-written", rules: "rule-written", person: undefined };

export function labelsOf({ author, validation }: ProposalRecord): string[] {
  const labels = [
    AUTHOR_LABELS[author.kind],
    author.recorded ? "recorded replies" : undefined,
    ...[validation?.before, validation?.after].map((rate) => rate?.label && `${rate.label} policy`),
    ...(validation?.labels ?? []),
  ];
  return [...new Set(labels.filter((label) => label !== undefined))];
}
