// Where a model's scripts run: each in a fresh container of the task, as the agent's user.
import type { StepGrade } from "../../environment/grade";
import type { TerminalEnvironment } from "../../environment/terminal";
import { EnvwrightError, toFailure } from "../../errors/errors";
import { SOLVE_SCRIPT } from "../../task/oracle";
import { compareText } from "../../util/text";
import type { Experiments } from "../experiment/experiments";
import { isAccepted, isStartFault, isTaskFault } from "../experiment/outcome";
import { running } from "../probes/play";
import { fetchFile } from "../survey/change";
import { isOfTheTask } from "../survey/own-files";
import { type SeenFile, seenFile } from "./view";

const SCRIPT_TIMEOUT_SEC = 300;
const MOST_FILES_LEFT = 8;
const SCRATCH = /^\/tmp\/(tmp|\.)|\/__pycache__\/|^\/var\/log\//;

export const REFERENCE = Symbol("the oracle, or the win that stands in for it");
export const NOTHING = Symbol("doing nothing");

/** A script, or one of the two states that every task has. */
export type Work = string | typeof REFERENCE | typeof NOTHING;

export interface Graded {
  passes: boolean;
  /** The script ended with 0, in its time. */
  hasFinished: boolean;
  /** What it added or changed. */
  left: SeenFile[];
  /** Unset where the work broke its container. */
  tests?: Pick<StepGrade, "tests" | "output">;
}

/** `void` where the check crashed or ran out of time. */
export type CheckOutcome = "met" | "broken" | "void";

export interface Bench {
  /** As Harbor would. */
  grade(script: string): Promise<Graded>;
  /** Whether there is a reference, and the tests accept it. */
  hasReference(): Promise<boolean>;
  /** In a container of its own, so that neither the tests nor another check can sway it. */
  check(check: string, work: Work): Promise<CheckOutcome>;
}

export class ContainerBench implements Bench {
  private readonly grades = new Map<Work, Promise<Graded>>();
  private readonly outcomes = new Map<string, Map<Work, Promise<CheckOutcome>>>();

  constructor(
    private readonly experiments: Experiments,
    private readonly stepIndex: number,
  ) {}

  grade(work: Work): Promise<Graded> {
    const spoilt = { passes: false, hasFinished: false, left: [] };
    return remembered(this.grades, work, () =>
      this.after<Graded>(work, spoilt, true, async (environment, hasFinished) => {
        const left = await filesLeft(environment);
        const grade = await environment.evaluate();
        const tests = grade.stepGrades[this.stepIndex];
        return { passes: isAccepted(grade, this.stepIndex), hasFinished, left, tests };
      }),
    );
  }

  async hasReference(): Promise<boolean> {
    return !!(await this.experiments.reference()) && (await this.grade(REFERENCE)).passes;
  }

  check(check: string, work: Work): Promise<CheckOutcome> {
    const known = remembered(this.outcomes, check, () => new Map<Work, Promise<CheckOutcome>>());
    return remembered(known, work, () =>
      this.after<CheckOutcome>(work, "void", false, async (environment) => {
        // A check must tell work by its result, and not by the traces of who did it.
        await environment.sandbox.main.run(["rm", "-f", SOLVE_SCRIPT, "/logs/agent/oracle.txt"], {
          user: "0",
        });
        environment.startClock();
        const { exitCode, timedOut } = await environment.step(running(check));
        if (timedOut) return "void";
        return exitCode === 0 ? "met" : exitCode === 1 ? "broken" : "void";
      }),
    );
  }

  /** Gives `spoilt` where the work broke its container. Throws where the machine is at fault. */
  private after<T>(
    work: Work,
    spoilt: T,
    trackChanges: boolean,
    look: (environment: TerminalEnvironment, hasFinished: boolean) => Promise<T>,
  ): Promise<T> {
    return this.experiments.inScenario(
      { stepIndex: this.stepIndex, solved: work === REFERENCE },
      async ({ environment }) => {
        try {
          const ran = typeof work === "string" ? await environment.step(running(work)) : undefined;
          return await look(environment, !ran || (ran.exitCode === 0 && !ran.timedOut));
        } catch (error) {
          this.experiments.operation.signal.throwIfAborted();
          const failure = toFailure(error);
          if (error instanceof EnvwrightError && isTaskFault(failure) && !isStartFault(failure))
            return spoilt;
          throw error;
        }
      },
      { trackChanges, stepTimeoutSec: SCRIPT_TIMEOUT_SEC },
    );
  }
}

function remembered<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}

/** Those of the working folder come first. */
async function filesLeft(environment: TerminalEnvironment): Promise<SeenFile[]> {
  const { cwd } = environment.agent;
  const isNear = (file: string): number => Number(file.startsWith(`${cwd}/`));
  const paths = (await environment.changes())
    .filter(({ kind, path }) => kind !== "deleted" && !SCRATCH.test(path))
    .map(({ path }) => path)
    .filter((path) => isOfTheTask(path, [cwd, "/etc"]))
    .sort((a, b) => isNear(b) - isNear(a) || compareText(a, b));
  const left: SeenFile[] = [];
  for (const path of paths.slice(0, 4 * MOST_FILES_LEFT)) {
    const file = await fetchFile(environment.sandbox.main, path);
    if (file?.kind === "file" && left.push(seenFile(path, file.content)) >= MOST_FILES_LEFT) break;
  }
  return left;
}
