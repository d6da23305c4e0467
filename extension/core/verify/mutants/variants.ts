// The mutants of one change, those most likely to show a weak test first.
import { shorten } from "../../util/text";
import { type Change, kindOfChange } from "../survey/change";
import { formatOf } from "../survey/paths";
import { editsBetween, invertOperators } from "./code";
import type { Mutant, Mutation } from "./mutation";
import { garble, isNumber, lastRecord, type Value, valuesOf, type Vocabulary } from "./values";

/** What the task says about a changed path. */
export interface Brief extends Vocabulary {
  /** The sentences that name it. */
  sentences: string;
  instruction: string;
}

const BOUND =
  /\bat (least|most)\b|\bor (more|less|higher|lower|better)\b|\b(exceed|no more than|better than|faster than)/i;
const ANY_CONTENT =
  /\b(any|arbitrary) (content|text)|\bcontents? (does|do)(n't| not) matter|\bempty file|\bmarker\b|\btouch\b/i;
const ASKS_FOR_PROSE =
  /\b(explain|explanation|describ|document|write-?up|in your own words|justif|why)/i;
const ALLOWS_MISTAKES = /\bas (many|much)\b[^.]*\bas (possible|you can)|\b(at least|over) \d+ ?%/i;
const SEVERAL_FAULTS = /\b(bugs|errors|faults|mistakes|problems|issues|defects)\b/i;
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

/** All but the undo, for a file that the task asks for. */
export function contentMutants(change: Change, brief: Brief): Mutant[] {
  const { path, before, after } = change;
  if (!after || !["added", "edited"].includes(kindOfChange(change))) return [];
  const modes = before ? [] : modeMutants(change, brief);
  if (isMarker(change, brief)) return modes;
  const empty = emptyMutants(change);
  if (!after.content || !empty.length) return [...empty, ...modes];
  const format = formatOf(path, after.content);
  const text = after.content.toString("latin1");
  const edits = before?.content
    ? editMutants(path, before.content.toString("latin1"), text, brief)
    : [];
  if (format === "binary") return [...empty, ...binaryMutants(change), ...modes];
  if (format === "code") return [...empty, ...(before ? edits : codeMutants(path, text)), ...modes];
  if (format === "config" && before) return [...empty, ...edits];
  const isProse = /\.(md|rst)$|README/.test(path) || ASKS_FOR_PROSE.test(brief.sentences);
  if (format === "markup" || (isProse && !/\.(csv|tsv|jsonl?)$/.test(path)))
    return [...empty, ...modes];
  // A changed pattern or formula may be equivalent, so its survival would prove nothing.
  if (format === "text" && isExpression(text)) return [...empty, ...modes];
  const cut = format === "config" ? [] : cutMutants(path, text, format === "json");
  const garbled = valuesOf(text, format, brief).map((value) =>
    garbleMutant(path, text, value, brief),
  );
  const slips = [...garbled.slice(0, 1), ...cut, ...garbled.slice(1)];
  const leeway = ALLOWS_MISTAKES.test(brief.instruction) ? { isDoubtful: true } : {};
  return [...empty, ...slips.map((mutant) => ({ ...mutant, ...leeway })), ...modes];
}

function isExpression(text: string): boolean {
  const symbols = text.match(/[\\()[\]^$*+?]/g)?.length ?? 0;
  return !/^\s*[[{]/.test(text) && text.trim().split("\n").length <= 3 && symbols * 8 > text.length;
}

function isMarker({ path, after }: Change, { sentences, instruction }: Brief): boolean {
  const text = after?.content?.toString().trim();
  if (text === undefined || text.includes("\n") || (text && instruction.includes(text)))
    return false;
  return (
    ANY_CONTENT.test(sentences || instruction) ||
    /(^|[/._-])(done|ready|stamp|marker|ok)$/i.test(path)
  );
}

function modeMutants({ path, after }: Change, { sentences, instruction }: Brief): Mutant[] {
  if (after?.kind !== "file") return [];
  const chmod = (mode: number, state: string): Mutant[] => [
    { mutation: { kind: "chmod", path, mode }, rule: "mutant-undo", when: `${path} ${state}` },
  ];
  if (after.mode & 0o111) {
    return /\bexecutable\b/i.test(sentences) ? chmod(after.mode & 0o666, "is not executable") : [];
  }
  const isStated = new RegExp(`(mode|permission|chmod).*\\b0?${after.mode.toString(8)}\\b`, "i");
  const isPrivate = !(after.mode & 0o007);
  return isPrivate && isStated.test(instruction)
    ? chmod(0o666, "can be read and written by anyone")
    : [];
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
  const { count } = invertOperators(text);
  // In a shell script, "<" and ">" are no comparisons.
  const hasComparisons =
    /\.(py|[cm]?[jt]s|rb|go|rs|java|c|cc|cpp)$/.test(path) || /^#!.*(python|node)/.test(text);
  if (count >= LEAST_OPERATORS && hasComparisons) {
    const when = `all ${count} comparisons and sums in ${path} are turned round`;
    mutants.push({ mutation: { kind: "invert", path }, rule, when });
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
    isDoubtful: !SEVERAL_FAULTS.test(brief.instruction),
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
  const mayBeBounded =
    isNumber(value.text) && lower !== value.text && BOUND.test(brief.instruction);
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
