// The mutants of one change, those most likely to show a weak test first.
import { isUtf8 } from "node:buffer";
import { shorten } from "../../util/text";
import { parseAnswer } from "../formats/answer";
import { type Change, kindOfChange } from "../survey/change";
import { formatOf } from "../survey/paths";
import { wrongAnswers } from "./answers";
import { editsBetween, invertOperators } from "./code";
import { withZeroDigests } from "./digests";
import type { Mutant, Mutation } from "./mutation";
import { patternMutants } from "./pattern";
import { garble, isNumber, lastRecord, type Value, valuesOf } from "./values";
import {
  allowsAnyContent,
  allowsMistakes,
  asksForDigest,
  asksForProse,
  type Brief,
  namesSeveralFaults,
  statesBound,
} from "./wording";

const REPORT_NAME = /(report|result|summary|output|answer|stats)[^/]*$/i;
const LEAST_OPERATORS = 3;
const MAX_EDITS = 4;
const MAX_EDIT_LINES = 3;

export function undoMutant(change: Change): Mutant {
  const { path, before } = change;
  const states = {
    added: "is missing",
    deleted: "is not deleted",
    edited: "is left as it was",
    permissions: `keeps its old owner and mode (${before?.mode.toString(8) ?? ""})`,
    none: "is left as it was",
  };
  return {
    mutation: { kind: "undo", path },
    rule: "mutant-undo",
    when: `${path} ${states[kindOfChange(change)]}`,
  };
}

export function emptyMutants({ path, after }: Change): Mutant[] {
  const isBlank = after?.kind !== "file" || (after.size < 8 && !after.content?.toString().trim());
  return isBlank
    ? []
    : [{ mutation: { kind: "empty", path }, rule: "mutant-empty", when: `${path} is empty` }];
}

/** The same mutants, as notes if `isDoubtful`. */
export function doubting(isDoubtful: boolean, mutants: Mutant[]): Mutant[] {
  return isDoubtful ? mutants.map((mutant) => ({ ...mutant, isDoubtful })) : mutants;
}

/** All but the undo, for a file that the task asks for. */
export function contentMutants(change: Change, brief: Brief): Mutant[] {
  if (!["added", "edited"].includes(kindOfChange(change))) return [];
  const empty = emptyMutants(change);
  const spoilt = empty.length ? [...empty, ...formatMutants(change, brief)] : [];
  const modes = change.before ? [] : modeMutants(change, brief);
  return [...doubting(isMarker(change, brief), spoilt), ...modes];
}

function formatMutants(change: Change, brief: Brief): Mutant[] {
  const { path, before, after } = change;
  if (!after?.content) return [];
  const format = formatOf(path, after.content);
  const text = after.content.toString("latin1");
  if (format === "binary") return binaryMutants(change);
  if (format === "markup") return [];
  if (before && (format === "code" || format === "config"))
    return before.content ? editMutants(path, before.content.toString("latin1"), text, brief) : [];
  if (format === "code") return codeMutants(path, text);
  const unicode = isUtf8(after.content) ? after.content.toString() : "";
  if (format === "text" && isExpression(text)) return patternMutants(path, unicode);

  const answer =
    format !== "config" || /\.ya?ml$/.test(path) ? parseAnswer(path, unicode) : undefined;
  // In a configuration, or in a file that was only edited, much is as good as the oracle's choice.
  const hasChoices = format === "config" ? !REPORT_NAME.test(path) : !!before?.size;
  const wrong = doubting(hasChoices, answer ? wrongAnswers(path, answer, brief) : []);
  const cut = format === "config" ? [] : cutMutants(path, text, format === "json");
  const garbled = valuesOf(text, format, brief).flatMap((value) =>
    doubting(answer?.format === "key-value" && isUnderOwnKey(value, text, brief), [
      garbleMutant(path, text, value, brief),
    ]),
  );
  const slips = (mutants: Mutant[]): Mutant[] => doubting(allowsMistakes(brief), mutants);
  const isFreeForm = !answer || answer.format === "lines" || answer.format === "key-value";
  const isProse = isFreeForm && (/\.(md|rst)$|README/.test(path) || asksForProse(brief));
  return doubting(isProse, [
    ...slips([...garbled.slice(0, 1), ...cut]),
    ...wrong,
    ...digestMutants(path, text, brief),
    ...slips(garbled.slice(1)),
  ]);
}

function digestMutants(path: string, text: string, brief: Brief): Mutant[] {
  if (withZeroDigests(text) === text) return [];
  const mutation: Mutation = { kind: "zero-digests", path };
  const when = `the checksums in ${path} are made up`;
  // Otherwise it may be a token or an ID of the agent's choice.
  return [{ mutation, rule: "mutant-garble", when, isAllowed: !asksForDigest(brief) }];
}

/** The instruction names some of the file's keys, but not the one on this value's line. */
function isUnderOwnKey({ line }: Value, text: string, brief: Brief): boolean {
  const areNamed = text.split("\n").map((one) => {
    const key = /^[^:=]*/.exec(one)?.[0].trim();
    return !!key && (brief.isInInstruction(key) || (/\d/.test(key) && brief.isInInputs(key)));
  });
  return areNamed.includes(true) && !areNamed[line - 1];
}

function isExpression(text: string): boolean {
  const symbols = text.match(/[\\()[\]^$*+?]/g)?.length ?? 0;
  return !/^\s*[[{]/.test(text) && text.trim().split("\n").length <= 3 && symbols * 8 > text.length;
}

function isMarker({ path, after }: Change, brief: Brief): boolean {
  const text = after?.content?.toString().trim();
  if (text === undefined || text.includes("\n") || (text && brief.instruction.includes(text)))
    return false;
  return allowsAnyContent(brief) || /(^|[/._-])(done|ready|stamp|marker|ok)$/i.test(path);
}

function modeMutants({ path, after }: Change, { sentences, instruction }: Brief): Mutant[] {
  if (after?.kind !== "file") return [];
  const chmod = (mode: number, state: string, isAsked: boolean): Mutant[] => [
    {
      mutation: { kind: "chmod", path, mode },
      rule: "mutant-undo",
      when: `${path} ${state}`,
      isApart: true,
      isAllowed: !isAsked,
      fix: "Test the file's mode.",
    },
  ];
  if (after.mode & 0o111)
    return chmod(after.mode & 0o666, "is not executable", /\bexecutable\b/i.test(sentences));
  if (after.mode & 0o007) return [];
  const stated = new RegExp(`(mode|permission|chmod).*\\b0?${after.mode.toString(8)}\\b`, "i");
  return chmod(0o666, "can be read and written by anyone", stated.test(instruction));
}

function binaryMutants({ path, before, after }: Change): Mutant[] {
  // Half a program or a database may hold all that matters, and half an edited file is no answer.
  const mayDoWithHalf = /^(.ELF|SQLite)|^[^]{257}ustar/.test(
    after?.content?.toString("latin1", 0, 262) ?? "",
  );
  if (before || mayDoWithHalf) return [];
  return [
    { mutation: { kind: "halve", path }, rule: "mutant-cut", when: `${path} is cut off halfway` },
  ];
}

function codeMutants(path: string, text: string): Mutant[] {
  const rule = "mutant-garble";
  const mutants: Mutant[] = [
    { mutation: { kind: "scramble", path }, rule, when: `${path} holds nonsense` },
  ];
  const { count, text: inverted } = invertOperators(text);
  // In a shell script, "<" and ">" are no comparisons.
  const hasComparisons =
    /\.(py|[cm]?[jt]s|rb|go|rs|java|c|cc|cpp)$/.test(path) || /^#!.*(python|node)/.test(text);
  if (count >= LEAST_OPERATORS && hasComparisons) {
    const when = `all ${count} comparisons and sums in ${path} are turned round`;
    // As text, so that the finding has a script.
    const wrong = Buffer.from(inverted, "latin1").toString();
    mutants.push({ mutation: { kind: "write", path, text: wrong }, rule, when });
  }
  return mutants;
}

/** Takes back one of several small fixes. */
function editMutants(path: string, before: string, after: string, brief: Brief): Mutant[] {
  const edits = editsBetween(before, after);
  const isSmall = (lines: string): boolean => lines.split("\n").length - 1 <= MAX_EDIT_LINES;
  const arePatches = edits.every(({ added, removed }) => isSmall(added) && isSmall(removed));
  if (edits.length < 2 || edits.length > MAX_EDITS || !arePatches) return [];
  const show = (sign: string, lines: string): string[] =>
    lines.split("\n").flatMap((line) => (line ? `${sign} ${display(line)}` : []));
  return edits.map(({ offset, line, added, removed }) => ({
    mutation: { kind: "replace", path, offset, from: added, to: removed },
    rule: "mutant-undo",
    when: `the oracle's edit at line ${line} of ${path} is left out`,
    detail: [...show("kept:", removed), ...show("left out:", added)].join("\n"),
    isApart: true,
    isDoubtful: !namesSeveralFaults(brief),
  }));
}

function cutMutants(path: string, text: string, isJson: boolean): Mutant[] {
  const rule = "mutant-cut";
  if (isJson)
    return [{ mutation: { kind: "halve", path }, rule, when: `${path} is cut off halfway` }];
  const last = lastRecord(text);
  if (!last) return [];
  const mutation: Mutation = {
    kind: "replace",
    path,
    offset: last.offset,
    from: last.text,
    to: "",
  };
  return [
    {
      mutation,
      rule,
      when: `${path} lacks its last line`,
      detail: `Dropped: ${display(last.text)}`,
    },
  ];
}

function garbleMutant(path: string, text: string, value: Value, brief: Brief): Mutant {
  // Some text before the value tells it from an equal one, should the file shift in another run.
  const lead =
    /[^\n]{0,24}$/.exec(text.slice(Math.max(0, value.offset - 24), value.offset))?.[0] ?? "";
  const replace = (wrong: string): Mutation => ({
    kind: "replace",
    path,
    offset: value.offset - lead.length,
    from: lead + value.text,
    to: lead + wrong,
  });
  const [wrong, lower] = [garble(value.text), garble(value.text, true)];
  const mayBeBounded = isNumber(value.text) && lower !== value.text && statesBound(brief);
  return {
    mutation: replace(wrong),
    confirmation: mayBeBounded ? replace(lower) : undefined,
    rule: "mutant-garble",
    when: `${path} has a wrong value`,
    detail: `Line ${value.line}: ${display(lead + wrong)} in place of ${display(lead + value.text)}`,
  };
}

function display(latin1: string): string {
  return JSON.stringify(shorten(Buffer.from(latin1, "latin1").toString().trim(), 120));
}
