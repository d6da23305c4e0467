// What the mutants, leak and tamper checks know of one step of a task.
import type { TerminalEnvironment } from "../../environment/terminal";
import { listCommands } from "../../sandbox/processes";
import type { SandboxFile } from "../../sandbox/sandbox";
import { TaskSource, type TextFile } from "../../task/lint/source";
import type { TaskStep } from "../../task/steps";
import type { Task } from "../../task/task";
import { type Change, fetchFile, kindOfChange } from "./change";
import { type Instruction, readInstructionOf } from "../../task/instruction";
import { type History, readHistories } from "../leak/history";
import type { OracleWork } from "../experiment/oracle-run";
import { type Observed, observedFrom, sightingFromCode, watchTests } from "./observe";
import { filesAmong } from "./read-times";
import { TestCode } from "./test-code";
import { readStartState, type StartState } from "./start-state";

export interface StepSurvey {
  index: number;
  taskStep: TaskStep;
  instruction: Instruction;
  tests: TestCode;
  observed: Observed;
  solution: TextFile[];
  start: StartState;
  histories: History[];
  /** What the oracle changed, without by-products. Empty if there is no oracle. */
  changes: Change[];
  repositories: string[];
  unseenChanges: number;
  /** The command lines of the processes that the oracle left running. */
  services: string[];
}

/** `environment` stands at the start of the step. */
export async function surveyStep(
  environment: TerminalEnvironment,
  task: Task,
  index: number,
  work: OracleWork | undefined,
  signal: AbortSignal,
): Promise<StepSurvey> {
  const taskStep = task.steps[index] as TaskStep;
  const { main } = environment.sandbox;
  const agent = { ...environment.agent, signal };
  const running = (await listCommands(main)).map(({ command }) => command);

  const earlier = new Map(work?.atStart.map((touched) => [touched.path, touched.file]));
  const changes: Change[] = [];
  for (const { path, kind, file: after } of work?.atEnd ?? []) {
    let before: SandboxFile | undefined = earlier.get(path);
    if (!earlier.has(path) && kind !== "added") before = await fetchFile(main, path);
    earlier.delete(path);
    changes.push({ path, before, after });
  }
  // What an earlier step added and this one removed no longer differs from the image.
  if (!work?.unseen) {
    for (const [path, before] of earlier) {
      if (before?.kind === "file") changes.push({ path, before });
    }
  }

  const source = new TaskSource(task.files);
  const solutionFolders = taskStep.solutionFolder ? [taskStep.solutionFolder] : [];
  const sought = [
    ...changes.flatMap(({ after }) => after ?? []),
    ...source.below(...taskStep.testFolders, ...solutionFolders),
  ].filter(({ kind }) => kind === "file");
  const sizes = [...new Set(sought.map(({ size }) => size))];
  const start = await readStartState(main, agent, sizes);
  const histories = await readHistories(main, agent, start.repositories, sizes);
  const tests = await TestCode.read(task, taskStep);
  const contents = new Map(
    [...start.files, ...changes.flatMap(({ after }) => after ?? [])]
      .filter(({ kind }) => kind !== "folder")
      .map(({ path, content }) => [path, content]),
  );
  // Too large to study, or not for the agent to read.
  const unknown = (
    work?.sighting?.read ?? tests.pathUses(agent.cwd).map(({ path }) => path)
  ).filter((path) => !contents.has(path) && !path.startsWith("/tests/"));
  for (const path of await filesAmong(main, unknown)) contents.set(path, undefined);
  // Last, since the tests may change the container.
  const sighting =
    work?.sighting ??
    (environment.gradesInPlace
      ? await watchTests(environment, task, index).catch(() => undefined)
      : undefined) ??
    sightingFromCode(tests, agent.cwd, [...contents.keys()]);
  signal.throwIfAborted();
  return {
    index,
    taskStep,
    instruction: await readInstructionOf(task, index, agent.cwd),
    tests,
    observed: observedFrom(sighting, contents),
    solution: await source.textsBelow(...solutionFolders),
    start,
    histories,
    changes: changes.filter((change) => kindOfChange(change) !== "none"),
    repositories: work?.repositories ?? [],
    unseenChanges: work?.unseen ?? 0,
    services: (work?.commands ?? []).filter(
      (command) =>
        !running.includes(command) && !/^(sleep|tail|head) |\/logs\/agent\//.test(command),
    ),
  };
}
