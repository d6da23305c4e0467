import type { Runtime } from "../environment/runtime";
import { ORACLE } from "../policy/scripted";
import { objectionToFailure } from "../propose/judge/blame";
import { childObjections, combine, ruleJudgement, verifyChild } from "../propose/judge/judge";
import { judgeNovelty } from "../propose/judge/novelty";
import { substanceObjections } from "../propose/judge/substance";
import { PARTS } from "../propose/rewrite/parts";
import type { Judgement, Objection } from "../review/proposals/proposal";
import { runEpisode } from "../rollout/episode";
import { inContainers } from "../rollout/host";
import { isPass } from "../runs/rates/statistics";
import { hasFile, type Task } from "../task/task";
import { onlyEvents, type Operation, settleAll } from "../util/operation";
import { describeMutation, mutationOf } from "./mutation";
import { editObjections, type EvolutionPlan } from "./sequence";

export interface EvolvedChild {
  parent: Task;
  /** Those above the parent. */
  ancestors: Task[];
  child: Task;
  plan: EvolutionPlan;
  /** The proposal that the child is, or replaces. */
  proposal?: string;
  judgeRubrics: () => Promise<Judgement>;
}

/** The child with an ancestor's oracle in place of its own. It keeps its hash, and so its image. */
function withOracleOf(ancestor: Task, child: Task): Task | undefined {
  const isOracle = ({ path }: { path: string }): boolean => PARTS.oracle.test(`${path}/`);
  const files = [
    ...child.files.filter((file) => !isOracle(file)),
    ...ancestor.files.filter(isOracle),
  ];
  const fits = child.parts.every((part) =>
    hasFile({ files }, `${part.solutionFolder ?? ""}/solve.sh`),
  );
  return fits ? { ...child, files } : undefined;
}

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
  const objections = await settleAll([parent, ...ancestors].map(tryOracleOf));
  return ruleJudgement(
    "ancestors",
    "No ancestor's oracle passes the child's tests.",
    objections.flat(),
  );
}

/** Loop 2's verifiers. The containers and the rubric verifier work side by side. */
export async function judgeEvolved(
  runtime: Runtime,
  evolved: EvolvedChild,
  operation: Operation,
): Promise<Judgement> {
  const { parent, child, plan } = evolved;
  const objections = [
    ...editObjections(plan),
    ...(await substanceObjections(parent, child)),
    ...childObjections(parent, child),
  ];
  const files = combine(
    ruleJudgement("change", describeMutation(await mutationOf(parent, child)), objections),
    await judgeNovelty(runtime.workspace, evolved, operation.signal),
  );
  if (files.blockers.length) return files;
  const inContainersJudged = async (): Promise<Judgement> => {
    const gold = await verifyChild(runtime, child, operation);
    // Tests that are broken fail every oracle, which shows nothing.
    return gold.blockers.length
      ? gold
      : combine(gold, await judgeProgress(runtime, evolved, operation));
  };
  return combine(files, ...(await settleAll([inContainersJudged(), evolved.judgeRubrics()])));
}
