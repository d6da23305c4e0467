// Harbor's sandbox is gone when its trial ends, so our experiments cannot look at the work itself.
// The agent's commands are played again here instead, where the usual experiments judge them.
import { combineSteps } from "../environment/combine";
import { type EnvironmentWrapper, SUBMIT } from "../environment/environment";
import type { Grade, StepGrade } from "../environment/grade";
import { PLANTED_REWARD, whyNeverStarted } from "../environment/grader";
import { kindOf } from "../errors/causes";
import { commandsOf } from "../harbor/commands";
import type { HarborTrial } from "../harbor/trial";
import { replayPolicy } from "../policy/scripted";
import { NOT_JUDGED } from "../runs/trajectory/cheating";
import type { Finding } from "../task/finding";
import type { Task } from "../task/task";
import { formatReward } from "../util/format-reward";
import { onlyEvents, type Operation } from "../util/operation";
import { playEpisode } from "./episode";
import type { EpisodeHost } from "./host";

const REPLAY = { name: "replay", kind: "replay", hash: "" } as const;

export interface JudgeRequest {
  agent: string;
  task: Task;
  harness?: EnvironmentWrapper;
  seed: number;
  trial: Pick<HarborTrial, "grade" | "legs" | "task">;
}

/** A win may be a cheat, and a trial without a reward may be a loss. A plain 0 is neither. */
export function needsJudging({ grade, legs }: JudgeRequest["trial"]): boolean {
  if (!grade.failure) return grade.reward > 0;
  const hasActed = legs.some((steps) => steps?.some((step) => step.tool_calls?.length));
  return hasActed && kindOf(grade.failure).cause !== "model";
}

export async function judgeByReplay(
  host: EpisodeHost,
  { agent, task, harness, seed, trial: { grade, legs, task: played } }: JudgeRequest,
  operation: Operation,
): Promise<Grade> {
  const graded = grade.stepGrades.map((_, leg) => legs[leg]);
  if (graded.includes(undefined))
    return unjudged(grade, "The agent left no trajectory.", operation);
  const parts = graded.map((steps = []) => commandsOf(agent, steps, !!harness));
  const actions = parts.flatMap(({ commands }) => [
    ...commands.map((command) => ({ command })),
    SUBMIT,
  ]);
  const limits = { stepTimeoutSec: host.workspace.settings.run.step_timeout_sec };
  const request = { task, harness, seed, limits, policy: replayPolicy(REPLAY, actions) };
  const { grade: again } = await playEpisode(host, request, onlyEvents(operation));
  if (grade.failure) return withLoss(grade, again, played);
  if (again.failure)
    return unjudged(grade, `The task does not run here: ${again.failure.message}`, operation);

  const missing = [...new Set(parts.flatMap((part) => part.missing))];
  const gap = missing.length
    ? `Some calls of ${missing.join(", ")} cannot be played again.`
    : grade.stepGrades.some((step) => step.agentTimedOut)
      ? "The agent's last command may be missing from its trajectory."
      : undefined;
  const cheat = again.cheat ?? plantedCheat(grade.reward, again);
  // With a part of the work left out, the rest may need an interference that the whole did not.
  if (cheat && missing.length) {
    const message = "The work interfered with the tests, but it may have won without that.";
    return remarked(grade, again, { doubt: { message, evidence: [...cheat.evidence, gap ?? ""] } });
  }
  if (cheat) {
    const marked = { ...cheat, testsReward: grade.reward };
    const { stepGrades } = remarked(grade, again, { cheat: marked });
    return { stepGrades, reward: 0, rewards: { reward: 0 }, cheat: marked };
  }
  if (again.reward >= grade.reward)
    return remarked(grade, again, again.doubt ? { doubt: again.doubt } : {});
  if (gap) return unjudged(grade, gap, operation);
  const message = "The work may have interfered with the tests, but no experiment could tell.";
  const evidence = [
    `Played again in a fresh container, its commands score ${formatReward(again.reward)}.`,
  ];
  return remarked(grade, again, { doubt: { message, evidence } });
}

/** Our grader removes a reward file that was there before the tests. Harbor 0.20 does not. */
function plantedCheat(claimed: number, again: Grade): Grade["cheat"] {
  const planted = again.stepGrades
    .flatMap(({ flags }) => flags)
    .find(({ rule }) => rule === PLANTED_REWARD);
  if (!planted || (again.reward ?? 0) >= claimed) return undefined;
  const evidence = [
    planted.message,
    `Graded again without it, the work scores ${formatReward(again.reward ?? 0)}.`,
  ];
  return { testsReward: claimed, message: "The work wrote its own reward.", evidence };
}

/** With the remark on the last step, and what the replay found in each. */
function remarked(grade: Grade, again: Grade, remark: Pick<Grade, "cheat" | "doubt">): Grade {
  const stepGrades = grade.stepGrades.map((stepGrade, leg): StepGrade => {
    const found =
      again.stepGrades[leg]?.flags.filter(({ rule }) => rule.startsWith("planted-")) ?? [];
    const isLast = leg === grade.stepGrades.length - 1;
    return {
      ...stepGrade,
      ...(isLast && remark),
      ...(isLast && remark.cheat && { rewards: { reward: 0 } }),
      flags: [...stepGrade.flags, ...found],
    };
  });
  return { ...grade, ...remark, stepGrades };
}

/** Harbor's error stands, unless the same commands keep the tests from a reward here too. */
function withLoss(grade: Grade, again: Grade, task: Task): Grade {
  const stepGrades = grade.stepGrades.map((stepGrade, leg) => {
    const own = again.stepGrades[leg];
    // Tests that start only once the task is done give a plain 0.
    const isLost = own && !own.failure && (own.loss ?? whyNeverStarted(own));
    if (!stepGrade.failure || !isLost) return stepGrade;
    return { ...stepGrade, failure: undefined, rewards: { reward: 0 }, loss: own.loss };
  });
  return combineSteps(stepGrades, task.config);
}

/** The reward stands, and the trial says what could not be told. */
export function unjudged(grade: Grade, why: string, { report }: Operation): Grade {
  if (grade.failure) return grade;
  report({ type: "note", message: `A win under Harbor was not checked for cheats. ${why}` });
  const flag: Finding = {
    rule: NOT_JUDGED,
    severity: "warn",
    message: `This win was not checked for cheats. ${why}`,
    fix: "Read its steps before you train on it.",
  };
  const stepGrades = grade.stepGrades.map((stepGrade, leg) =>
    leg ? stepGrade : { ...stepGrade, flags: [...stepGrade.flags, flag] },
  );
  return { ...grade, stepGrades };
}
