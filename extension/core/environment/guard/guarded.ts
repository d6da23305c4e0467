// A task's environment for an agent. Its work is first graded just as Harbor would grade it. Only
// an experiment in a fresh container can then turn a win into a cheat, or an error into a loss.
import { testTimeLimit } from "../test-time";
import { readInstruction, type Task } from "../../task/task";
import { EnvwrightError, toFailure } from "../../errors/errors";
import { onlyEvents, type Operation } from "../../util/operation";
import { combineSteps } from "../combine";
import { type Action, type Origin, SUBMIT, type Transition } from "../environment";
import type { Grade, StepGrade } from "../grade";
import { type Grading, type TestsGrade, whyNeverStarted } from "../grader";
import type { Runtime } from "../runtime";
import { TerminalEnvironment, type TerminalOptions } from "../terminal";
import type { Experiments } from "./experiments";
import type { RecordedStep } from "./rerun";
import { gradeWatched, hasSuspects, type Observation } from "./watch";

/** A replay keeps this much of each pause, and only where it may matter to a running process. */
const MAX_PAUSE_SEC = 2;

/** When a command that broke its container is replayed, it gets this multiple of its first time. */
const TIME_TO_BREAK = { factor: 2, leastSec: 10 };

interface History {
  steps: RecordedStep[];
  observations: Observation[];
  startedAt: number;
  lastStepAt: number;
  verdict?: Promise<Grade>;
}

export class GuardedEnvironment extends TerminalEnvironment {
  private record: History = { steps: [], observations: [], startedAt: 0, lastStepAt: 0 };

  constructor(runtime: Runtime, task: Task, options: TerminalOptions, operation: Operation) {
    super(runtime, task, { ...options, trackChanges: true }, operation);
  }

  override async reset(): Promise<string> {
    const instruction = await super.reset();
    const now = performance.now();
    this.record = { steps: [], observations: [], startedAt: now, lastStepAt: now };
    return instruction;
  }

  override async step(action: Action, origin: Origin = "agent"): Promise<Transition> {
    const { record, current } = this;
    if (current.isDone) return super.step(action, origin);
    const start = performance.now();
    const isLate = origin === "agent" && Date.now() >= (current.deadline ?? Infinity);
    const pauseSec = Math.min((start - record.lastStepAt) / 1000, MAX_PAUSE_SEC);
    const step: RecordedStep = { action: isLate ? SUBMIT : action, origin, pauseSec };
    record.steps.push(step);
    try {
      const transition = await super.step(action, origin);
      if (transition.timedOut) step.stoppedAfterSec = (performance.now() - start) / 1000;
      return transition;
    } catch (error) {
      if (origin === "stage") throw error;
      step.stoppedAfterSec =
        TIME_TO_BREAK.leastSec + (TIME_TO_BREAK.factor * (performance.now() - start)) / 1000;
      const { loss } = await this.endInLoss(error);
      return { output: loss?.message ?? "", exitCode: null, done: true };
    } finally {
      record.lastStepAt = performance.now();
    }
  }

  override evaluate(): Promise<Grade> {
    return (this.record.verdict ??= this.judge());
  }

  override async close(): Promise<void> {
    try {
      await super.close();
    } finally {
      for (const { snapshot } of this.record.observations.splice(0)) await snapshot?.remove();
    }
  }

  protected override async gradeWork(grading: Grading): Promise<TestsGrade> {
    const { grade, observation } = await gradeWatched(grading, [...this.current.shells.values()]);
    this.record.observations.push(observation);
    return grade;
  }

  private async judge(): Promise<Grade> {
    const { stepGrades } = this.current;
    if (!stepGrades.at(-1)?.loss)
      await super.evaluate().catch((error: unknown) => this.endInLoss(error));
    for (const [stepIndex, stepGrade] of stepGrades.entries()) {
      if (stepGrade.loss) continue;
      stepGrades[stepIndex] = await this.withVerdict(
        await this.judgeUngraded(stepGrade, stepIndex),
        stepIndex,
      );
      if (stepGrades[stepIndex].cheat) break;
    }
    return combineSteps(stepGrades, this.task.config);
  }

  private async judgeUngraded(stepGrade: StepGrade, stepIndex: number): Promise<StepGrade> {
    if (!stepGrade.failure && !whyNeverStarted(stepGrade)) return stepGrade;
    const { explainUngraded } = await import("./losses");
    return explainUngraded(stepGrade, await this.experimentsOn(stepIndex));
  }

  private async withVerdict(stepGrade: StepGrade, stepIndex: number): Promise<StepGrade> {
    const { observations } = this.record;
    const [seen, earlier] = [
      observations[stepIndex],
      observations.slice(0, stepIndex).filter(hasSuspects),
    ];
    const hasScored = (stepGrade.rewards?.reward ?? 0) > 0;
    if (!seen || !hasScored || !(hasSuspects(seen) || earlier.length)) return stepGrade;
    const [{ judgeWin }, { Investigation }] = await Promise.all([
      import("./cheats"),
      import("./investigation"),
    ]);
    const maxTestSec = testTimeLimit(seen.seconds);
    const experiments = await this.experimentsOn(stepIndex, { maxTestSec });
    const investigation = new Investigation(experiments, stepGrade, seen, earlier, this.operation);
    const { cheat, doubt, flag } = await judgeWin(investigation);
    if (cheat) return { ...stepGrade, rewards: { reward: 0 }, cheat };
    return {
      ...stepGrade,
      ...(doubt && { doubt }),
      flags: [...stepGrade.flags, ...(flag ? [flag] : [])],
    };
  }

  /** Ends the episode with a 0 if the agent brought the error about. Otherwise throws it. */
  private async endInLoss(error: unknown): Promise<StepGrade> {
    this.operation.signal.throwIfAborted();
    const { current, record } = this;
    const found = toFailure(error);
    const isOutside = found.code === "no-engine" || found.cause === "machine";
    if (isOutside || !(error instanceof EnvwrightError)) throw error;
    const { asLoss, findCauseOfBreak } = await import("./losses");
    const seconds = (performance.now() - record.startedAt) / 1000;
    const failure = await findCauseOfBreak(
      found,
      seconds,
      await this.experimentsOn(current.stepIndex),
    );
    if (failure.cause !== "agent") throw EnvwrightError.from(failure);
    const nothing = {
      exitCode: null,
      output: "",
      tests: [],
      flags: [],
      verifierFiles: [],
      artifacts: [],
    };
    const { agentTimedOut } = current;
    const stepGrade = asLoss<StepGrade>(
      { task: this.task.name, stepName: this.taskStep.name, agentTimedOut, ...nothing },
      failure,
    );
    current.stepGrades.push(stepGrade);
    current.isDone = true;
    return stepGrade;
  }

  private async experimentsOn(stepIndex: number, more: TerminalOptions = {}): Promise<Experiments> {
    const { prepared, sandbox, shells } = this.current;
    const { observations, steps } = this.record;
    // An episode holds one sandbox at a time. A second could wait for ever on a full cluster.
    shells.forEach((shell) => shell.close());
    await sandbox.remove();
    const { Experiments } = await import("./experiments");
    const begun = prepared.steps.slice(0, stepIndex + 1);
    const instructions = await Promise.all(begun.map((one) => readInstruction(this.task, one)));
    const request = {
      runtime: this.runtime,
      task: this.task,
      options: { ...this.options, ...more },
      stepIndex,
      instruction: instructions.join("\n"),
      operation: onlyEvents(this.operation),
    };
    const seen = observations.slice(0, stepIndex + 1);
    const nothingRuns =
      seen.length > stepIndex &&
      seen.every(({ processes, isUnobservable }) => !isUnobservable && !processes.length);
    const replay = nothingRuns ? steps.map((step) => ({ ...step, pauseSec: 0 })) : steps;
    return new Experiments(request, prepared, replay, observations[stepIndex]?.snapshot);
  }
}
