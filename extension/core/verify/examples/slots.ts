// The values in an answer, by their place in its text.

export interface Slot {
  key: string;
  /** Without its quotes. */
  value: string;
  offset: number;
  isQuoted: boolean;
}

const JSON_TOKEN = /"((?:[^"\\\n]|\\.)*)"(\s*:)?|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|true|false/gi;
const RECORD = /^(\s*(?:- )?([\w./-]+(?: [\w()-]+){0,4})(?: ?= ?|: ))(.+)$/;

export function isJson(text: string): boolean {
  if (!/^\s*[{[]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function isNumber(value: string): boolean {
  return /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(value);
}

export function isProse(value: string): boolean {
  return value.split(" ").length > 2;
}

export function slotsOf(text: string): Slot[] {
  const lines = text.split("\n");
  if (isJson(text) || lines.every(isJson)) return slotsOfJson(text);
  // A table's first row names its columns.
  const header = lines.length > 1 && /^[a-z_ ]+([,|\t][a-z_ ]+)+$/i.test(lines[0] ?? "");
  const columns = header ? (lines[0]?.split(/[,|\t]/) ?? []) : [];
  let next = 0;
  return lines.flatMap((line, row): Slot[] => {
    const start = next;
    next += line.length + 1;
    if ((header && !row) || /^\s*(#|\[.*\]$|[-=]{3})|:$/.test(line)) return [];
    const [, lead, key = "", value = ""] = (!header && RECORD.exec(line)) || [];
    if (lead) return [{ key, value, offset: start + lead.length, isQuoted: false }];
    return [...line.matchAll(/[^,|\t\s][^,|\t]*/g)].map((cell, column) => ({
      key: columns[column] ?? "",
      value: cell[0].trimEnd(),
      offset: start + cell.index,
      isQuoted: false,
    }));
  });
}

function slotsOfJson(text: string): Slot[] {
  let key = "";
  return [...text.matchAll(JSON_TOKEN)].flatMap(({ 0: token, 1: inner, 2: colon, index }) => {
    const isQuoted = inner !== undefined;
    if (!colon) return { key, value: inner ?? token, offset: index + Number(isQuoted), isQuoted };
    key = inner ?? "";
    return [];
  });
}

export function withValue(text: string, { offset, value, isQuoted }: Slot, to: string): string {
  const written = isQuoted ? JSON.stringify(to).slice(1, -1) : to;
  return text.slice(0, offset) + written + text.slice(offset + value.length);
}

/** `change` gives undefined for a value that stays. */
export function mapValues(text: string, change: (slot: Slot) => string | undefined): string {
  return slotsOf(text).reduceRight((changed, slot) => {
    const to = change(slot);
    return to === undefined ? changed : withValue(changed, slot, to);
  }, text);
}

/** The strings and numbers of a list in a test's code or output. */
export function literalsIn(code: string): string[] {
  const matches = code.matchAll(/'([^'\n]*)'|"([^"\n]*)"|(?<![\w.])-?\d+(?:\.\d+)?/g);
  return [...matches].map((match) => match[1] ?? match[2] ?? match[0]);
}

/** Lists that hold nothing but strings or numbers. */
export function listsIn(code: string): string[][] {
  const item = String.raw`(?:r?'[^'\n]*'|r?"[^"\n]*"|-?\d+(?:\.\d+)?)`;
  const list = new RegExp(String.raw`(?<!\w)[[({]\s*${item}(?:,\s*${item})+,?\s*[\])}]`, "g");
  return (code.replace(/\s#(?: .*)?$/gm, "").match(list) ?? []).map(literalsIn);
}
