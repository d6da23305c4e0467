// Changes a value, or the number of rows, so that an assertion holds.
import path from "node:path";
import type { Refusal } from "./refusals";
import type { Brief } from "./seeds";
import { isJson, isNumber, literalsIn, slotsOf, withValue } from "./slots";

const LITERAL = String.raw`(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|'[^'\n]*'|True|False)`;
const COMPARISON = new RegExp(String.raw`^\(?${LITERAL} (==|is|<=|>=|<|>) ${LITERAL}`);
const MEMBERSHIP = new RegExp(String.raw`^${LITERAL} in ([[({].*)`);
const TYPE = new RegExp(String.raw`= isinstance\(${LITERAL}, \(?(?:<class ')?(\w+)`);
const MIRRORED: Partial<Record<string, string>> = { "<": ">", ">": "<", "<=": ">=", ">=": "<=" };
const MAX_ROWS = 200;

function plain(literal = ""): string {
  return /^(True|False)$/.test(literal) ? literal.toLowerCase() : literal.replace(/^'|'$/g, "");
}

export function withWantedValue(
  text: string,
  { assertion, explanation, code }: Refusal,
  { inputs }: Brief,
): string | undefined {
  const set = (from: string, to: string | undefined): string | undefined => {
    // Of equal values, the test is about the one whose key it named last.
    const slots = slotsOf(text).sort((a, b) => code.lastIndexOf(b.key) - code.lastIndexOf(a.key));
    const slot = slots.find(({ value }) =>
      isNumber(from) && isNumber(value)
        ? +from === +value
        : from.toLowerCase() === value.toLowerCase(),
    );
    // pytest shortens a long string.
    if (!slot || to === undefined || to.includes("...")) return undefined;
    const decimals = isNumber(to) ? /^-?\d+\.(\d+)$/.exec(slot.value)?.[1]?.length : undefined;
    const padded = decimals && Number(to).toFixed(decimals);
    return withValue(text, slot, padded && +padded === +to ? padded : to);
  };
  const absent = absentPathIn(explanation);
  if (absent) return withRealPath(text, absent, inputs);
  const unparsed = /(?:base 10|to float): '(.*)'|isdigit> = '(.*)'\.isdigit/.exec(
    explanation.replace(/ of str object at \w+/g, ""),
  );
  if (unparsed) return set(unparsed[1] ?? unparsed[2] ?? "", "1");
  const [, mistyped, type] = TYPE.exec(explanation) ?? [];
  if (mistyped) return isJson(text) ? withType(text, plain(mistyped), type ?? "") : undefined;
  const [, one, other] = /= abs\(\((-?[\d.]+) - (-?[\d.]+)\)\)/.exec(explanation) ?? [];
  if (one && other) return set(one, other) ?? set(other, one);
  const [, member, list] = MEMBERSHIP.exec(assertion) ?? [];
  if (list) return set(plain(member), literalsIn(list)[0]);

  const [, leftLiteral, relation, rightLiteral] = COMPARISON.exec(assertion) ?? [];
  if (!relation) return undefined;
  const [left, right] = [plain(leftLiteral), plain(rightLiteral)];
  const wanted = meeting(relation, right);
  const isLength = explanation.includes(`where ${left} = len(`);
  return (
    (isLength ? withLength(text, +left, Number(wanted)) : set(left, wanted)) ??
    set(right, meeting(MIRRORED[relation] ?? relation, left))
  );
}

function absentPathIn(explanation: string): string | undefined {
  return /assert False\n[^]*PosixPath\('([^']+)'\)\.(exists|is_file)|(?<=where False = .*exists.*\(')[^']+(?='\))/
    .exec(explanation)
    ?.slice(0, 2)
    .findLast(Boolean);
}

/** Names one of the task's files, where the answer named one that is not there. */
function withRealPath(text: string, absent: string, inputs: Brief["inputs"]): string | undefined {
  const slots = slotsOf(text);
  const slot = slots.find(({ value }) => absent.endsWith(path.posix.join("/", value)));
  if (!slot) return undefined;
  const base = absent.slice(0, -slot.value.length);
  const extension = path.posix.extname(absent);
  const real = inputs
    .filter((input) => input.path.startsWith(base) && input.path.endsWith(extension))
    .map((input) => input.path.slice(base.length));
  const chosen = real.find((one) => !text.includes(one)) ?? real[0];
  return chosen && withValue(text, slot, chosen);
}

function withType(json: string, from: string, type: string): string | undefined {
  const values: Partial<Record<string, string>> = {
    ...{ int: "1", float: "0.5", bool: "true", dict: "{}" },
    ...{ str: JSON.stringify(from), list: JSON.stringify([from]) },
  };
  const slot = slotsOf(json).find(({ value }) => value === from);
  const to = values[type];
  if (!slot || !to) return undefined;
  const quotes = Number(slot.isQuoted);
  return json.slice(0, slot.offset - quotes) + to + json.slice(slot.offset + from.length + quotes);
}

/** Tests often refuse a row that comes twice. */
function numbered(row: string, copy: number): string {
  return row.replace(/(?<![\d.\\])\d{1,9}(?![\w]*":)/, (digits) =>
    String(+digits + copy).padStart(digits.length, "0"),
  );
}

/** A value that stands in this relation to `bound`. */
function meeting(relation: string, bound: string): string | undefined {
  if (relation !== "<" && relation !== ">") return bound;
  if (!isNumber(bound)) return undefined;
  const step = bound.includes(".") && +bound ? Math.abs(+bound) / 10 : 1;
  return String(Number((+bound + (relation === ">" ? step : -step)).toPrecision(12)));
}

/** Repeats or drops the rows of a list that has `from` of them. */
function withLength(text: string, from: number, to: number): string | undefined {
  if (!from || !Number.isInteger(to) || to < 0 || to > MAX_ROWS) return undefined;
  const resize = (rows: string[]): string[] =>
    Array.from(
      { length: to },
      (_, at) => rows[at] ?? numbered(rows[from - 1] ?? "", at + 1 - from),
    );
  if (isJson(text)) {
    let isDone = false;
    const resized: unknown = JSON.parse(text, (_key, value: unknown) => {
      if (isDone || !Array.isArray(value) || value.length !== from) return value;
      isDone = true;
      const rows = resize(value.map((row) => JSON.stringify(row))).join();
      return isJson(`[${rows}]`) ? (JSON.parse(`[${rows}]`) as unknown) : value;
    });
    return JSON.stringify(resized) === JSON.stringify(JSON.parse(text))
      ? undefined
      : JSON.stringify(resized, null, 2);
  }
  const lines = text.split("\n");
  const header = lines.length - from;
  return header === 0 || header === 1
    ? [...lines.slice(0, header), ...resize(lines.slice(header))].join("\n")
    : undefined;
}
