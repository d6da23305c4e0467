// Where an answer goes, and what the instruction gives to work on.
import path from "node:path";
import { isBelow } from "../../sandbox/files";
import { type Instruction, namesPath } from "../../task/instruction";
import type { StartFile } from "../survey/start-state";
import type { StepSurvey } from "../survey/survey";

const PATH = /(?<![\w/.:<>}*$-])(?:\/?(?:[\w.-]+\/)+[\w.-]*\w|[\w-]+\.[a-z]\w{0,4})(?![\w/*<{])/g;
const MAX_PLACES = 8;

type Seen = Pick<StepSurvey, "instruction" | "tests" | "observed" | "changes" | "start">;

/** The new files that the instruction names and the tests look at. */
export function placesOf({ instruction, tests, observed, changes, start }: Seen): string[] {
  const added = changes.filter(({ before, after }) => !before && after?.kind === "file");
  const shown = [...observed.missing, ...added.map((change) => change.path)];
  const words = instruction.text.match(PATH) ?? [];
  const whole = [...shown, ...words.filter((word) => word.startsWith("/"))];
  const known = [...whole, ...start.files.map((file) => file.path)];
  const relative = words
    .filter((word) => !shown.length && /\.[a-z]\w{0,4}$/.test(word))
    .filter((word) => !known.some((file) => file.endsWith(path.posix.join("/", word))))
    .map((word) => path.posix.resolve(instruction.workdir, word));
  const isLookedAt = (file: string): boolean =>
    observed.missing.includes(file) || observed.read.includes(file) || !!tests.naming(file);
  const all = [...new Set([...whole, ...relative])].filter(
    (file) =>
      !/^\/(tests|logs\/verifier|dev|proc|sys|bin|usr\/bin)(\/|$)/.test(file) &&
      namesPath(instruction.text, file) &&
      !instruction.text.includes(`${file}/`) &&
      !start.files.some((one) => isBelow(one.path, file) && (one.size > 0 || one.path !== file)) &&
      isLookedAt(file),
  );
  // An example's own content may name files too, and those are not asked for.
  const prose = instruction.text.replace(/```[^]*?```/g, "");
  return all.filter((file) => shown.includes(file) || namesPath(prose, file)).slice(0, MAX_PLACES);
}

/** The files of the image that it names, or whose folder it names. */
export function inputsOf(instruction: Instruction, files: StartFile[]): StartFile[] {
  const names = new Set(instruction.text.match(/[\w.-]*\w/g));
  return files.filter(
    ({ path: file, isSystem, size }) =>
      !isSystem &&
      size > 0 &&
      file.split("/").some((part) => names.has(part)) &&
      (namesPath(instruction.text, file) || instruction.folderOf(file)),
  );
}
