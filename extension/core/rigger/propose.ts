import type { Attempt, Proposal } from "../review/proposals/proposal";
import { createProposal } from "../review/proposals/store";
import { sum } from "../runs/rates/statistics";
import type { Task } from "../task/task";
import type { Workspace } from "../workspace/workspace";
import { targetFolder, writeCandidate } from "./candidate";
import { distanceFrom } from "./measure/target-test";
import { describeRound, judgementOf } from "./report/judgement";
import { type RigRecord, type Round, isSuccess, scored } from "./record";
import { describeTarget } from "./target";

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
  author: Proposal["author"] = { kind: "rules" },
): Promise<Proposal | undefined> {
  const round = bestRound(record);
  if (!round) return undefined;
  const target = targetFolder(workspace, task);
  const files = await writeCandidate(workspace, task, round.design, target);
  const counts = record.calls.flatMap(({ tokens }) => tokens ?? []);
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
    author,
    tokens: counts.length === record.calls.length ? sum(counts) : null,
    attempts: attemptsOf(record),
    details: { ...record, chosen: record.rounds.indexOf(round) + 1 },
    judgement: round.finished ? judgementOf(record, round) : undefined,
  });
}

/** For each round, its unusable replies and then its candidate. The last round may have none. */
function attemptsOf({ rounds, calls, target }: RigRecord): Attempt[] {
  return [...rounds, undefined].flatMap((round, index) => {
    const name = `round ${index + 1}`;
    const own = calls
      .filter((call) => call.round === index + 1)
      .map((call) => ({ ...call, tokens: call.tokens ?? undefined }));
    const refusals = own.flatMap(({ refused, tokens, estimatedTokens }, number) => {
      if (!refused) return [];
      const { reply, problem: message } = refused;
      const objections = [{ code: "unusable-reply", message }];
      return { title: `${name}, reply ${number + 1}`, objections, tokens, estimatedTokens, reply };
    });
    // A draft's candidate has neither passed nor missed.
    if (!round?.finished) return refusals;
    const miss = { code: "misses-target", message: describeRound(target, round) };
    const objections = isSuccess(round) || round.blockers.length ? round.blockers : [miss];
    const { tokens, estimatedTokens } = own.find(({ refused }) => !refused) ?? {};
    const title = `${name} (${round.design.title})`;
    return [...refusals, { title, objections, tokens, estimatedTokens }];
  });
}
