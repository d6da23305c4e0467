import { SUBMIT } from "../../environment/environment";
import type { Grade } from "../../environment/grade";
import type { PreparedTask } from "../../environment/prepare";
import type { Runtime } from "../../environment/runtime";
import type { TerminalEnvironment, TerminalOptions } from "../../environment/terminal";
import { testTimeLimit } from "../../environment/test-time";
import { SOLVE_SCRIPT } from "../../task/oracle";
import { hasOracle, type Task } from "../../task/task";
import { toFailure } from "../../errors/errors";
import { once, onlyEvents, type Operation } from "../../util/operation";
import type { Settings } from "../../workspace/settings";
import { type OracleRun, runOracle } from "./oracle-run";
import { isStartFault, unsteadyStart } from "./outcome";
import { enterScenario, type OpenScenario, type ScenarioOptions, UNTOUCHED } from "./enter";
import { findStandIn, type Reference, referenceTo, type StandIn } from "./reference";
import { isWorkedOn, type Scenario } from "./scenario";
import { type StepSurvey, surveyStep } from "../survey/survey";

export interface Played {
  grade: Grade;
  /** False where the episode failed on the way to its scenario. */
  wasEntered: boolean;
  /** The mutation was not in force when the tests judged, so their word says nothing. */
  isVoid?: boolean;
}

/** One task under verification: the episodes that its checks share, each run at most once. */
export class Experiments {
  image?: string;
  private oracleRun?: Promise<OracleRun>;
  private search?: Promise<StandIn>;

  constructor(
    readonly runtime: Runtime,
    readonly task: Task,
    readonly settings: Settings["verify"],
    private readonly surveys: boolean,
    readonly operation: Operation,
  ) {}

  async build(operation = this.operation): Promise<PreparedTask> {
    const prepared = await this.runtime.withSlot(() => this.runtime.prepare(this.task, operation));
    this.image = prepared.blueprint.imageId;
    return prepared;
  }

  /** Whose work a solved scenario holds. Unset where there is no right work to start from. */
  async reference(): Promise<Reference | undefined> {
    if (hasOracle(this.task)) return { origin: "oracle", label: "the oracle" };
    const { chosen } = await this.standIn();
    return chosen && referenceTo(chosen.win);
  }

  /** The first run of the reference. */
  oracle(): Promise<OracleRun> {
    return (this.oracleRun ??= hasOracle(this.task)
      ? this.runReference()
      : this.standIn().then(({ chosen }) => chosen?.run ?? this.runReference()));
  }

  standIn(): Promise<StandIn> {
    return (this.search ??= findStandIn(this, (rollout) => this.runReference(rollout)));
  }

  private runReference(rollout?: string[][]): Promise<OracleRun> {
    return this.inScenario(
      { ...UNTOUCHED, rollout },
      ({ environment }) => runOracle(environment, this.task, this.surveys),
      { withSolution: true, trackChanges: this.surveys },
      this.operation,
    );
  }

  readonly nop = once(() => this.play(UNTOUCHED));

  /** For each step: what the agent finds, and what the oracle makes of it. */
  readonly survey = once(async (): Promise<StepSurvey[]> => {
    const work = (await this.reference()) ? (await this.oracle()).steps : [];
    const surveys: StepSurvey[] = [];
    // With no reference there is no way to the start of a later step.
    for (let stepIndex = 0; stepIndex < Math.max(1, work.length); stepIndex++) {
      surveys.push(
        await this.inScenario({ stepIndex, solved: false }, ({ environment }) =>
          surveyStep(environment, this.task, stepIndex, work[stepIndex], this.operation.signal),
        ),
      );
    }
    return surveys;
  });

  /** Runs `work` on a scenario in a fresh environment, in a slot. By default its output is not shown. */
  async inScenario<T>(
    scenario: Scenario,
    work: (open: OpenScenario) => Promise<T>,
    options: ScenarioOptions = {},
    operation = onlyEvents(this.operation, "note"),
  ): Promise<T> {
    // Before the slot, since finding the rollout takes one.
    if (isWorkedOn(scenario) && !scenario.rollout && !hasOracle(this.task))
      scenario = { ...scenario, rollout: (await this.standIn()).chosen?.commands };
    return this.runtime.withSlot(async () => {
      operation.signal.throwIfAborted();
      const open = await enterScenario(this.runtime, this.task, scenario, options, operation);
      return work(open).finally(() => open.environment.close());
    });
  }

  /** Plays a scenario to its end and grades it. A fault gives a grade with a failure. */
  play(scenario: Scenario, options?: ScenarioOptions): Promise<Played> {
    let wasEntered = false;
    const work = async ({ environment, applied }: OpenScenario): Promise<Played> => {
      wasEntered = true;
      const grade = await finish(environment, scenario);
      return {
        grade,
        wasEntered,
        isVoid: applied && grade.reward === 1 && !(await applied.stillHolds()),
      };
    };
    return this.inScenario(scenario, work, options).catch((error: unknown) => ({
      grade: { reward: null, failure: toFailure(error), stepGrades: [] },
      wasEntered,
    }));
  }

  /**
   * Plays a scenario whose work is wrong on purpose. A container that never came up has not caught
   * that work, so the scenario is played again, and then throws.
   */
  async attempt(scenario: Scenario, options?: ScenarioOptions): Promise<Played> {
    const hasLaterStep = scenario.stepIndex + 1 < this.task.steps.length;
    for (let triesLeft = 1; ; triesLeft--) {
      const played = await this.play(scenario, options);
      const { failure } = played.grade;
      // Only the start of a later step comes after the work, and so may be spoilt by it.
      if (!failure || !isStartFault(failure) || (played.wasEntered && hasLaterStep)) return played;
      if (!triesLeft) throw unsteadyStart(failure);
    }
  }

  /** For an episode whose work is wrong on purpose, and so may hang the tests. */
  async shortTestLimit(): Promise<TerminalOptions> {
    if (!(await this.reference())) return {};
    return { maxTestSec: testTimeLimit((await this.oracle()).seconds) };
  }

  async close(): Promise<void> {
    const found = await this.search?.catch(() => undefined);
    const run = found?.chosen?.run ?? (await this.oracleRun?.catch(() => undefined));
    await run?.snapshot?.remove();
  }
}

/** Ends a scenario that has been entered: the later steps are solved if this one was. */
async function finish(environment: TerminalEnvironment, { solved }: Scenario): Promise<Grade> {
  while (solved && environment.state().hasNextInstruction) {
    if ((await environment.step(SUBMIT)).done) break;
    await environment.step({ command: SOLVE_SCRIPT });
  }
  return environment.evaluate();
}
