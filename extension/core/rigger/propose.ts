import type { Model } from "../model/model";
import type { Attempt, Proposal } from "../review/proposals/proposal";
import { createProposal } from "../review/proposals/store";
import type { Task } from "../task/task";
import type { Workspace } from "../workspace/workspace";
import { targetFolder, writeCandidate } from "./candidate";
import { distanceFrom } from "./measure/target-test";
import { judgementOf } from "./measure/judgement";
import { type RigRecord, type Round, scored, tokensOf } from "./record";
import { isSuccess } from "./rounds";
import { describeTarget } from "./target";
import { describeRound } from "./report/wording";

export const RIGGER = "rigger";

/** The round that succeeded, else the sound one that came closest, else the last. */
function bestRound({ rounds, target }: RigRecord): Round | undefined {
  const distance = (round: Round): number => distanceFrom(target, scored(round.rollouts));
  const [closest] = rounds
    .filter(({ blockers }) => !blockers.length)
    .sort((a, b) => distance(a) - distance(b) || b.rollouts.length - a.rollouts.length);
  return rounds.find(isSuccess) ?? closest ?? rounds.at(-1);
}

/** Undefined if no round was written. */
export async function propose(
  workspace: Workspace,
  task: Task,
  record: RigRecord,
  model?: Model,
): Promise<Proposal | undefined> {
  const round = bestRound(record);
  if (!round) return undefined;
  const target = targetFolder(workspace, task);
  const files = await writeCandidate(workspace, task, round.design, target);
  return createProposal(workspace, {
    proposer: RIGGER,
    title: round.design.title,
    reasons: [
      `The target is ${describeTarget(record.target)}.`,
      ...(record.diagnoseFrom
        ? [`The diagnosis is of ${record.diagnoseFrom}. The rates are of ${record.policy.name}.`]
        : []),
      ...record.diagnosis.map(({ message }) => message),
      round.design.rationale,
    ],
    parent: task,
    target,
    files,
    author: model
      ? { kind: "model", name: model.name, recorded: model.kind === "recorded" }
      : { kind: "rules" },
    tokens: tokensOf(record.calls),
    attempts: attemptsOf(record),
    details: { ...record, chosen: record.rounds.indexOf(round) + 1 },
    judgement: judgementOf(record, round),
  });
}

function attemptsOf({ rounds, calls, target }: RigRecord): Attempt[] {
  const last = Math.max(rounds.length, ...calls.map(({ round }) => round));
  return Array.from({ length: last }, (_, index): Attempt[] => {
    const own = calls.filter(({ round }) => round === index + 1);
    const refusals = own.flatMap(({ refused, tokens, estimatedTokens }, reply) => {
      if (!refused) return [];
      const title = `round ${index + 1}, reply ${reply + 1}`;
      const objections = [{ code: "unusable-reply", message: refused.problem }];
      return {
        title,
        objections,
        tokens: tokens ?? undefined,
        estimatedTokens,
        reply: refused.reply,
      };
    });
    const round = rounds[index];
    if (!round) return refusals;
    const miss = isSuccess(round)
      ? []
      : [{ code: "misses-target", message: describeRound(target, round) }];
    const used = own.find(({ refused }) => !refused);
    const attempt = {
      title: `round ${index + 1} (${round.design.title})`,
      objections: round.blockers.length ? round.blockers : miss,
      tokens: used?.tokens ?? undefined,
      estimatedTokens: used?.estimatedTokens,
    };
    return [...refusals, attempt];
  }).flat();
}
