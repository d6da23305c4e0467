import type { Measured, Proposal } from "../../review/proposals/proposal";
import { type CauseCounts, countCauses, sumKnown } from "../../runs/rates/statistics";
import { stepsOfWins } from "../measure/target-test";
import { describeRound, measuredOf } from "./judgement";
import {
  evaluationSchema,
  isSuccess,
  recordOf,
  type RigRecord,
  type Rollout,
  scored,
  totalFirings,
} from "../record";
import { describeTarget, type Target } from "../target";

/** A set of rollouts. Each `trial` is a folder, relative to the workspace, that opens as a trajectory. */
export interface RolloutsView {
  /** Unset where none has a reward. */
  measured?: Measured;
  stepsInAWin?: number;
  errors: number;
  errorCauses: CauseCounts;
  firings: Rollout["firings"];
  trials: Rollout[];
}

export interface RoundView extends RolloutsView {
  number: number;
  title: string;
  rationale: string;
  /** How it fared, in a sentence. */
  result: string;
  succeeded: boolean;
  /** False for a draft, which was proposed untried. */
  finished: boolean;
  /** It is the round that was proposed. */
  chosen: boolean;
}

/** What the Review page shows of a Rigger's proposal, beyond what every proposal has. */
export interface RigView {
  target: Target;
  targetText: string;
  diagnosis: RigRecord["diagnosis"];
  baseline: RolloutsView & { reused: number };
  /** The rollouts that the diagnosis cites: the baseline, or another policy's. */
  diagnosed: Rollout[];
  rounds: RoundView[];
  /** The latest validation: at first the chosen round, and later that of the edited files. */
  validated: RolloutsView & { meetsTarget: boolean; confirmed: boolean };
  /** Of the rollouts that the Rigger itself ran. Null is "unknown". */
  policyTokens: number | null;
}

const validationSchema = evaluationSchema
  .pick({ rollouts: true, ruling: true })
  .catch({ rollouts: [] });

export function viewRig(proposal: Proposal): RigView {
  const record = recordOf(proposal);
  const { target, diagnosis, baseline, reused, rounds } = record;
  const { rollouts, ruling } = validationSchema.parse(proposal.validation?.details);
  const own = [...baseline.slice(reused), ...rounds.flatMap((round) => round.rollouts)];
  return {
    target,
    targetText: describeTarget(target),
    diagnosis,
    baseline: { ...viewRollouts(baseline, record), reused },
    diagnosed: record.studied ?? baseline,
    rounds: rounds.map((round, index) => ({
      number: index + 1,
      title: round.design.title,
      rationale: round.design.rationale,
      result: describeRound(target, round),
      succeeded: isSuccess(round),
      finished: round.finished,
      chosen: record.chosen === index + 1,
      ...viewRollouts(round.rollouts, record),
    })),
    validated: {
      ...viewRollouts(rollouts, record),
      measured: proposal.validation?.after,
      meetsTarget: ruling?.outcome === "met",
      confirmed: ruling?.confirmed ?? false,
    },
    policyTokens: sumKnown(own.map(({ tokens }) => tokens)),
  };
}

function viewRollouts(rollouts: Rollout[], { policy }: RigRecord): RolloutsView {
  const scores = scored(rollouts);
  return {
    measured: measuredOf(rollouts, policy),
    stepsInAWin: stepsOfWins(scores),
    errors: rollouts.length - scores.length,
    errorCauses: countCauses(rollouts),
    firings: totalFirings(rollouts.flatMap(({ firings }) => firings)),
    trials: rollouts,
  };
}
