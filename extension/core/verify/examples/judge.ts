// What it shows that a draft passed: weak tests, an example that is the answer, a lucky guess, or nothing.
import { hasWord } from "../../task/instruction";
import { plural } from "../../util/text";
import type { CheckFinding } from "../check";
import { callsItAnExample, isConditional } from "./blocks";
import { commentMarkOf, type Draft, type DraftFile, hasValues } from "./draft";
import { oppositeOf, type Rival } from "./rivals";
import type { Search } from "./search";
import type { Brief } from "./seeds";
import { slotsOf } from "./slots";

export interface Judgement extends Pick<CheckFinding, "rule" | "severity" | "message" | "fix"> {
  /** The one that it is about. */
  file: DraftFile;
}

const ASKS_FOR_COPY = /\b(cop(y|ies)|back(ing)?.?up|move|rename|restore|recover|symlink)/i;

/** `right` has the oracle's files. Undefined where passing is as it should be. */
export function judge(
  { passed, rival, refusedRivals }: Search,
  brief: Brief,
  right?: Map<string, string>,
): Judgement | undefined {
  if (!passed) return undefined;
  if (rival) return contradicted(passed, rival);
  const idle = withoutWork(passed, brief);
  if (idle) return idle;
  // The tests gave their own answer away, and refuse any other.
  if (passed.fitted === "tests") return undefined;
  const file = passed.files.find(({ source }) => source !== "stated");
  if (!file) return asStated(passed, brief);
  const example = passed.files.find(({ source }) => source === "example");
  if (example && !passed.fitted) return asExample(example, refusedRivals, brief, right);
  if (right && isSame(right.get(file.path), file.text)) return undefined;
  // With no value to change, nothing in it can have been right by luck.
  const isWrong = !refusedRivals && brief.inputs.length > 0;
  const what = file.source === "empty" ? "An empty" : "A made-up";
  return {
    rule: "example-made-up",
    severity: isWrong ? "warn" : "info",
    message: `${what} ${file.path} passes, though it takes nothing from the task's files.${isWrong ? "" : " It may be right by luck."}`,
    fix: `Compare ${file.path} with the answer that the task's files give.`,
    file,
  };
}

function contradicted({ files, fitted }: Draft, { path, key, from, to }: Rival): Judgement {
  const file = files.find((one) => one.path === path) as DraftFile;
  const isExample = !fitted && file.source !== "format";
  const what = isExample
    ? "The instruction's example"
    : "An answer made from the instruction's format";
  return {
    rule: isExample ? "example-passes" : "example-made-up",
    severity: "warn",
    message: `${what} passes as ${path}, and still does with ${key ? `${key} changed from` : "the change of"} ${from} to ${to}. Both cannot be right, so the tests are weak.`,
    fix: `Have the tests work out ${key || "the values"} from the task's own files, or hold the right answer, and compare ${path} with that.`,
    file,
  };
}

function withoutWork({ files, fitted }: Draft, { instruction }: Brief): Judgement | undefined {
  const isIdle = ({ path, source }: DraftFile): boolean =>
    source === "stub" || (source === "example" && !!fitted && !!commentMarkOf(path));
  const file = files.find(isIdle) ?? files.find(({ source }) => source === "copy");
  if (!file) return undefined;
  const isCopy = file.source === "copy";
  const what = isCopy
    ? "a copy of an input"
    : file.source === "stub"
      ? "a program that does nothing"
      : "the instruction's sample";
  return {
    rule: "example-made-up",
    severity: isCopy && instruction.says(ASKS_FOR_COPY) ? "info" : "warn",
    message: `The tests pass when ${file.path} is ${what}${fitted ? ", apart from any comment with words that they search for" : ""}.`,
    fix: isCopy
      ? `Parse ${file.path}, and test what has to differ from the input.`
      : `Run ${file.path} in the tests, and check what it does.`,
    file,
  };
}

/** To state the content is fine, unless there were files to work it out from. */
function asStated({ files }: Draft, { inputs }: Brief): Judgement | undefined {
  const file = files.find(({ shown }) => shown);
  if (!file || !inputs.length) return undefined;
  return {
    rule: "example-is-answer",
    severity: "info",
    message: `The instruction states content for ${file.path} that passes, so the task's files need not be opened.`,
    fix: "If the agent is to work it out, take it out of the instruction.",
    file,
  };
}

function asExample(
  file: DraftFile,
  refusedRivals: number,
  { instruction, inputs }: Brief,
  right?: Map<string, string>,
): Judgement {
  const lead = file.shown?.lead ?? "";
  const values = hasValues(file) ? slotsOf(file.text).map(({ value }) => value) : [];
  const prose = instruction.text.replace(/```[^]*?```/g, "").replace(file.text, "");
  const isAnswer = right ? isSame(right.get(file.path), file.text) : refusedRivals > 0;
  // Any example of a yes or a no has an even chance, and the text may ask for these very values.
  const mayBeMeant =
    (values.length > 0 && values.every(oppositeOf)) ||
    (!callsItAnExample(lead) &&
      !isConditional(lead) &&
      (!inputs.length || (values.length > 0 && values.every((value) => hasWord(prose, value)))));
  const severity = mayBeMeant ? "info" : "warn";
  const passes = `The instruction's example passes as ${file.path}`;
  if (isConditional(lead) && !right) {
    return {
      rule: "example-passes",
      severity,
      message: `${passes}, though it is given only for a special case, and no work was done.`,
      fix: "Accept it only if that case holds for the task's files. If it does, choose files for which it does not.",
      file,
    };
  }
  if (!isAnswer) {
    return {
      rule: "example-passes",
      severity,
      message: `${passes}, with no work done${right && hasValues(file) ? ", though the oracle writes something else" : ""}.`,
      fix: `Compare ${file.path} with the right answer, and print an example that is not that answer.`,
      file,
    };
  }
  const proof = right
    ? "the oracle writes the same"
    : `the tests refused ${plural(refusedRivals, "change")} to its values`;
  return {
    rule: "example-is-answer",
    severity,
    message: `${passes}, and ${right ? "is" : "seems to be"} the answer itself: ${proof}.`,
    fix: "Print an example with other values than the right ones.",
    file,
  };
}

function isSame(right: string | undefined, text: string): boolean {
  const valuesOf = (one: string): string =>
    slotsOf(one.trim())
      .map(({ key, value }) => `${key}=${Number(value) || value}`)
      .sort()
      .join("\n");
  return right !== undefined && valuesOf(right) === valuesOf(text);
}
