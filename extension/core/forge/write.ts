import type { Runtime } from "../environment/runtime";
import { toFailure } from "../errors/errors";
import { hasCode } from "../model/faults";
import { Worklog } from "../propose/ask";
import { BadReply } from "../propose/reply";
import { TOO_LARGE } from "../propose/rewrite/bundle";
import { type Parent, proposeChild } from "../propose/rewrite/propose";
import type { Rewrite } from "../propose/rewrite/reply";
import { Rewriter } from "../propose/rewrite/rewrite";
import type { Writer } from "../propose/writer";
import type { Proposal } from "../review/proposals/proposal";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import { briefOf } from "./brief";
import { FORGE } from "./details";
import type { Order } from "./orders";
import { judgeForged } from "./validate";

export interface ChildRequest extends Pick<Order, "details" | "reasons"> {
  parent: Parent;
  /** The names of children that the parent has had in this batch. */
  siblings?: string[];
  revision?: { proposal: string; start: Task; comment: string };
  /** Also called for a child that is saved because the work was interrupted. */
  onProposal?: (proposal: Proposal) => void;
}

/** A model may say which projection it took, and that must be the one asked for. */
function refuseOtherAction({ metadata }: Rewrite, action: string): void {
  const [said] =
    /increase|reduce|diversify/.exec(metadata.projection ?? metadata.action ?? "") ?? [];
  if (!said || action.startsWith(said)) return;
  throw new BadReply(
    "ignores-action",
    `The reply is for ${said}, not ${action}.`,
    "Keep to the action.",
  );
}

/** Has the model write one child. It ends in a proposal, ready or failed with its cause. */
export function writeChild(
  runtime: Runtime,
  writer: Writer,
  { parent, details, reasons, siblings = [], revision, onProposal }: ChildRequest,
  operation: Operation,
): Promise<Proposal> {
  const { workspace } = runtime;
  const { action } = details;
  const log = new Worklog(writer, operation);
  const others = `This task has already been rewritten as ${siblings.join(", ")}. Take a clearly different idea.`;
  return Rewriter.use(log, async (rewriter) => {
    const save = async (cause = log.attempts.at(-1)?.objections): Promise<Proposal> => {
      const candidate = rewriter.best;
      const fields = { proposer: FORGE, parent, change: action, reasons, details, candidate };
      const blockers = candidate ? undefined : cause;
      const proposal = await proposeChild(workspace, { ...fields, ...log.record, blockers });
      onProposal?.(proposal);
      return proposal;
    };
    try {
      await rewriter.rewrite({
        ...workspace.settings.forge,
        parent: parent.task,
        start: revision?.start ?? parent.task,
        comment: revision?.comment,
        brief: [
          `# The action: ${action}`,
          ...briefOf(details),
          ...(siblings.length ? [others] : []),
        ],
        stamp: { proposer: FORGE, change: action, author: "model" },
        screen: (rewrite) => refuseOtherAction(rewrite, action),
        judge: (child) =>
          judgeForged(
            runtime,
            { parent: parent.task, child, action, proposal: revision?.proposal },
            operation,
          ),
      });
    } catch (error) {
      const { code, message, remedy } = toFailure(error);
      if (hasCode(error, TOO_LARGE)) return save([{ code, message: `${message} ${remedy}` }]);
      if (rewriter.best) await save();
      throw error;
    }
    return save();
  });
}
