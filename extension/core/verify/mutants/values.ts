// Finds the values of a data file that every right answer shares, and makes wrong ones for them.
import { lineAt } from "../../util/text";
import type { Format } from "../survey/paths";

export interface Value {
  offset: number;
  /** In Latin-1, like the text that it is part of. */
  text: string;
  line: number;
}

/** What tells a value from a label or from free text. */
export interface Vocabulary {
  isInInstruction(word: string): boolean;
  isInInputs(word: string): boolean;
}

const MAX_VALUES = 4;
const TOKEN = /[\w\x80-\xff]+(?:[-.:/@][\w\x80-\xff]+)*/g;
const NUMBER = /^\d+(\.\d+)?(e[-+]\d+)?$/i;
const JSON_TOKEN = /"((?:\\.|[^"\\])*)"(\s*:)?|\d[\d.]*(?:[eE][-+]?\d+)?|true|false/g;
const FREE_KEY =
  /messag|descri|comment|note|reason|explan|detail|stamp|generat|_at$|elapsed|^took|runtime|[ug]uid|^uid$|prodid|nonce|(run|request|session|trace).?id|seed|secret|passw/i;
const COMMENT = /^\s*(#|\/\/|;)/;

export function valuesOf(text: string, format: Format, vocabulary: Vocabulary): Value[] {
  const isJson = /^\s*(\{\s*"|\[\s*[-\d"{[])/.test(text);
  if (format === "config") return spread(settingsOf(text, vocabulary));
  return spread(
    format === "json" || isJson ? leavesOf(text, vocabulary) : fieldsOf(text, vocabulary),
  );
}

/** A value far from this one, of the same shape. `isLower` asks for one in the other direction. */
export function garble(value: string, isLower = false): string {
  if (value === "true" || value === "false") return String(value === "false");
  if (NUMBER.test(value)) {
    const [mantissa = "", exponent] = value.split(/(?=e)/i);
    // A negative exponent is dropped, since any tolerance would accept another tiny number.
    if (exponent) return garble(mantissa, isLower) + (exponent.includes("-") ? "" : exponent);
    // Far enough to lie outside any tolerance that a test would rightly allow.
    if (isLower) return value.replace(/\d/g, "0").replace(/^0+(?=\d)/, "");
    if (value.startsWith("0.")) return `0.${(Number(value[2]) + 5) % 10}${value.slice(3)}`;
    if (!/[1-9]/.test(value)) return value.replace(/^0+/, "7");
    return value.replace(/[1-9]/, (digit) =>
      digit < "5" ? String(Number(digit) + 5) : `${digit}${digit}`,
    );
  }
  // The last digit keeps a date or an address valid, so only a comparison can refuse it.
  const digit = /\d(?=\D*$)/;
  if (/^[\d\W]+(T[\d\W]+Z?)?$/.test(value))
    return value.replace(digit, (last) => (last === "1" ? "2" : "1"));
  return value.replace(/[a-z](?=[^a-z]*$)/i, (last) =>
    /q/i.test(last) ? "z" : last < "a" ? "Q" : "q",
  );
}

export function isNumber(value: string): boolean {
  return NUMBER.test(value);
}

/** The last line that says something, if others remain without it. */
export function lastRecord(text: string): Value | undefined {
  const records = linesOf(text).filter(isRecord);
  return records.length > 1 ? records.at(-1) : undefined;
}

function linesOf(text: string): Value[] {
  let offset = 0;
  return text.split(/(?<=\n)/).map((line, index) => {
    offset += line.length;
    return { offset: offset - line.length, text: line, line: index + 1 };
  });
}

function isRecord({ text }: Value): boolean {
  return /[a-z\d\x80-\xff]/i.test(text) && !COMMENT.test(text);
}

function tokensOf({ offset, text, line }: Value): Value[] {
  return [...text.matchAll(TOKEN)].map((match) => ({
    offset: offset + match.index,
    text: match[0],
    line,
  }));
}

export function isFreeKey(key: string): boolean {
  return FREE_KEY.test(key);
}

export function isSteady(value: string): boolean {
  const today = new Date().toISOString().slice(0, 10);
  return !value.includes(today) && garble(value) !== value;
}

/** Each column of the last row, and the end of the first and the middle row. */
function fieldsOf(text: string, vocabulary: Vocabulary): Value[] {
  const records = linesOf(text).filter(isRecord);
  const isValue = ({ text: word }: Value): boolean =>
    isSteady(word) &&
    (/\d/.test(word) || (vocabulary.isInInputs(word) && !vocabulary.isInInstruction(word)));
  const [header] = records;
  const hasHeader =
    !!header && records.length > 1 && !/\d/.test(header.text) && /[,;\t|]/.test(header.text);
  const rows = records
    .slice(hasHeader ? 1 : 0)
    .filter(({ text: line }) => !FREE_KEY.test(/^[^:=,]*(?=[:=])/.exec(line)?.[0] ?? ""))
    .map((row) => tokensOf(row).filter(isValue))
    .filter((row) => row.length);
  if (!rows.length) {
    // A text that the instruction dictates, or a single word, is all value.
    const words = header && records.length === 1 ? tokensOf(header) : [];
    return words.length === 1 || vocabulary.isInInstruction(text.trim()) ? words.slice(-1) : [];
  }
  const last = rows.at(-1) ?? [];
  const ends = [rows[0], ...(rows.length > 3 ? [rows[rows.length >> 1]] : [])];
  const columns = hasHeader || last.length <= 2 ? last.toReversed() : last.slice(-1);
  return [...new Set([...columns.slice(0, 3), ...ends.flatMap((row) => row?.at(-1) ?? [])])];
}

/** The last value under each key. Keys that the oracle adds of its own accord are left out. */
function leavesOf(text: string, vocabulary: Vocabulary): Value[] {
  const byKey = new Map<string, Value>();
  let key = "";
  for (const match of text.matchAll(JSON_TOKEN)) {
    const [whole, string, colon] = match;
    if (colon) key = string ?? "";
    const value = string ?? whole;
    const isFree = FREE_KEY.test(key) || value.split(" ").length > 3 || value.includes("\\");
    if (colon || isFree || !isSteady(value)) continue;
    byKey.set(key, { offset: match.index + (string === undefined ? 0 : 1), text: value, line: 0 });
  }
  const asked = [...byKey].filter(([name]) => name && vocabulary.isInInstruction(name));
  const fromInputs = [...byKey].filter(
    ([name]) => !name || !asked.length || vocabulary.isInInputs(name),
  );
  return [...new Set([...asked, ...fromInputs].map(([, value]) => value))].map((value) => ({
    ...value,
    line: lineAt(text, value.offset),
  }));
}

/** In a configuration, only what the instruction dictates has to be as it is. */
function settingsOf(text: string, vocabulary: Vocabulary): Value[] {
  return linesOf(text)
    .filter(isRecord)
    .flatMap((line) => tokensOf(line).slice(1).slice(-1))
    .filter(
      ({ text: word }) =>
        /\d\d|[-./@]/.test(word) && isSteady(word) && vocabulary.isInInstruction(word),
    );
}

function spread<T>(items: T[]): T[] {
  if (items.length <= MAX_VALUES) return items;
  const step = (items.length - 1) / (MAX_VALUES - 1);
  return Array.from({ length: MAX_VALUES }, (_, index) => items[Math.round(index * step)] as T);
}
