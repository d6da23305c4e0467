import * as z from "zod";
import { changesSince, listAtStart } from "../sandbox/changes";
import { resolveVariables } from "../sandbox/consent";
import type { Attachment, Blueprint, ExecOptions, FileChange, Sandbox } from "../sandbox/sandbox";
import { requireSolutionFolder, SOLVE_SCRIPT } from "../task/oracle";
import { readInstruction, type Task } from "../task/task";
import { EnvwrightError } from "../errors/errors";
import { validate } from "../files/files";
import { onlyEvents, type Operation } from "../util/operation";
import { agentChanges } from "./agent-changes";
import { combineSteps, endsTrial } from "./combine";
import {
  type Action,
  type Checkpoint,
  type Environment,
  type EnvironmentState,
  isSubmit,
  type Origin,
  type Transition,
} from "./environment";
import type { Grade, StepGrade } from "./grade";
import { gradeStep, type Grading, type TestsGrade } from "./grader";
import type { PreparedStep, PreparedTask } from "./prepare";
import type { Runtime } from "./runtime";
import { runScript } from "./scripts";
import { hideTests, setUpStep, setUpSandbox, SOLUTION_FOLDER } from "./setup";
import { PersistentShell } from "./shell";
import { taskUpload } from "./uploads";

/** Used where a task sets no limit. Harbor would wait for ever, and so hang a batch. */
export const DEFAULT_ORACLE_TIMEOUT_SEC = 1800;

export interface TerminalOptions {
  stepTimeoutSec?: number;
  /** Scales the time that the task gives its agent. */
  agentTimeoutMultiplier?: number;
  /** Puts the oracle in /solution, where the command `SOLVE_SCRIPT` runs it as Harbor does. */
  withSolution?: boolean;
  /** Lists the changed files in the grade. */
  trackChanges?: boolean;
  /** Cuts the tests' time short, for work that is wrong on purpose and may hang them. */
  maxTestSec?: number;
  /** Starts from this instead of the task's own image. */
  snapshot?: Blueprint;
  /** Gives the signal by which a person stops the command that is about to run. */
  interruption?: () => AbortSignal | undefined;
}

const checkpointSchema = z.object({
  steps: z.array(
    z.object({
      action: z.record(z.string(), z.unknown()),
      origin: z.enum(["agent", "stage", "clock"]),
    }),
  ),
});

interface Episode {
  prepared: PreparedTask;
  sandbox: Sandbox;
  stepIndex: number;
  shells: Map<string | undefined, PersistentShell>;
  steps: z.infer<typeof checkpointSchema>["steps"];
  stepGrades: StepGrade[];
  staged: string[];
  deadline?: number;
  agentTimedOut: boolean;
  isDone: boolean;
}

/**
 * A Harbor task in its containers, graded as Harbor grades it. That is what verification needs.
 * An agent gets a `GuardedEnvironment`.
 */
export class TerminalEnvironment implements Environment {
  private episode?: Episode;

  constructor(
    protected readonly runtime: Runtime,
    protected readonly task: Task,
    protected readonly options: TerminalOptions,
    protected readonly operation: Operation,
  ) {}

  async reset(): Promise<string> {
    await this.close();
    const prepared = await this.runtime.prepare(this.task, this.operation);
    this.operation.signal.throwIfAborted();
    const sandbox = await (this.options.snapshot ?? prepared.blueprint).start(this.operation);
    const blank = {
      stepIndex: 0,
      steps: [],
      stepGrades: [],
      staged: [],
      agentTimedOut: false,
      isDone: false,
    };
    this.episode = { prepared, sandbox, shells: new Map(), ...blank };
    await setUpSandbox(sandbox, prepared, this.operation, { hasFixtures: !!this.options.snapshot });
    if (this.options.trackChanges) {
      // If this container fails to give it, a later episode tries again.
      const forget = (): undefined => (prepared.startListing = undefined);
      await (prepared.startListing ??= listAtStart(sandbox.main).catch(forget));
    }
    return this.beginStep(0);
  }

  async step(action: Action, origin: Origin = "agent"): Promise<Transition> {
    const episode = this.current;
    if (episode.isDone) return { output: "", exitCode: null, done: true };
    episode.steps.push({ action, origin });
    const secondsLeft = ((episode.deadline ?? Infinity) - Date.now()) / 1000;
    if (origin === "clock" || (origin === "agent" && secondsLeft <= 0)) {
      episode.agentTimedOut = true;
      return this.endLeg();
    }
    if (isSubmit(action)) return this.endLeg();
    if (typeof action.command !== "string") {
      const output = 'An action is {"command": "…"} or {"submit": true}.';
      return { output, exitCode: null, done: false };
    }

    const result = await this.execute(action.command, origin === "stage" ? Infinity : secondsLeft);
    if (origin === "stage") {
      episode.staged.push(action.command);
      this.startClock();
    } else if (result.timedOut && Date.now() >= (episode.deadline ?? Infinity)) {
      episode.agentTimedOut = true;
    }
    return { ...result, done: false };
  }

  observe(): Promise<string> {
    return readInstruction(this.task, this.taskStep);
  }

  async evaluate(): Promise<Grade> {
    const episode = this.current;
    while (!episode.isDone) await this.endLeg();
    if (episode.stepGrades.length === episode.stepIndex) await this.finishStep();
    return combineSteps(episode.stepGrades, this.task.config);
  }

  state(): EnvironmentState {
    const { stepIndex: stepIndex = 0, staged = [], deadline, isDone = false } = this.episode ?? {};
    const hasNextInstruction = !isDone && stepIndex + 1 < this.task.steps.length;
    return {
      leg: stepIndex,
      stepIndex,
      hasNextInstruction,
      task: this.task,
      staged: [...staged],
      deadline,
    };
  }

  extendTime(ms: number): void {
    if (this.current.deadline !== undefined) this.current.deadline += ms;
  }

  /** A container's processes cannot be saved, so a checkpoint holds the steps that led here. */
  save(): Promise<Checkpoint> {
    return Promise.resolve({ steps: structuredClone(this.current.steps) });
  }

  async restore(checkpoint: Checkpoint): Promise<void> {
    const { steps } = validate(checkpointSchema, checkpoint, "the checkpoint");
    await this.reset();
    for (const { action, origin } of steps) await this.step(action, origin);
  }

  async close(): Promise<void> {
    const { episode } = this;
    this.episode = undefined;
    episode?.shells.forEach((shell) => shell.close());
    await episode?.sandbox.remove();
  }

  /** For the verifier's checks, which work on the container itself. Never hand it to a policy. */
  get sandbox(): Sandbox {
    return this.current.sandbox;
  }

  /** What differs from the start. It is quick only with `trackChanges`. */
  async changes(): Promise<FileChange[]> {
    const { sandbox, prepared } = this.current;
    return agentChanges(await changesSince(sandbox.main, await prepared.startListing));
  }

  /** Restarts the agent's time limit, so that preparing its container is not counted. */
  startClock(): void {
    const timeoutSec =
      (this.taskStep.agent.timeoutSec ?? Infinity) * (this.options.agentTimeoutMultiplier ?? 1);
    this.current.deadline = Number.isFinite(timeoutSec)
      ? Date.now() + timeoutSec * 1000
      : undefined;
  }

  /** Who the agent is, and where it starts. */
  get agent(): ExecOptions & { cwd: string } {
    return { user: this.taskStep.agent.user, cwd: this.current.prepared.blueprint.workdir };
  }

  /** Whether the current step's tests run in the agent's container. */
  get gradesInPlace(): boolean {
    return !this.taskStep.separateVerifier;
  }

  /** An interactive shell as the agent's user. A person at it has no time limit. */
  openTerminal(env: Record<string, string> = {}): Promise<Attachment> {
    this.current.deadline = undefined;
    const options = { ...this.agent, env: { TERM: "xterm-256color", ...env }, tty: true };
    return this.sandbox.main.attach(["bash", "-i"], options);
  }

  /** Grades the current step and goes on, for a person who wants to see where they stand. */
  async runTests(
    edited: Task = this.task,
    { maxTestSec = Infinity, isQuiet = false } = {},
  ): Promise<StepGrade> {
    const { prepared, sandbox } = this.current;
    const { verifier } = this.taskStep;
    const timeoutSec = Math.min(verifier.timeoutSec, maxTestSec);
    const stepGrade = await gradeStep({
      // The files of the tests are taken as they are now. The containers stay as they were built.
      prepared: { ...prepared, task: edited },
      taskStep: { ...this.taskStep, verifier: { ...verifier, timeoutSec } },
      sandbox,
      isLast: false,
      rewardKey: this.runtime.workspace.settings.reward_key,
      operation: isQuiet ? onlyEvents(this.operation) : this.operation,
    });
    await hideTests(sandbox, prepared, this.taskStep);
    return { ...stepGrade, agentTimedOut: false };
  }

  protected async gradeWork(grading: Grading): Promise<TestsGrade> {
    const changes = this.options.trackChanges ? await this.changes() : undefined;
    return { ...(await gradeStep(grading)), changes };
  }

  /** Whether a multi-step trial stops after the step that has just been graded. */
  protected endsAfter(stepGrade: StepGrade): boolean {
    return endsTrial(this.taskStep, stepGrade);
  }

  /** The time that the next command has. */
  protected secondsFor(secondsLeft: number): number {
    const { stepTimeoutSec = this.runtime.workspace.settings.run.step_timeout_sec } = this.options;
    return Math.min(stepTimeoutSec, secondsLeft);
  }

  protected get current(): Episode {
    if (this.episode) return this.episode;
    throw new EnvwrightError("not-started", "The episode has not started.", "Reset it first.");
  }

  protected get taskStep(): PreparedStep {
    const { prepared, stepIndex } = this.current;
    return prepared.steps[stepIndex] as PreparedStep;
  }

  private async beginStep(stepIndex: number): Promise<string> {
    const episode = Object.assign(this.current, { stepIndex, staged: [], agentTimedOut: false });
    await setUpStep(episode.sandbox, episode.prepared, this.taskStep, this.operation);
    if (this.options.withSolution) {
      const user = this.taskStep.agent.user ?? episode.prepared.blueprint.user;
      const folder = requireSolutionFolder(this.taskStep);
      const files = await taskUpload(this.task, folder, SOLUTION_FOLDER, user);
      await episode.sandbox.main.upload(files, [SOLUTION_FOLDER]);
    }
    this.startClock();
    return this.observe();
  }

  private async execute(command: string, secondsLeft: number): Promise<Omit<Transition, "done">> {
    const { sandbox, shells } = this.current;
    const { withSolution } = this.options;
    const env = withSolution
      ? {
          DEBIAN_FRONTEND: "noninteractive",
          ...resolveVariables(this.task.config.solution.env, this.runtime.consent),
        }
      : {};
    const options = { ...this.agent, env };
    if (withSolution && command === SOLVE_SCRIPT) {
      const timeoutSec = Number.isFinite(secondsLeft) ? secondsLeft : DEFAULT_ORACLE_TIMEOUT_SEC;
      const script = { ...options, command, logFile: "/logs/agent/oracle.txt", timeoutSec };
      const result = await runScript(sandbox.main, script, this.operation);
      return { ...result, exitCode: result.exitCode ?? 124, timedOut: result.exitCode === null };
    }
    const shell =
      shells.get(options.user) ?? new PersistentShell(sandbox.main, options, this.operation.signal);
    shells.set(options.user, shell);
    return shell.run(command, this.secondsFor(secondsLeft), this.options.interruption?.());
  }

  private async endLeg(): Promise<Transition> {
    const episode = this.current;
    // The last step is graded by `evaluate`; an earlier one decides whether there is a next.
    episode.isDone = !this.state().hasNextInstruction || this.endsAfter(await this.finishStep());
    const output = episode.isDone ? "" : await this.beginStep(episode.stepIndex + 1);
    return { output, exitCode: null, done: episode.isDone };
  }

  private async finishStep(): Promise<StepGrade> {
    const { prepared, sandbox, stepGrades, agentTimedOut } = this.current;
    await sandbox.main.requireRunning();
    const isLast = !this.state().hasNextInstruction;
    const { verifier } = this.taskStep;
    const timeoutSec = Math.min(verifier.timeoutSec, this.options.maxTestSec ?? Infinity);
    const graded = await this.gradeWork({
      prepared,
      taskStep: { ...this.taskStep, verifier: { ...verifier, timeoutSec } },
      sandbox,
      isLast,
      rewardKey: this.runtime.workspace.settings.reward_key,
      operation: this.operation,
    });
    const stepGrade = { ...graded, agentTimedOut };
    stepGrades.push(stepGrade);
    return stepGrade;
  }
}
