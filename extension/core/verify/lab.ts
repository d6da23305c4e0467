import { SUBMIT } from "../environment/environment";
import type { Grade } from "../environment/grade";
import type { PreparedTask } from "../environment/prepare";
import type { Runtime } from "../environment/runtime";
import type { TerminalEnvironment, TerminalOptions } from "../environment/terminal";
import { SOLVE_SCRIPT } from "../task/oracle";
import { hasOracle, type Task } from "../task/task";
import { toFailure } from "../workspace/errors";
import { once, onlyEvents, type Operation } from "../workspace/operation";
import type { Settings } from "../workspace/settings";
import { type OracleRun, runOracle } from "./oracle-run";
import { enterScene, environmentFor, type Scene } from "./scene";
import { type PartSurvey, surveyPart } from "./survey";

export interface Played {
  grade: Grade;
  /** The mutation was not in force when the tests judged, so their word says nothing. */
  isVoid?: boolean;
}

/** A wrong solution may hang the tests. Past this multiple of the oracle's time, it has lost. */
const PATIENCE = { factor: 10, leastSec: 30 };

/** One task under verification: the episodes that its checks share, each run at most once. */
export class Lab {
  image?: string;
  private oracleRun?: Promise<OracleRun>;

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

  oracle(): Promise<OracleRun> {
    return (this.oracleRun ??= this.within(
      { part: 0, solved: true },
      (environment) => runOracle(environment, this.task, this.surveys),
      { trackChanges: this.surveys },
      this.operation,
    ));
  }

  readonly nop = once(() => this.play({ part: 0, solved: false }));

  /** For each part: what the agent finds, and what the oracle makes of it. */
  readonly survey = once(async (): Promise<PartSurvey[]> => {
    const work = hasOracle(this.task) ? (await this.oracle()).parts : [];
    const surveys: PartSurvey[] = [];
    // With no oracle there is no way to the start of a later part.
    for (let part = 0; part < Math.max(1, work.length); part++) {
      const scene = { part, solved: false };
      surveys.push(
        await this.within(scene, async (environment) => {
          await enterScene(environment, scene, this.operation.signal);
          return surveyPart(environment, this.task, part, work[part], this.operation.signal);
        }),
      );
    }
    return surveys;
  });

  /** Runs `work` on a fresh environment, in a slot. Only a watched one reports its output. */
  within<T>(
    scene: Scene,
    work: (environment: TerminalEnvironment) => Promise<T>,
    options: TerminalOptions = {},
    operation = onlyEvents(this.operation, "note"),
  ): Promise<T> {
    return this.runtime.withSlot(async () => {
      operation.signal.throwIfAborted();
      const environment = environmentFor(this.runtime, this.task, scene, options, operation);
      try {
        return await work(environment);
      } finally {
        await environment.close();
      }
    });
  }

  /** Plays a scene to its end and grades it. A fault gives a grade with a failure. */
  play(scene: Scene, options?: TerminalOptions): Promise<Played> {
    const work = async (environment: TerminalEnvironment): Promise<Played> => {
      const applied = await enterScene(environment, scene, this.operation.signal);
      const grade = await finish(environment, scene);
      return { grade, isVoid: applied && grade.reward === 1 && !(await applied.stillHolds()) };
    };
    return this.within(scene, work, options).catch((error: unknown) => ({
      grade: { reward: null, failure: toFailure(error), legs: [] },
    }));
  }

  /** The options for an episode whose work is wrong on purpose. */
  async impatient(): Promise<TerminalOptions> {
    if (!hasOracle(this.task)) return {};
    const { seconds } = await this.oracle();
    return { maxTestSec: Math.ceil(Math.max(PATIENCE.leastSec, PATIENCE.factor * seconds)) };
  }

  async close(): Promise<void> {
    const run = await this.oracleRun?.catch(() => undefined);
    await run?.snapshot?.remove();
  }
}

/** Ends a scene that has been entered: the later parts are solved if this one was. */
export async function finish(environment: TerminalEnvironment, { solved }: Scene): Promise<Grade> {
  while (solved && environment.state().hasNextLeg) {
    if ((await environment.step(SUBMIT)).done) break;
    await environment.step({ command: SOLVE_SCRIPT });
  }
  return environment.evaluate();
}
