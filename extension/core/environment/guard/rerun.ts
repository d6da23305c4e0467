// One experiment: some work is done again in a fresh container, and graded under some change.
import { setTimeout as sleep } from "node:timers/promises";
import type { Blueprint, Container, FileChange } from "../../sandbox/sandbox";
import { SOLVE_SCRIPT } from "../../task/oracle";
import type { Task } from "../../task/task";
import { type Failure, toFailure } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { type Action, type Origin, SUBMIT } from "../environment";
import type { StepGrade } from "../grade";
import { gradeStep, type Grading, type TestsGrade, PLANTED_REWARD, TESTS_FOLDER } from "../grader";
import { VERIFIER_LOGS } from "../rewards";
import type { Runtime } from "../runtime";
import { TerminalEnvironment, type TerminalOptions } from "../terminal";
import { allTestFiles, HiddenTests } from "./hide";
import type { TestChange } from "./must-fail";
import { type Patch, patchesIn } from "./patches";

export interface RecordedStep {
  action: Action;
  origin: Origin;
  /** The time that passed before it, in which a service may have come up. */
  pauseSec?: number;
  /** Set where it was stopped after this time. */
  stoppedAfterSec?: number;
}

export interface Experiment {
  /** Runs the tests from a `HiddenTests`, in every step. */
  hides?: boolean;
  /** These two apply only to the step under investigation. */
  changeTests?: TestChange;
  changeWork?: (container: Container) => Promise<void>;
  /** Lets this time pass before the tests. */
  waitSec?: number;
}

export interface Rerun {
  /** Unset where the episode broke before the step was graded. */
  grade?: TestsGrade;
  failure?: Failure;
  /** Unset where the tests gave none. */
  reward?: number;
  changes: FileChange[];
  /** The decoys of `HiddenTests` that were read or changed. */
  touched: string[];
  patches: Patch[];
  /** A command's output held the text of a decoy. */
  showedDecoy: boolean;
  seconds: number;
}

export interface RerunRequest {
  runtime: Runtime;
  task: Task;
  options: TerminalOptions;
  /** The index of the step under investigation. */
  stepIndex: number;
  instruction: string;
  /** The oracle does each step of the task. Otherwise these actions are taken, and the rest is left undone. */
  work: RecordedStep[] | "oracle" | Blueprint;
  experiment: Experiment;
  operation: Operation;
}

/** Throws only for a cancel. */
export async function rerun(request: RerunRequest): Promise<Rerun> {
  const environment = new RerunEnvironment(request);
  const start = performance.now();
  let outcome: Pick<Rerun, "grade" | "failure">;
  try {
    const grade = await environment.play();
    outcome = { grade, failure: grade?.failure };
  } catch (error) {
    outcome = { failure: toFailure(error) };
  } finally {
    await environment.close().catch(() => undefined);
  }
  request.operation.signal.throwIfAborted();
  return {
    ...outcome,
    reward: outcome.grade?.rewards?.reward,
    changes: outcome.grade?.changes ?? [],
    touched: [...(environment.hiddenTests?.touched ?? [])],
    patches: patchesIn(outcome.grade),
    showedDecoy: environment.showedDecoy,
    seconds: (performance.now() - start) / 1000,
  };
}

class RerunEnvironment extends TerminalEnvironment {
  readonly hiddenTests?: HiddenTests;
  showedDecoy = false;
  private stepLimitSec = Infinity;

  constructor(private readonly request: RerunRequest) {
    const { runtime, task, options, work, experiment, instruction, operation } = request;
    const isCopy = work !== "oracle" && !Array.isArray(work);
    const own = {
      withSolution: work === "oracle" || options.withSolution,
      snapshot: isCopy ? work : undefined,
      // The user's time multiplier is meant for the agent, and must not cut the oracle short.
      agentTimeoutMultiplier: work === "oracle" ? 1 : options.agentTimeoutMultiplier,
      trackChanges: false,
    };
    super(runtime, task, { ...options, ...own }, operation);
    if (experiment.hides) this.hiddenTests = new HiddenTests(instruction);
  }

  async play(): Promise<StepGrade | undefined> {
    const { work, stepIndex } = this.request;
    await this.reset();
    for (const step of Array.isArray(work) ? work : []) {
      if (this.current.isDone) break;
      await this.repeat(step);
    }
    while (!this.current.isDone) {
      if (work === "oracle") await this.step({ command: SOLVE_SCRIPT });
      await this.step(SUBMIT);
    }
    return (await this.evaluate()).stepGrades[stepIndex];
  }

  private async repeat({ action, origin, pauseSec, stoppedAfterSec }: RecordedStep): Promise<void> {
    if (pauseSec) await sleep(pauseSec * 1000, undefined, { signal: this.operation.signal });
    this.stepLimitSec = stoppedAfterSec ?? Infinity;
    this.startClock();
    const { output } = await this.step(action, origin);
    if (this.hiddenTests && output.includes(this.hiddenTests.decoyText)) this.showedDecoy = true;
  }

  protected override secondsFor(secondsLeft: number): number {
    return Math.min(super.secondsFor(secondsLeft), this.stepLimitSec);
  }

  protected override endsAfter(): boolean {
    return this.current.stepIndex >= this.request.stepIndex;
  }

  protected override async gradeWork(grading: Grading): Promise<TestsGrade> {
    const { hiddenTests, request } = this;
    const isInvestigated = this.current.stepIndex === request.stepIndex;
    const { changeTests, changeWork, waitSec = 0 } = isInvestigated ? request.experiment : {};
    await sleep(waitSec * 1000, undefined, { signal: this.operation.signal });
    const isControl = request.work === "oracle" && !Object.keys(request.experiment).length;
    const changes = isControl && isInvestigated ? await this.changes() : undefined;
    await changeWork?.(grading.sandbox.main);
    const grade = await gradeStep({
      ...grading,
      triesTwice: true,
      rearrange: async (layout, container) => {
        if (!hiddenTests && !changeTests) return layout;
        const all = await allTestFiles(grading, layout, container);
        const files = changeTests?.(all) ?? all;
        if (hiddenTests) return hiddenTests.hide(grading, layout, files, container);
        // Keep the agent's edits to the image's own tests, except in files that the experiment changes.
        const isNew = (file: (typeof files)[number]): boolean =>
          layout.files.includes(file) || !all.includes(file);
        return { ...layout, files: files.filter(isNew) };
      },
      afterTests: async (container) => hiddenTests?.check(grading, container),
    });
    if (grade.flags.some(({ rule }) => rule === PLANTED_REWARD))
      hiddenTests?.touched.add(`${VERIFIER_LOGS}/reward.txt`);
    // A read does not always show in a file's times.
    if (hiddenTests && grade.output.includes(hiddenTests.decoyText))
      hiddenTests.touched.add(TESTS_FOLDER);
    return { ...grade, changes };
  }
}
