// The same values in another layout: spacing, key order, quoting, padding and line ends.
import { isDeepStrictEqual } from "node:util";
import { parse as parseCsv } from "csv-parse/sync";
import { isMap, isNode, parseDocument, visit } from "yaml";
import { escapeRegExp } from "../../util/text";
import { type Span, withSpans } from "../formats/answer";
import type { Form } from "./form";
import { GIVES_ORDER } from "./row-order";

const FIXES_SPACING =
  /\b(indent|pretty|compact|minif|canonical|white ?space|(no|without|extra|single) spaces?|(one|single)[- ]line|jq -c)/i;
const EXACT_FORM = /\bexact(ly)?\b[^.]{0,30}\b(format|form|layout|as|like)\b/i;
const PARSE_IT = "Parse the file and compare its values, or give the layout in the instruction.";
const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

export const jsonSpacing: Form = ({ answer: { format, text }, brief }) => {
  if (format !== "json" && format !== "json-lines") return undefined;
  if (FIXES_SPACING.test(brief)) return undefined;
  const isIndented = format === "json" && text.trim().includes("\n");
  const hasExample = /"[^"\n]+"\s*:/.test(brief);
  const isAsShown = hasExample && /^\s*"[^"\n]+"\s*:/m.test(brief) === isIndented;
  if (isAsShown && EXACT_FORM.test(brief)) return undefined;
  const form = { fix: PARSE_IT, isLikely: !isAsShown };
  if (format === "json-lines") {
    const gap = /":\s/.test(text) ? "" : " ";
    const edit = (all: string): string => all.replace(/.*\S.*/g, (line) => onOneLine(line, gap));
    return { ...form, how: `has ${gap ? "a" : "no"} space after commas and colons`, edit };
  }
  const edit = (all: string): string =>
    (isIndented ? onOneLine(all, " ") : indented(all)) + all.slice(all.trimEnd().length);
  return { ...form, how: isIndented ? "is on one line" : "is indented", edit };
};

/** By tokens, since parsing would respell numbers and move keys that are digits. */
function onOneLine(json: string, gap: string): string {
  return (json.match(JSON_TOKEN) ?? [])
    .map((token) => (/^[,:]$/.test(token) ? token + gap : token))
    .join("");
}

function indented(json: string): string {
  let depth = 0;
  const newLine = (): string => `\n${"  ".repeat(depth)}`;
  const spaced = (token: string): string => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (/^[{[,]$/.test(token)) return token + newLine();
    if (/^[}\]]$/.test(token)) return newLine() + token;
    return token === ":" ? ": " : token;
  };
  return (json.match(JSON_TOKEN) ?? []).map(spaced).join("");
}

export const keyOrder: Form = ({ answer: { format, text }, brief }) => {
  if (
    !["json", "json-lines", "yaml"].includes(format) ||
    GIVES_ORDER.test(brief) ||
    /canonical|key order/i.test(brief)
  )
    return undefined;
  const isLines = format === "json-lines";
  const sample = isLines ? (text.trim().split("\n")[0] ?? "") : text;
  const places = (membersOf(sample)[0] ?? []).map(({ key }) =>
    brief.search(new RegExp(`(?<!\\w)${escapeRegExp(key)}(?!\\w)`)),
  );
  // An agent mostly keeps the order in which it was given the keys.
  const isAsListed = places.every((place, index) => place > (places[index - 1] ?? -1));
  if (isAsListed && EXACT_FORM.test(brief)) return undefined;
  return {
    how: "has its keys in another order",
    fix: PARSE_IT,
    isLikely: !isAsListed,
    edit: (all) => (isLines ? all.replace(/.+/g, withKeysReversed) : withKeysReversed(all)),
  };
};

/** Of the outermost objects that have several. */
function membersOf(text: string): (Span & { key: string })[][] {
  const found: (Span & { key: string })[][] = [];
  visit(parseDocument(text), (_, node) => {
    if (!isMap(node) || node.items.length < 2) return undefined;
    found.push(
      node.items.map(({ key, value }) => {
        const start = (isNode(key) && key.range?.[0]) || 0;
        const end = (isNode(value) && value.range?.[1]) || start;
        return { key: String(key), start, end: start + text.slice(start, end).trimEnd().length };
      }),
    );
    return visit.SKIP;
  });
  return found;
}

function withKeysReversed(text: string): string {
  const edits = membersOf(text).flatMap((members) => {
    const texts = members.map(({ start, end }) => text.slice(start, end)).reverse();
    return members.map((member, index) => ({ ...member, text: texts[index] ?? "" }));
  });
  const reversed = withSpans(text, edits);
  // An anchor has to come before its use, and a block of text may change with its place.
  try {
    const [before, after] = [parseDocument(text), parseDocument(reversed)];
    return !after.errors.length && isDeepStrictEqual(before.toJS(), after.toJS()) ? reversed : text;
  } catch {
    return text;
  }
}

const MARKDOWN_TABLE = /^\|.*\|\n\|[-:| ]+\|(?:\n\|.*\|)*$/gm;

export const tablePadding: Form = ({ answer: { text }, brief }) => {
  const [table] = text.match(MARKDOWN_TABLE) ?? [];
  if (!table || /\b(pad|align|(one|single|no) spaces?)|\| *:?-{2,}/i.test(brief)) return undefined;
  const isPadded = / {2}\|/.test(table);
  return {
    how: `has its table's columns ${isPadded ? "not padded" : "padded"} to one width`,
    fix: "Split the table into cells and trim them, or show its exact layout in the instruction.",
    isLikely: !brief.includes(table.slice(0, table.indexOf("\n"))),
    edit: (all) => all.replace(MARKDOWN_TABLE, (one) => laidOut(one, !isPadded)),
  };
};

export function markdownCells(line: string): string[] {
  return line
    .split(/(?<!\\)\|/)
    .slice(1, -1)
    .map((cell) => cell.trim());
}

function laidOut(table: string, pads: boolean): string {
  const rows = table.split("\n").map(markdownCells);
  const widthOf = (column: number): number =>
    pads ? Math.max(3, ...rows.map((row) => row[column]?.length ?? 0)) : 0;
  const rule = (cell: string, column: number): string =>
    cell.replace(/-+/, "-".repeat(Math.max(3, widthOf(column) + 2 - cell.split(":").length + 1)));
  return rows
    .map((row, index) =>
      index === 1
        ? `|${row.map(rule).join("|")}|`
        : `| ${row.map((cell, column) => cell.padEnd(widthOf(column))).join(" | ")} |`,
    )
    .join("\n");
}

const READ_AS_CSV = "Read the file with a CSV parser, or give this detail in the instruction.";

export const quoting: Form = ({ path, answer: { text, delimiter, header }, brief }) => {
  if (!path.endsWith(".csv") || !delimiter || /\b(un)?quot/i.test(brief)) return undefined;
  const needs = (field: string): boolean => field.includes(delimiter) || field.includes('"');
  const rewrite = (all: string, quotes: (field: string) => boolean, from: number): string => {
    let index = 0;
    return all.replace(/[^\r\n]+/g, (line) => {
      if (index++ < from) return line;
      const [fields = []] = parseCsv(line, { delimiter, relax_quotes: true });
      return fields
        .map((field) => (quotes(field) ? `"${field.replaceAll('"', '""')}"` : field))
        .join(delimiter);
    });
  };
  if (rewrite(text, needs, 0) !== text) {
    if (brief.includes(`"${delimiter}`) || brief.includes(`${delimiter}"`)) return undefined;
    const edit = (all: string): string => rewrite(all, needs, 0);
    return { how: "has quotes only where CSV needs them", fix: READ_AS_CSV, isLikely: true, edit };
  }
  const isText = (field: string): boolean => needs(field) || /\p{L}/u.test(field);
  const edit = (all: string): string => rewrite(all, isText, Number(!!header));
  return { how: "has its text fields in quotes", fix: READ_AS_CSV, isLikely: false, edit };
};

export const lineEnds: Form = ({ path, answer: { text }, brief }) => {
  if (!path.endsWith(".csv") || /\b(CR)?LF\b|line[- ](end|termin)|\\n|RFC ?4180/i.test(brief))
    return undefined;
  const isCrlf = text.includes("\r\n");
  return {
    how: isCrlf ? "has LF line ends" : "has CRLF line ends, as Python's csv module writes them",
    fix: READ_AS_CSV,
    isLikely: isCrlf,
    edit: (all) => all.replace(/\r?\n/g, isCrlf ? "\n" : "\r\n"),
  };
};

export const finalNewline: Form = ({ answer: { text }, brief }) => {
  if (/\bnew-? ?lines?\b|line (break|feed)|\\n/i.test(brief)) return undefined;
  const hasOne = text.endsWith("\n");
  return {
    how: hasOne ? "has no final newline" : "ends with a newline",
    fix: "Strip white space from the end before comparing.",
    // Most tools write one.
    isLikely: !hasOne && !/\bexact/i.test(brief),
    edit: (all) => (hasOne ? all.replace(/\r?\n$/, "") : `${all}\n`),
  };
};
