// An answer file by its real format. Parts are spans of its text, so an edit leaves the rest as it is.
import { parse } from "csv-parse/sync";
import { isCollection, isNode, isPair, isScalar, isSeq, parseDocument, visit } from "yaml";

export interface Span {
  start: number;
  end: number;
}

/** A value, without its quotes. */
export interface Cell extends Span {
  text: string;
  /** Its key or column, if it has one. */
  key: string;
  isNumber: boolean;
}

export interface List extends Span {
  /** The key that it stands under. */
  key: string;
  rows: Span[];
  /** What stands between two rows. */
  separator: string;
}

export interface Answer {
  /** `word` is a lone number or word. */
  format: "json" | "json-lines" | "yaml" | "table" | "key-value" | "lines" | "word";
  text: string;
  cells: Cell[];
  /** The longest first. A header is no row. */
  lists: List[];
  /** Of a table. */
  delimiter?: string;
  header?: string[];
}

const MAX_CHARACTERS = 256 * 1024;
const NUMBER = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i;
const WORD = /(?:(?<![\p{L}\d_])-(?=\d))?[\p{L}\d_]+(?:(?:[-.:/@]|(?<=\de)\+)[\p{L}\d_]+)*/gu;
const KEY = /^\s*([\p{L}\d_][^:=,]{0,60}?)\s*[:=](?!\/\/)/u;

/** Unset for a text that is blank, or too long to parse in passing. */
export function parseAnswer(file: string, text: string): Answer | undefined {
  if (!text.trim() || text.length > MAX_CHARACTERS) return undefined;
  const lines = linesOf(text);
  const of = ({ start, end }: Span): string => text.slice(start, end);
  if (isJson(text)) return { format: "json", text, ...treeOf(text) };
  if (lines.every((line) => isJson(of(line)))) {
    const cells = lines.flatMap((line) => treeOf(of(line), line.start).cells);
    return { format: "json-lines", text, cells, lists: listOfLines(text, lines) };
  }
  const yaml = /\.ya?ml$/.test(file) ? treeOf(text) : undefined;
  if (yaml?.cells.length) return { format: "yaml", text, ...yaml };
  const table = tableOf(file, text, lines);
  if (table) return table;

  const keys = lines.map((line) => KEY.exec(of(line)));
  // A time or an address has a colon too.
  const isKeyed = keys.every(
    (match) => match?.[1] && /\p{L}/u.test(match[1]) && !/\dT\d+$/.test(match[1]),
  );
  const cells = lines.flatMap((line, index) => {
    const [lead = "", key = ""] = (isKeyed && keys[index]) || [];
    return [...of(line).slice(lead.length).matchAll(WORD)].map((match) =>
      cell(match[0], line.start + lead.length + match.index, key),
    );
  });
  const format = isKeyed ? "key-value" : /\s/.test(text.trim()) ? "lines" : "word";
  return { format, text, cells, lists: listOfLines(text, lines) };
}

/** The text with other text in some spans, which are in order and do not overlap. */
export function withSpans(text: string, edits: (Span & { text: string })[]): string {
  let at = 0;
  const pieces = edits.map(({ start, end, text: other }) => {
    const piece = text.slice(at, start) + other;
    at = end;
    return piece;
  });
  return pieces.join("") + text.slice(at);
}

/** The answer with other rows in one of its lists. */
export function withRows({ text, format }: Answer, list: List, rows: string[]): string {
  const [first, last] = [list.rows[0], list.rows.at(-1)];
  if (rows.length && first && last)
    return withSpans(text, [
      { start: first.start, end: last.end, text: rows.join(list.separator) },
    ]);
  if (format === "json" || format === "yaml") return withSpans(text, [{ ...list, text: "[]" }]);
  return text.slice(0, list.start);
}

function cell(text: string, start: number, key: string, isNumber = NUMBER.test(text)): Cell {
  return { start, end: start + text.length, text, key, isNumber };
}

function linesOf(text: string): Span[] {
  return [...text.matchAll(/[^\r\n]+/g)]
    .filter(([line]) => line.trim())
    .map(({ index, 0: line }) => ({ start: index, end: index + line.length }));
}

function listOfLines(text: string, rows: Span[]): List[] {
  const [first, last] = [rows[0], rows.at(-1)];
  const separator = text.includes("\r\n") ? "\r\n" : "\n";
  return first && last ? [{ start: first.start, end: last.end, key: "", rows, separator }] : [];
}

function isJson(text: string): boolean {
  if (!/^\s*[[{]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** JSON is YAML too, and this parser says where each value lies. */
function treeOf(text: string, offset = 0): Pick<Answer, "cells" | "lists"> {
  const document = parseDocument(text, { uniqueKeys: false });
  const found = { cells: [] as Cell[], lists: [] as List[] };
  if (document.errors.length || !isCollection(document.contents)) return found;
  const spanOf = (node: unknown): Span => {
    const [start = 0, end = 0] = (isNode(node) && node.range) || [];
    return { start, end: start + text.slice(start, end).trimEnd().length };
  };
  visit(document, (role, node, above) => {
    const { key: name } = above.findLast(isPair) ?? {};
    const key = isScalar(name) ? String(name.value) : "";
    const { start, end } = spanOf(node);
    if (isScalar(node) && role !== "key" && node.value !== null) {
      const quotes = Number(node.type?.startsWith("QUOTE") ?? false);
      const source = text.slice(start + quotes, end - quotes);
      const isNumber = typeof node.value === "number" && NUMBER.test(source);
      found.cells.push(cell(source, offset + start + quotes, key, isNumber));
    }
    if (!isSeq(node)) return;
    const rows = node.items.map(spanOf);
    const [first, second] = rows;
    const alone = node.flow
      ? ", "
      : `\n${text.slice(text.lastIndexOf("\n", start) + 1, first?.start)}`;
    const separator = first && second ? text.slice(first.end, second.start) : alone;
    if (first) found.lists.push({ start, end, key, rows, separator });
  });
  found.lists.sort((a, b) => b.end - b.start - (a.end - a.start));
  return found;
}

function tableOf(file: string, text: string, lines: Span[]): Answer | undefined {
  const isNamedSo = /\.[ct]sv$/.test(file);
  for (const delimiter of ["\t", ",", ";", "|"]) {
    let records: string[][];
    try {
      records = parse(text, { delimiter, skip_empty_lines: true, bom: true });
    } catch {
      continue;
    }
    const [top = []] = records;
    const isProse = !isNamedSo && (records.length < 2 || text.includes(`${delimiter} `));
    if (isProse || (top.length < 2 && !(isNamedSo && delimiter === "|"))) continue;
    // A field with a line break makes lines no rows.
    if (records.length !== lines.length) return undefined;
    const hasHeader =
      records.length > 1 &&
      top.every((name) => /^\D/.test(name) && !NUMBER.test(name)) &&
      (isNamedSo || !/\d/.test(top.join("")));
    const rows = lines.slice(Number(hasHeader));
    const cells = rows.flatMap(({ start, end }, index) => {
      let at = 0;
      return (records[index + Number(hasHeader)] ?? []).flatMap((field, column) => {
        const value = field.trim();
        const found = value ? text.slice(start, end).indexOf(value, at) : -1;
        if (found < 0) return [];
        at = found + value.length;
        return cell(value, start + found, (hasHeader && top[column]) || "");
      });
    });
    const header = hasHeader ? top : undefined;
    return { format: "table", text, cells, lists: listOfLines(text, rows), delimiter, header };
  }
  return undefined;
}
