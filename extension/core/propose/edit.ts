// The simplest proposer: a person's own edit of a task, which replaces it once it is verified.
import { compareFolders } from "../review/proposals/changes";
import type { Proposal } from "../review/proposals/proposal";
import { requireReplaceable } from "../review/proposals/replaceable";
import { createProposal } from "../review/proposals/store";
import type { Proposer } from "../review/proposals/validate";
import { hashTask } from "../task/hash";
import { loadTask } from "../task/task";
import type { Workspace } from "../workspace/workspace";
import { ruleJudgement, verifyChild } from "./judge/judge";

export const EDIT = "edit";

/** A draft that holds a copy of the task. The task itself may be broken, even its task.toml. */
export async function proposeEdit(
  workspace: Workspace,
  folder: string,
  reason?: string,
): Promise<Proposal> {
  await requireReplaceable(workspace, folder);
  return createProposal(workspace, {
    proposer: EDIT,
    title: `An edit of ${workspace.relative(folder)}`,
    reasons: [
      reason || "A person edits the task, and has the edit verified before it replaces it.",
    ],
    author: { kind: "person" },
    tokens: 0,
    attempts: [],
    parent: { folder, hash: (await hashTask(folder)).hash },
    replaces: true,
    target: folder,
    files: folder,
    base: folder,
  });
}

export const editProposer: Proposer = {
  async validate({ runtime }, { folder, baseFolder }, operation) {
    if (!(await compareFolders(baseFolder, folder)).length) {
      return ruleJudgement("change", "", [
        { code: "unchanged", message: "No file differs from the task's yet." },
      ]);
    }
    const judgement = await verifyChild(runtime, await loadTask(folder), operation);
    // Unlike a child, a task that someone brings may lack an oracle.
    const skipped = judgement.checks.filter(({ status }) => status === "skipped");
    if (!skipped.length) return judgement;
    const message = `These checks could not run: ${skipped.map(({ name }) => name).join(", ")}.`;
    return { ...judgement, cautions: [...judgement.cautions, { code: "partial", message }] };
  },
};
