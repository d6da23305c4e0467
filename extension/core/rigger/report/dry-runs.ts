// What a proposal's hooks, as they now stand, would have done to the rollouts that it was made from.
import { type Failure, toFailure } from "../../errors/errors";
import { hasContract } from "../../harness/harbor/legs";
import { findingIn } from "../../harness/lint";
import { loadHarness, type LoadOptions } from "../../harness/load";
import { dryRun } from "../../harness/preview/dry-run";
import type { HarnessedTurn } from "../../harness/preview/turn";
import type { Proposal } from "../../review/proposals/proposal";
import { recordedTurns } from "../../runs/views/calls";
import { findingFrom } from "../../task/finding";
import { loadTask } from "../../task/task";
import { printable, shorten } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import { observe } from "../measure/rollouts";
import { recordOf, type Rollout } from "../record";

const MOST_ROLLOUTS = 10;
const MOST_TURNS = 20;
const MOST_CHARACTERS = 600;

export interface TouchedTurn {
  /** Its number in the trajectory. */
  step: number;
  asked: string;
  isBlocked: boolean;
  /** Such as "Contract hooks.ts blocked the action". */
  firings: string[];
  /** Set where a hook put another action in its place. */
  ran?: string;
  /** What the agent would read. Unset after another action, since the recording has no answer to that. */
  shown?: string;
}

export interface RolloutDryRun {
  /** From 1, as the diagnosis numbers it. */
  number: number;
  rollout: Rollout;
  turns: number;
  blocked: number;
  changed: number;
  /** Recorded turns that lie past the end of the episode. */
  unreached: number;
  /** The first few. */
  touched: TouchedTurn[];
}

export interface DryRuns {
  rollouts: RolloutDryRun[];
  /** As the agent would read it. Set where the hooks change it. */
  instruction?: string;
  /** The harness does not load, or a hook fails. Its file is relative to the proposal. */
  failure?: Failure;
  /** No hook was run. */
  isUntrusted?: boolean;
}

/** Needs no container and no model. Undefined for a harness that leaves the agent's turns alone. */
export async function dryRunProposal(
  workspace: Workspace,
  proposal: Proposal,
  unsaved?: LoadOptions["unsaved"],
): Promise<DryRuns | undefined> {
  const { baseline, studied, seed } = recordOf(proposal);
  const result: DryRuns = { rollouts: [] };
  const failed = (failure: Failure): DryRuns => {
    const { file } = findingIn(proposal.folder, findingFrom(failure, "fail"));
    return { ...result, failure: { ...failure, file: failure.file && file } };
  };
  try {
    const placedAt = workspace.resolve(proposal.target);
    const harness = await loadHarness(proposal.folder, { placedAt, unsaved });
    if (!hasContract(harness) && !harness.maxSteps) return undefined;
    if (!workspace.isTrusted) return { ...result, isUntrusted: true };
    const task = await loadTask(proposal.parentFolder);
    const diagnosed = studied ?? baseline;
    const observed = await observe(workspace, diagnosed.slice(0, MOST_ROLLOUTS));
    for (const { turns: calls, ...rollout } of observed) {
      const recorded = recordedTurns(calls);
      if (!recorded.length) continue;
      const number = diagnosed.findIndex(({ trial }) => trial === rollout.trial) + 1;
      const { instruction, turns, unreached, failure } = await dryRun(
        harness,
        task,
        recorded,
        seed + number,
      );
      if (failure) return failed(failure);
      if (instruction && instruction.raw !== instruction.shown)
        result.instruction = printable(instruction.shown);
      const touched = turns.flatMap((turn, index) =>
        turn.firings.length ? touchedTurn(turn, recorded[index]?.step ?? turn.turn) : [],
      );
      const blocked = touched.filter(({ isBlocked }) => isBlocked).length;
      result.rollouts.push({
        number,
        rollout,
        turns: recorded.length,
        blocked,
        changed: touched.length - blocked,
        unreached,
        touched: touched.slice(0, MOST_TURNS),
      });
    }
    return result;
  } catch (error) {
    return failed(toFailure(error));
  }
}

function touchedTurn({ asked, ran, shown, firings }: HarnessedTurn, step: number): TouchedTurn {
  const brief = (text: string): string => shorten(printable(text), MOST_CHARACTERS);
  const isSwapped = ran !== null && ran !== asked;
  return {
    step,
    asked: brief(asked),
    isBlocked: ran === null,
    firings: firings.map(({ text }) => text),
    ...(isSwapped ? { ran: brief(ran) } : { shown: brief(shown.output) }),
  };
}
