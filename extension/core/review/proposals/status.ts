import { formatPlace, toFailure } from "../../errors/errors";
import { TASK_FILE } from "../../task/config";
import { hashTask, type TaskHashes } from "../../task/hash";
import type { Proposal, ProposalRecord } from "./proposal";

/** A folder's hashes, or why it has none. */
export type Contents =
  (TaskHashes & { fault?: undefined }) | { hash?: undefined; filesHash?: undefined; fault: string };

export async function contentsOf(folder: string): Promise<Contents> {
  try {
    return await hashTask(folder);
  } catch (error) {
    const failure = toFailure(error);
    return { fault: [formatPlace(failure), failure.message].filter(Boolean).join(": ") };
  }
}

/** The first hash covers every byte, and the second adds empty folders. */
export function areSame(a: Partial<TaskHashes> | undefined, b: Partial<TaskHashes>): boolean {
  return a?.hash !== undefined && a.filesHash === b.filesHash && a.hash === b.hash;
}

type WithoutStatus = ProposalRecord &
  Pick<Proposal, "folder" | "baseFolder" | "parentFolder" | "parentStatus">;

/** Why the proposal that this one builds on cannot be its parent, if that is so. */
export function unfitParent({ parent, parentStatus: status }: WithoutStatus): string | undefined {
  if (!status || status === "ready" || status === "accepted") return undefined;
  return `It builds on proposal ${parent.proposal ?? ""}, which is ${status === "draft" ? "a draft" : status}.`;
}

/** Names the edits that a replacement would overwrite, if there are any. */
export async function laterEdits(proposal: WithoutStatus): Promise<string | undefined> {
  const { parent, parentFolder, baseFolder, folder } = proposal;
  const [{ compareFolders }, { wasOnlyRenamed }] = await Promise.all([
    import("./changes"),
    import("./follow"),
  ]);
  const isRenamed = await wasOnlyRenamed(parentFolder, baseFolder, folder);
  const files = (await compareFolders(baseFolder, parentFolder))
    .map((change) => change.path)
    .filter((file) => file !== TASK_FILE || !isRenamed);
  if (!files.length) return undefined;
  return `${parent.path} has changed since this was written: ${someOf(files)}.`;
}

export function someOf(names: string[]): string {
  return names.slice(0, 3).join(", ") + (names.length > 3 ? " and more" : "");
}

async function changeOfParent(
  proposal: WithoutStatus,
  read: (folder: string) => Promise<Contents>,
): Promise<string | undefined> {
  const { parent, validation } = proposal;
  const now = await read(proposal.parentFolder);
  if (now.fault) return `Its parent ${parent.path} cannot be read: ${now.fault}`;
  const edits = proposal.replaces && (await laterEdits(proposal));
  if (edits) return edits;
  const isSame = now.hash === (validation?.parentHash ?? parent.hash);
  return isSame ? undefined : `Its parent ${parent.path} has changed.`;
}

/** The status is never stored: it follows from the files as they are now. */
export async function statusOf(
  proposal: WithoutStatus,
  read: (folder: string) => Promise<Contents>,
  editedMembers: string[] = [],
): Promise<Pick<Proposal, "status" | "summary" | "path">> {
  const { decision, validation, target } = proposal;
  if (decision?.action === "accepted") {
    return { status: "accepted", summary: `Accepted by ${decision.by}.`, path: target };
  }
  if (decision) {
    const reason = decision.text ? `: ${decision.text}` : ".";
    return { status: "rejected", summary: `Rejected by ${decision.by}${reason}` };
  }
  const stale = (summary: string) => ({ status: "stale", summary }) as const;
  const unfit = unfitParent(proposal);
  if (unfit) return stale(unfit);
  if (editedMembers.length) {
    const verb = editedMembers.length > 1 ? "have" : "has";
    return stale(
      `${someOf(editedMembers)} ${verb} changed since this was written. Validating it again leaves out what has changed.`,
    );
  }
  const change = !proposal.members && (await changeOfParent(proposal, read));
  if (change) return stale(change);
  if (!validation) return { status: "draft", summary: "It has not been validated." };
  const files = await read(proposal.folder);
  if (files.fault) return stale(`Its files cannot be read: ${files.fault}`);
  if (files.filesHash !== validation.filesHash)
    return stale("Its files were edited after validation.");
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
