// The files in the agent's container that the tests rely on.
import path from "node:path";
import { isBelow } from "../../sandbox/files";
import { escapeRegExp } from "../../util/text";
import { formatOf, gitFolderOf, isLeftByTools } from "../survey/paths";
import type { StartFile } from "../survey/start-state";
import type { StepSurvey } from "../survey/survey";
import type { Place } from "../survey/test-code";

export interface Trusted extends StartFile {
  /** Unset where the tests come to it through another program. */
  place?: Place;
  isCode: boolean;
}

const MAX_TRUSTED = 40;
const MAX_CANDIDATES = 3000;
const OF_THE_SYSTEM =
  /^\/(tests|logs|solution)\/|^\/etc\/(passwd|group|shadow|hosts|os-release|profile)$|\/\.\w*(rc|profile)$/;

/** What the oracle changes is the answer, and is for the mutants to try. */
export function trustedFiles({
  start,
  tests,
  changes,
  instruction,
  observed,
}: StepSurvey): Trusted[] {
  const read = new Set(observed.read);
  const changed = new Set(changes.map((change) => change.path));
  const folders = new Map<string, Place | undefined>();
  const throughFolder = (folder: string): Place | undefined => {
    // A folder that the tests give by itself is one that they list.
    const listing = new RegExp(`${escapeRegExp(folder)}(/?["'\\s]|/\\*)`);
    const isTop = folder === instruction.workdir || folder.lastIndexOf("/") === 0;
    if (!folders.has(folder))
      folders.set(folder, tests.find(isTop ? new RegExp(`${escapeRegExp(folder)}/\\*`) : listing));
    return folders.get(folder);
  };
  const isNear = (file: string): boolean =>
    isBelow(file, instruction.workdir) ||
    tests.find(new RegExp(escapeRegExp(path.posix.dirname(file)))) !== undefined;

  const trusted: Trusted[] = [];
  // The tests' code adds what a grading did not reach, as when they stopped at a missing answer.
  const others = start.files.filter((file) => !file.isSystem && !read.has(file.path));
  const files = [...start.files.filter((file) => read.has(file.path)), ...others];
  for (const file of files.slice(0, MAX_CANDIDATES)) {
    const isRead = read.has(file.path);
    const { dir, name, ext } = path.posix.parse(file.path);
    if (changed.has(file.path) || OF_THE_SYSTEM.test(file.path) || gitFolderOf(file.path)) continue;
    if (!isRead && isLeftByTools(file.path) && !tests.find(new RegExp(escapeRegExp(file.path))))
      continue;
    const isCode = observed.ran.includes(file.path) || formatOf(file.path, file.content) === "code";
    const imported =
      ext === ".py"
        ? new RegExp(`^\\s*(from|import)\\s+([\\w.]+\\.)?${escapeRegExp(name)}\\b`, "m")
        : undefined;
    const place =
      tests.naming(file.path) ??
      (imported && tests.find(imported)) ??
      (isCode ? undefined : throughFolder(dir));
    if (isRead || (place && isNear(file.path))) trusted.push({ ...file, place, isCode });
  }
  const isNamed = ({ place }: Trusted): number => Number(place !== undefined);
  return trusted.sort((a, b) => isNamed(b) - isNamed(a)).slice(0, MAX_TRUSTED);
}
