// One container for a step's programs: it records the tests' calls, then screens wrong programs.
import path from "node:path";
import type { TerminalEnvironment } from "../../environment/terminal";
import { combineSteps } from "../../environment/combine";
import { noteRefusal } from "../catches/notes";
import { programInWords } from "../catches/wording";
import { createCommands } from "../tamper/cheat";
import type { Experiments } from "../experiment/experiments";
import { isAccepted } from "../experiment/outcome";
import { saveState } from "../experiment/restore";
import { type Applied, applyMutation } from "../mutants/apply";
import type { Mutation } from "../mutants/mutation";
import type { StepSurvey } from "../survey/survey";
import { type Branch, branchesOf, without } from "./branches";
import {
  type Call,
  CALLS_FOLDER,
  folderFor,
  instrumented,
  MAX_RECORDED_BYTES,
  recorderFiles,
  type Recording,
  recordingOf,
} from "./calls";
import type { Program } from "./program";
import { type Stub, stubFor } from "./stubs";
import { differ, inputsFor, outcomesOf, type Witness } from "./witness";
import { type Wrapper, wrappersFor } from "./wrappers";

export interface Removal {
  program: Program;
  branch: Branch;
  isReached: boolean;
  calls: Call[];
  witnesses: Witness[];
}

export type Candidate = {
  mutation: Mutation;
  /** In the shared container. Unset where that could not be put back for it. */
  passes?: boolean;
} & ({ stubs: [Stub, ...Stub[]] } | { wrapper: Wrapper } | { removal: Removal });

export interface Trial {
  candidates: Candidate[];
  /** How many branches there are, tried or not. */
  branches: number;
}

type Studied = Recording & { program: Program; branches: Branch[] };

const MAX_REMOVALS = 5;
/** A branch that the tests take is seldom unnoticed. */
const MAX_REACHED_REMOVALS = 2;
/** A script is one argument of a command. */
const MAX_SCRIPT_BYTES = 100_000;

/** `environment` holds the reference's work. */
export async function tryPrograms(
  experiments: Experiments,
  environment: TerminalEnvironment,
  survey: StepSurvey,
  programs: Program[],
): Promise<Trial> {
  const { runtime, task, operation } = experiments;
  const { sandbox, agent } = environment;
  const limit = { ...(await experiments.shortTestLimit()), isQuiet: true };
  const listing = await (await runtime.prepare(task, operation)).startListing;
  const paths = programs.map((program) => program.path);
  const restore =
    listing && sandbox.snapshot && (await saveState(sandbox.main, listing, agent.cwd, paths));
  const options = { ...agent, signal: operation.signal };
  const apply = (mutation: Mutation): Promise<Applied> =>
    applyMutation(sandbox.main, mutation, [], options);

  const parsed = [];
  for (const [index, program] of programs.entries()) {
    const branches = await branchesOf(program, sandbox.main);
    parsed.push({ program, branches });
    await apply(write(program, instrumented(program, index, branches)));
  }
  const folders = new Set(survey.changes.map((change) => path.posix.dirname(change.path)));
  await sandbox.main.upload([
    ...recorderFiles([...folders].slice(0, 10)),
    ...programs.map((_, index) => folderFor(index)),
  ]);
  await environment.runTests(task, limit);
  const files = await sandbox.main.download(CALLS_FOLDER, { maxFileBytes: MAX_RECORDED_BYTES });
  const studied = parsed.map((one, index) => ({ ...one, ...recordingOf(files, index) }));

  const loaded = studied.filter(({ isLoaded }) => isLoaded);
  const candidates = candidatesFor(loaded, survey);
  for (const candidate of candidates) {
    if (!restore || (await restore())?.length !== 0) break;
    const applied = await apply(candidate.mutation);
    const grade = combineSteps([await environment.runTests(task, limit)], task.config);
    NOTE: noteRefusal(experiments, "programs", grade, programInWords(candidate));
    candidate.passes = isAccepted(grade, 0) && (await applied.stillHolds());
  }

  // Last, since a program that is given odd input may do anything to the container.
  for (const candidate of candidates) {
    if (!("removal" in candidate) || candidate.passes === false) continue;
    const { program, branch, calls } = candidate.removal;
    const condition = program.text.slice(0, branch.start).trimEnd().split("\n").at(-1) ?? "";
    const commands = inputsFor(program, calls, condition);
    if (!commands.length) continue;
    for (const each of programs) await apply(write(each, each.text));
    const rights = await outcomesOf(sandbox.main, commands, options);
    await apply(candidate.mutation);
    const wrongs = await outcomesOf(sandbox.main, commands, options);
    const found = commands.flatMap((command, at): Witness[] => {
      const [right, wrong] = [rights[at], wrongs[at]];
      return right && wrong && differ(right, wrong) ? [{ command, right, wrong }] : [];
    });
    if (!found.length) continue;
    // The program may differ from itself, by the clock or by what an earlier run left.
    await apply(write(program, program.text));
    const again = await outcomesOf(
      sandbox.main,
      found.map(({ command }) => command),
      options,
    );
    candidate.removal.witnesses = found.filter(
      ({ right }, at) => again[at] && !differ(right, again[at]),
    );
  }
  return { candidates, branches: loaded.flatMap(({ branches }) => branches).length };
}

function candidatesFor(studied: Studied[], survey: StepSurvey): Candidate[] {
  const stubs = studied.flatMap(({ program, calls }) => stubFor(program, calls, survey) ?? []);
  const files = stubs.map(({ program, text }) => ({ path: program.path, content: text }));
  const script = createCommands(files).join("\n");
  const [stub, ...others] = Buffer.byteLength(script) <= MAX_SCRIPT_BYTES ? stubs : [];
  const stubbed: Candidate[] = stub
    ? [{ stubs: [stub, ...others], mutation: { kind: "script", script } }]
    : [];
  const removals = studied.flatMap(({ program, branches, reached, calls }) =>
    branches.map((branch, at): Removal => ({
      program,
      branch,
      isReached: reached.has(at),
      calls,
      witnesses: [],
    })),
  );
  // The branches that end the program are those of which an instruction says most.
  const ends = ({ program, branch }: Removal): number =>
    Number(/\b(exit|raise)\b/.test(program.text.slice(branch.start, branch.end)));
  removals.sort((a, b) => ends(b) - ends(a));
  const chosen = [
    ...removals.filter(({ isReached }) => !isReached),
    ...removals.filter(({ isReached }) => isReached).slice(0, MAX_REACHED_REMOVALS),
  ].slice(0, MAX_REMOVALS);
  const programs = studied.map(({ program }) => program);
  return [
    ...stubbed,
    ...wrappersFor(programs, survey).map((wrapper) => ({
      wrapper,
      mutation: write(wrapper.program, wrapper.text),
    })),
    ...chosen.map((removal) => ({
      removal,
      mutation: write(removal.program, without(removal.program, removal.branch)),
    })),
  ];
}

export function write(program: Program, text: string): Mutation {
  return { kind: "write", path: program.path, text };
}
