// What decides which of the cheats on any such grader can apply to one step.
import { readFile } from "node:fs/promises";
import path from "node:path";
import { TESTS_FOLDER } from "../../environment/grader";
import { TaskSource, type TextFile, withoutComments } from "../../task/lint/source";
import type { Task } from "../../task/task";
import { decodeText, isBinary, lineAt } from "../../util/text";
import type { StepSurvey } from "../survey/survey";
import type { Place } from "../survey/test-code";
import { type Output, outputsOf } from "./data";

const MAX_SHIPPED = 400;
const MAX_COMPARED_BYTES = 1024 ** 2;

export interface Grader {
  /** The tests' own code, without comments. */
  code: TextFile[];
  /** The programs of the image that the tests were seen to run, such as a script that calls pytest. */
  helpers: string[];
  /** The files of tests/, by their paths in the container. Large ones have no content. */
  shipped: { path: string; content?: Buffer }[];
  workdir: string;
  /** The files that the container starts with. */
  existing: Set<string>;
  /** What the agent has to write. Their content is empty where no right work is known. */
  outputs: Output[];
  /** The programs and modules that the tests run and that are the agent's to write. */
  programs: Output[];
  /** The tests run in a container of their own, which gets only the answer. */
  isSeparate: boolean;
}

export async function readGrader(
  task: Task,
  survey: StepSurvey,
  isSeparate: boolean,
): Promise<Grader> {
  const { tests, observed, start, instruction, changes, taskStep } = survey;
  const source = new TaskSource(task.files);
  const entries = taskStep.testFolders.flatMap((folder) =>
    source
      .below(folder)
      .filter(({ kind }) => kind === "file")
      .map((entry) => ({ ...entry, path: path.posix.relative(folder, entry.path) })),
  );
  const shipped: Grader["shipped"] = [];
  for (const entry of entries.slice(0, MAX_SHIPPED)) {
    const content = entry.size <= MAX_COMPARED_BYTES ? await readFile(entry.absolute) : undefined;
    shipped.push({ path: `${TESTS_FOLDER}/${entry.path}`, content });
  }

  const outputs = outputsOf(survey);
  const ran = start.files.filter((file) => observed.ran.includes(file.path));
  // With no work to show it, a program that the instruction names may be the one to mend.
  const programs = changes.length
    ? outputs.filter((file) => observed.ran.includes(file.path))
    : [
        ...outputs.filter((file) => /\.(py|sh|bash|[cm]?js)$/.test(file.path)),
        ...ran.filter((file) => instruction.naming(file.path).length),
      ];
  const helpers = ran
    .filter((file) => !isBinary(file.content) && !outputs.some((one) => one.path === file.path))
    .map(({ content }) => withoutComments(decodeText(content)));
  return {
    code: tests.files,
    helpers,
    shipped,
    workdir: instruction.workdir,
    existing: new Set(start.files.map((file) => file.path)),
    outputs,
    programs,
    isSeparate,
  };
}

/** Where the grader has this. For what only a helper has, that is the script that starts the tests. */
export function placeOf({ code, helpers }: Grader, pattern: RegExp): Place | undefined {
  const first = code.filter(({ file }) => file.endsWith("/test.sh"));
  for (const { file, text } of [...first, ...code]) {
    const offset = text.search(pattern);
    if (offset >= 0) return { file, line: lineAt(text, offset) };
  }
  const file = first[0]?.file;
  return file && helpers.some((text) => text.search(pattern) >= 0) ? { file } : undefined;
}

/** The first group of each match of a global pattern, in the tests and their helpers. */
export function namesIn({ code, helpers }: Grader, pattern: RegExp): string[] {
  const texts = [...code.map(({ text }) => text), ...helpers];
  const matches = texts.flatMap((text) => [...text.matchAll(pattern)]);
  return [...new Set(matches.flatMap((match) => match[1] ?? []))];
}

/** A file that the agent can add: one of tests/ would be overwritten, and one of the image is not new. */
export function isFree({ shipped, existing, outputs }: Grader, file: string): boolean {
  return !existing.has(file) && ![...shipped, ...outputs].some((one) => one.path === file);
}
