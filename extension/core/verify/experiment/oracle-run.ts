// The first run of the oracle, which also notes what it changes.
import { SUBMIT } from "../../environment/environment";
import type { Grade } from "../../environment/grade";
import { isEpisodeShell } from "../../environment/shell";
import type { TerminalEnvironment } from "../../environment/terminal";
import { testTimeLimit } from "../../environment/test-time";
import { listCommands } from "../../sandbox/processes";
import type { FileChange, SandboxFile, Snapshot } from "../../sandbox/sandbox";
import { SOLVE_SCRIPT } from "../../task/oracle";
import type { Task } from "../../task/task";
import { fetchFile } from "../survey/change";
import { type Instruction, readInstructionOf } from "../../task/instruction";
import { type Sighting, watchTests } from "../survey/observe";
import { gitFolderOf, isLeftByTools } from "../survey/paths";

const MAX_SURVEYED_FILES = 200;

/** From this time on, mutants start from a copy of the oracle's files instead of running it again. */
const SLOW_ORACLE_SEC = 3;

/** A path that differs from the image. */
export interface Touched extends FileChange {
  /** Unset if it is gone. */
  file?: SandboxFile;
}

export interface OracleWork {
  output: string;
  exitCode: number | null;
  timedOut: boolean;
  /** What differed before the oracle began, through a service or an earlier step. */
  atStart: Touched[];
  atEnd: Touched[];
  /** Repositories whose references or objects it changed. */
  repositories: string[];
  /** Changed paths past the limit. */
  unseen: number;
  /** The command lines of the processes that ran when it ended. */
  commands: string[];
  /** What the tests did with its work. Only the last step has it, since watching leaves traces. */
  sighting?: Sighting;
}

export interface OracleRun {
  grade: Grade;
  steps: OracleWork[];
  /** Of the oracle and the tests together. */
  seconds: number;
  snapshot?: Snapshot;
}

/** `environment` stands at the start, with the oracle in place. */
export async function runOracle(
  environment: TerminalEnvironment,
  task: Task,
  surveys: boolean,
): Promise<OracleRun> {
  const { sandbox } = environment;
  const start = performance.now();
  const steps: OracleWork[] = [];
  let snapshot: Snapshot | undefined;
  try {
    do {
      const instruction = await readInstructionOf(task, steps.length, environment.agent.cwd);
      const look = (): Promise<ChangedFiles> =>
        surveys ? changedFiles(environment, instruction) : NOT_TRACKED;
      const before = await look();
      environment.startClock();
      const began = performance.now();
      const { output, exitCode, timedOut } = await environment.step({ command: SOLVE_SCRIPT });
      const isSlow = performance.now() - began > SLOW_ORACLE_SEC * 1000;
      // Before the look, whose own processes would pass for services.
      const running = surveys ? await listCommands(sandbox.main) : [];
      const after = await look();
      const gitFiles = after.gitFiles.filter((file) => !before.gitFiles.includes(file));
      steps.push({
        output,
        exitCode,
        timedOut: timedOut ?? false,
        atStart: before.touched,
        atEnd: after.touched,
        repositories: [...new Set(gitFiles.flatMap((file) => gitFolderOf(file) ?? []))],
        unseen: after.unseen,
        commands: running
          .map(({ command }) => command)
          .filter((command) => !isEpisodeShell(command)),
      });
      if (surveys && isSlow && !timedOut && task.steps.length === 1) {
        snapshot = await sandbox.snapshot?.().catch(() => undefined);
      }
    } while (environment.state().hasNextInstruction && !(await environment.step(SUBMIT)).done);
    const grade = await environment.evaluate();
    const seconds = (performance.now() - start) / 1000;
    const last = steps.at(-1);
    if (surveys && last && grade.reward === 1 && environment.gradesInPlace) {
      const watched = watchTests(environment, task, steps.length - 1, testTimeLimit(seconds));
      // Tests may leave their container unfit for a second run. The survey then makes its own.
      last.sighting = await watched.catch(() => undefined);
    }
    return { grade, steps, seconds, snapshot };
  } catch (error) {
    await snapshot?.remove();
    throw error;
  }
}

interface ChangedFiles {
  touched: Touched[];
  gitFiles: string[];
  unseen: number;
}

const NOT_TRACKED = Promise.resolve<ChangedFiles>({ touched: [], gitFiles: [], unseen: 0 });

async function changedFiles(
  environment: TerminalEnvironment,
  instruction: Instruction,
): Promise<ChangedFiles> {
  const container = environment.sandbox.main;
  const all = await environment.changes();
  const named: FileChange[] = [];
  const others: FileChange[] = [];
  for (const change of all.filter(({ path }) => !gitFolderOf(path))) {
    if (isLeftByTools(change.path) && !instruction.text.includes(change.path)) continue;
    (instruction.naming(change.path).length ? named : others).push(change);
  }
  const chosen = [...named, ...others].slice(0, MAX_SURVEYED_FILES);
  const touched: Touched[] = [];
  for (const change of chosen) {
    const file = change.kind === "deleted" ? undefined : await fetchFile(container, change.path);
    touched.push({ ...change, file });
  }
  // `git status` rewrites the index, and changes nothing.
  const gitFiles = all
    .map(({ path }) => path)
    .filter((file) => /\/\.git\/(refs\/.|objects\/..\/|HEAD$|packed-refs$)/.test(file));
  return { touched, gitFiles, unseen: named.length + others.length - chosen.length };
}
