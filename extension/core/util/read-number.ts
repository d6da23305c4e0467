// Numbers as people type them, in a field, an input box or a flag. It imports nothing of Node.

/**
 * A `count` is whole and may end in k or M. A `whole` number or a `decimal` has a unit, such as
 * days or seconds, beside which "5m" means something else. A `share` may be a percentage.
 */
export type NumberKind = "count" | "whole" | "decimal" | "share";

const PARTS = /^([+-]?)([\d.,'’_\s]*?)\s?(e[+-]?\d+|[km%])?$/i;
/** One comma or point before three digits marks thousands in one country and decimals in another. */
const AMBIGUOUS = /^[1-9]\d{0,2}([.,])\d{3}(?=\s?[km%]?$)/i;
const GROUPED = /^([1-9]\d{0,2}([.,'’_\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?$/;
const PLAIN = /^(?=.?\d)(\d*)(?:[.,](\d*))?$/;

/** Undefined for what is no such number, and for what could be either of two, as "1,500" seconds. */
export function readNumber(typed: string, kind: NumberKind): number | undefined {
  const [, sign, digits = "", ending = ""] = PARTS.exec(typed.trim()) ?? [];
  const isWhole = kind === "count" || kind === "whole";
  const exponent = exponentOf(ending.toLowerCase(), kind);
  const plain = withoutGroups(digits, isWhole && !ending);
  if (exponent === undefined || plain === undefined) return undefined;
  // Multiplying would make 1.1k a little more than 1100.
  const value = Number(`${sign ?? ""}${plain}${exponent}`);
  return (isWhole ? Number.isSafeInteger : Number.isFinite)(value) ? value : undefined;
}

/** For text that `readNumber` refused: `hint`, after the reason where that is not plain to see. */
export function withAmbiguity(hint: string, typed: string): string {
  const [digits, mark] = AMBIGUOUS.exec(typed.trim()) ?? [];
  if (!digits || !mark) return hint;
  const [whole, decimal] = [digits.replace(mark, ""), Number(digits.replace(mark, "."))];
  return `${digits} could mean ${whole} or ${decimal}. ${hint}`;
}

function exponentOf(ending: string, kind: NumberKind): string | undefined {
  if (ending === "%") return kind === "share" ? "e-2" : undefined;
  if (ending !== "k" && ending !== "m") return ending;
  return kind === "count" ? { k: "e3", m: "e6" }[ending] : undefined;
}

function withoutGroups(digits: string, mustBeWhole: boolean): string | undefined {
  const mark = AMBIGUOUS.exec(digits)?.[1];
  if (mark === ".") return mustBeWhole ? undefined : digits;
  if (mark === "," && !mustBeWhole) return undefined;
  const [, grouped, , fraction = ""] = GROUPED.exec(digits) ?? [];
  if (grouped) return `${grouped.replace(/\D/g, "")}.${fraction}`;
  return PLAIN.test(digits) ? digits.replace(",", ".") : undefined;
}

/** Two numbers, as in "0.4,0.6", "0,4; 0,6" or "40%-60%". */
export function readPair(typed: string, kind: NumberKind): [number, number] | undefined {
  // A bare comma comes last, since it may be a decimal mark.
  for (const between of [/[;–]|(?<!e)-|\sto\s/i, /,\s|\s,/, /\s+(?!%)/, ","]) {
    const ends = typed.trim().split(between);
    const [first, second] = ends.map((end) => readNumber(end, kind));
    if (ends.length === 2 && first !== undefined && second !== undefined) return [first, second];
  }
  return undefined;
}
