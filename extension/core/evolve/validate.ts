import type { Runtime } from "../environment/runtime";
import { ORACLE } from "../policy/scripted";
import { judgeDefences } from "../propose/inherit/defences";
import { verifyAgainstParent } from "../propose/inherit/verify";
import { objectionToFailure } from "../propose/judge/blame";
import { combine, judgeFiles, ruleJudgement } from "../propose/judge/judge";
import type { Newcomer } from "../propose/judge/novelty";
import { compareParts, substanceObjections } from "../propose/judge/substance";
import { withOracleOf } from "../propose/rewrite/parts";
import type { Judgement, Objection } from "../review/proposals/proposal";
import { runEpisode } from "../rollout/episode";
import { inContainers } from "../rollout/host";
import { isPass } from "../runs/rates/statistics";
import type { Task } from "../task/task";
import { onlyEvents, type Operation, settleAll } from "../util/operation";
import { SETTINGS_FILE } from "../workspace/settings";
import { describeMutation, mutationOf } from "./mutation";
import { judgeByRubrics, type Review } from "./reviewers";
import { editObjections, type EvolutionPlan } from "./sequence";

export interface EvolvedChild extends Newcomer {
  /** Those above the parent. */
  ancestors: Task[];
  plan: EvolutionPlan;
  /** Unset where no model is named. */
  review?: Review;
}

const UNCHECKED = "No model is named, so the rubrics were not checked.";
const RUBRICS_UNCHECKED: Judgement = {
  checks: [{ name: "rubrics", status: "skipped", message: UNCHECKED }],
  blockers: [],
  cautions: [
    {
      code: "rubrics-unchecked",
      message: `${UNCHECKED} Name one, or set model under [evolve] in ${SETTINGS_FILE}, and validate it again.`,
    },
  ],
};

/** A child that an earlier oracle solves asks for nothing new, however its words differ. */
async function judgeProgress(
  runtime: Runtime,
  { parent, ancestors, child }: EvolvedChild,
  operation: Operation,
): Promise<Judgement> {
  const tryOracleOf = async (ancestor: Task): Promise<Objection[]> => {
    const task = withOracleOf(ancestor, child);
    if (!task) return [];
    const { outcome } = await runtime.withSlot(() =>
      runEpisode(inContainers(runtime), { task, policy: ORACLE }, onlyEvents(operation, "note")),
    );
    const whose =
      ancestor === parent ? "The parent's oracle" : `The oracle of its ancestor ${ancestor.name}`;
    if (outcome.failure) {
      return [objectionToFailure(`${whose} could not be graded on the child`, outcome.failure)];
    }
    const code = ancestor === parent ? "no-harder" : "repeats-ancestor";
    const message = `${whose} passes the child's tests, so they ask for nothing new.`;
    // The question is what the tests ask for, so their own reward decides, however it was won.
    return isPass(outcome.cheat?.testsReward ?? outcome.reward ?? 0) ? [{ code, message }] : [];
  };
  const objections = (await settleAll([parent, ...ancestors].map(tryOracleOf))).flat();
  return ruleJudgement("ancestors", "No ancestor's oracle passes the child's tests.", objections);
}

/** The containers and the rubric verifier work side by side. */
export async function judgeEvolved(
  runtime: Runtime,
  evolved: EvolvedChild,
  operation: Operation,
): Promise<Judgement> {
  const { parent, child, plan, review } = evolved;
  const parts = await compareParts(parent, child);
  const objections = [...editObjections(plan), ...substanceObjections(parts)];
  const passed = describeMutation(await mutationOf(parent, child));
  const rule = { name: "change", passed, objections };
  const files = combine(
    await judgeFiles(runtime.workspace, evolved, rule, operation.signal),
    await judgeDefences(parent, child),
  );
  if (files.blockers.length) return files;
  const judgeByRuns = async (): Promise<Judgement> => {
    const gold = await verifyAgainstParent(runtime, evolved, operation);
    // Tests that are broken fail every oracle, which shows nothing.
    if (gold.blockers.length) return gold;
    return combine(gold, await judgeProgress(runtime, evolved, operation));
  };
  const byRubrics = review ? judgeByRubrics(review, child) : Promise.resolve(RUBRICS_UNCHECKED);
  return combine(files, ...(await settleAll([judgeByRuns(), byRubrics])));
}
