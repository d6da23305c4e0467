// The same rows in another order.
import { hasWord } from "../../task/instruction";
import { compareText, escapeRegExp } from "../../util/text";
import { type Answer, type List, parseAnswer, withRows } from "../formats/answer";
import type { Form } from "./form";
import type { Told } from "./told";

const ANY_ORDER =
  /\b(any|whatever|no particular|arbitrary) order\b|\border\b[^.]{0,60}\b(not matter|n't matter|up to you|irrelevant|not important|unimportant)/gi;
export const GIVES_ORDER = new RegExp(
  [
    String.raw`\b(sort|ordered|ordering|alphabetic|lexicograph|chronolog|rank|sequence)`,
    String.raw`\b(ascending|descending|increasing|decreasing|top[- ](\d|N\b|three|five|ten))`,
    String.raw`\b(in|same|keep|preserv\w+|maintain\w*) ([\w'-]+ ){0,3}order\b(?! to\b)`,
    String.raw`\border (of|by|in which|as|them|the)\b|\border:`,
    String.raw`\b(\w+est|most|least)( \w+){0,2} (first|last)\b|\bfrom (the )?(\w+est|most|least)\b`,
    String.raw`\b(first|second|last) (line|row)\b|\bline \d|\bfollowed by (a|the) line`,
  ].join("|"),
  "i",
);
const MIN_SORTED_ROWS = 3;

export const rowOrder: Form = ({ path, answer, brief, told }) => {
  const rest = brief.replace(ANY_ORDER, "");
  const isFree = rest !== brief;
  const isGiven = GIVES_ORDER.test(rest);
  const list = rowsOf(answer);
  if (!list || (isGiven && !isFree)) return undefined;
  const rows = list.rows.map(({ start, end }) =>
    answer.cells.filter((cell) => cell.start >= start && cell.end <= end),
  );
  const labels = rows.map(
    ([cell]) => (answer.format === "key-value" ? cell?.key : cell?.text) ?? "",
  );
  // Rows that the instruction lists one by one have the order of that list.
  if (!isFree && labels.every((label) => hasWord(brief, label))) return undefined;
  // Any other order may be that of the input, or part of the answer, as in a route or a grid.
  const isImposed = isSorted(labels) && !isNatural(labels) && !followsInput(labels, told);
  const name = list.key ? `the items of "${list.key}"` : "its rows";
  return {
    how: `has ${name} in another order`,
    fix: "Sort both sides before comparing, or ask for this order in the instruction.",
    isLikely: isFree ? !isGiven : isImposed,
    edit: (text) => {
      const now = parseAnswer(path, text);
      const own = now && rowsOf(now);
      if (!own) return text;
      return withRows(now, own, own.rows.map(({ start, end }) => text.slice(start, end)).reverse());
    },
  };
};

/** The longest list whose rows are alike. A heading or a total keeps its place. */
function rowsOf({ format, text, lists }: Answer): List | undefined {
  const [list] = lists;
  if (!list || format === "yaml") return undefined;
  const lines = list.rows.map(({ start, end }) => text.slice(start, end));
  const isMarkdown = /^\|[-:| ]+\|$/.test(lines[1] ?? "");
  const from = isMarkdown ? 2 : 0;
  const to = format !== "json" && /^\W*total\b/i.test(lines.at(-1) ?? "") ? -1 : undefined;
  const body = lines.slice(from, to);
  const shapeOf = (line: string): number => line.split(isMarkdown ? "|" : /\s+/).length;
  const areAlike =
    !["lines", "key-value"].includes(format) ||
    (new Set(body.map(shapeOf)).size === 1 && !/\n\s*\n./.test(text));
  return areAlike && new Set(body).size > 1
    ? { ...list, rows: list.rows.slice(from, to) }
    : undefined;
}

function isSorted(labels: string[]): boolean {
  const byNumber = (a: string, b: string): number => a.localeCompare(b, "en", { numeric: true });
  return (
    labels.length >= MIN_SORTED_ROWS &&
    new Set(labels).size > 1 &&
    [compareText, byNumber].some((compare) =>
      labels.every((label, index) => !index || compare(labels[index - 1] ?? "", label) <= 0),
    )
  );
}

/** Numbers, times and numbered names, which anybody would write in order. */
function isNatural(labels: string[]): boolean {
  const shapes = new Set(labels.map((label) => label.replace(/\d+/g, "0")));
  return shapes.size === 1 && !/^0\.0\.0\.0$/.test([...shapes].join(""));
}

function followsInput(labels: string[], { files }: Told): boolean {
  const patterns = [...new Set(labels)]
    .slice(0, 20)
    .map((label) => new RegExp(`(?<![a-z\\d])${escapeRegExp(label)}(?![a-z\\d])`, "i"));
  return files.some(({ text }) => {
    let last = -1;
    return patterns.every((pattern) => last < (last = text.search(pattern)));
  });
}
