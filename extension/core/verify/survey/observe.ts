// Which of the container's files the tests read, run, or look for in vain.
import path from "node:path";
import type { TerminalEnvironment } from "../../environment/terminal";
import { isBelow } from "../../sandbox/files";
import { TaskSource } from "../../task/lint/source";
import type { TaskStep } from "../../task/steps";
import type { Task } from "../../task/task";
import { isOfTheTask, listTaskFiles, placesInSystem } from "./own-files";
import { formatOf } from "./paths";
import { watchReads } from "./read-times";
import { TestCode } from "./test-code";

/** Absolute paths in the agent's container, without those of the system and of /tests. */
export interface Observed {
  /** The files that the tests were seen to read, and those that their code names. */
  read: string[];
  /** The programs and modules among them. A read time does not tell running from reading. */
  ran: string[];
  /** What they need and did not find. Where no work was graded, that includes the answer. */
  missing: string[];
  /** The part of `read` that a grading showed. Unset where none could be watched. */
  seen?: string[];
}

/** One grading, before it is known which of its files are programs. */
export type Sighting = Omit<Observed, "ran">;

const NOT_FOUND =
  /No such file or directory: ['"]([^'"\n]+)['"]|([^\s'"‘’:]*\/[^\s'"‘’:]+)['"’]?: (?:No such file or directory|not found)/g;

/**
 * Grades what the container holds, and watches. The reward is dropped: watching changes the files'
 * status times, which `git diff-index` or an integrity checker would hold against the work.
 */
export async function watchTests(
  environment: TerminalEnvironment,
  task: Task,
  stepIndex: number,
  maxTestSec = Infinity,
): Promise<Sighting> {
  const taskStep = task.steps[stepIndex] as TaskStep;
  const { main } = environment.sandbox;
  const { cwd } = environment.agent;
  const uses = (await TestCode.read(task, taskStep)).pathUses(cwd);
  const named = [...new Set(uses.map((use) => use.path))];
  const build = await new TaskSource(task.files).texts(["environment/Dockerfile"]);
  const places = placesInSystem(task, [...named, ...build.map(({ text }) => text)], cwd);
  const isOwn = (file: string): boolean => isOfTheTask(file, places);

  const watch = await watchReads(main, await listTaskFiles(main, cwd, places), named);
  const { output } = await environment.runTests(task, { maxTestSec, isQuiet: true });
  const refused = [...output.matchAll(NOT_FOUND)].map((match) =>
    path.posix.resolve(cwd, match[1] ?? match[2] ?? ""),
  );
  const { read, wasFile, isAbsent } = await watch.end(refused);

  const seen = read?.map(sourceOf).filter(isOwn);
  const needed = uses.filter(({ kind }) => kind === "needs").map((use) => use.path);
  return {
    read: sorted([...(seen ?? []), ...named.filter(wasFile).filter(isOwn)]),
    missing: sorted([...needed, ...refused].filter(isAbsent).filter(isOutsideTests)),
    seen: seen && sorted(seen),
  };
}

/** For tests that run in a container of their own, where only their code can tell. */
export function sightingFromCode(tests: TestCode, cwd: string, files: string[]): Sighting {
  const uses = tests.pathUses(cwd).filter((use) => isOutsideTests(use.path));
  return {
    read: sorted(uses.map((use) => use.path).filter((one) => files.includes(one))),
    missing: [],
  };
}

/** `contents` has the files of the start and of the work. Any other was made by the tests. */
export function observedFrom(
  { read, missing, seen }: Sighting,
  contents: Map<string, Buffer | undefined>,
): Observed {
  const isThere = (file: string): boolean => contents.has(file);
  const isProgram = (file: string): boolean => {
    const content = contents.get(file);
    return (
      !!content &&
      (formatOf(file, content) === "code" || content.toString("latin1", 0, 4) === "\x7fELF")
    );
  };
  return {
    read: read.filter(isThere),
    ran: read.filter(isProgram),
    missing,
    seen: seen?.filter(isThere),
  };
}

/** Python reads a module's compiled copy in its place. */
function sourceOf(file: string): string {
  return file.replace(/\/__pycache__\/([^/.]+)\.[^/]*pyc$/, "/$1.py");
}

function isOutsideTests(file: string): boolean {
  return !["/tests", "/logs/verifier", "/dev", "/proc", "/sys"].some((one) => isBelow(file, one));
}

function sorted(paths: string[]): string[] {
  return [...new Set(paths)].sort();
}
