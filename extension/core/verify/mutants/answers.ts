// Wrong answers that are well formed, which tests of form alone let through.
import { shorten } from "../../util/text";
import { type Answer, type Cell, type List, withRows, withSpans } from "../formats/answer";
import type { Mutant } from "./mutation";
import { garble, isFreeKey, isSteady } from "./values";
import { asksForLayout, type Brief, orderOf, statesBound } from "./wording";

/** Smaller than this is rounding noise, for which zero is right. */
const NOISE = 1e-12;
/** A usual absolute tolerance swallows what is smaller than this. */
const SMALL = 0.01;
const NEAR_ZERO_KEY = /p.?val|error|resid|loss|diff|delta|toler|eps|time|sec/i;
const MAX_CANDIDATES = 200;

interface Wrong extends Omit<Mutant, "mutation" | "when"> {
  text: string;
  /** What the file then is or has. */
  state: string;
}

interface Row {
  text: string;
  /** With spans in the row's own text. */
  values: Cell[];
  width: number;
}

export function wrongAnswers(path: string, answer: Answer, brief: Brief): Mutant[] {
  const values = valuesIn(answer, brief);
  const lists = answer.lists.filter(({ start, end }) =>
    values.some((value) => value.start >= start && value.end <= end),
  );
  const wrongs = [
    ...wrongNumbers(answer, values, brief),
    ...(lists[0] ? wrongRows(answer, lists[0], values, brief) : []),
    ...runTogether(answer, brief),
  ];
  const seen = new Set([answer.text]);
  const mutants = wrongs
    .filter(({ text }) => !seen.has(text) && seen.add(text))
    .map(({ text, state, ...rest }): Mutant => ({
      mutation: { kind: "write", path, text },
      when: `${path} ${state}`,
      detail: `It held: ${JSON.stringify(shorten(text.trim(), 200))}`,
      ...rest,
    }));
  return [...mutants, ...copyOfInput(path, answer, values, brief)];
}

/** The cells that have one right content: no labels, free text, or keys of the oracle's own. */
function valuesIn({ format, cells, lists }: Answer, brief: Brief): Cell[] {
  const steady = cells.filter(
    ({ key, text }) => !isFreeKey(key) && isSteady(text) && text.split(" ").length <= 3,
  );
  const keys = [...new Set(steady.map(({ key }) => key))];
  const asked = keys.filter((key) => key && brief.isInInstruction(key));
  const wanted = new Set(
    keys.filter((key) => !key || !asked.length || asked.includes(key) || brief.isInInputs(key)),
  );
  const isText = format === "lines" || format === "key-value";
  const isData = (text: string): boolean =>
    /\d/.test(text) || (!brief.isInInstruction(text) && brief.isInInputs(text));
  const hasLabels = isText && lists[0]?.rows.length !== 1;
  return steady.filter(({ key, text }) => wanted.has(key) && (!hasLabels || isData(text)));
}

function wrongNumbers({ text, format }: Answer, values: Cell[], brief: Brief): Wrong[] {
  const numbers = values.filter((cell) => cell.isNumber && Math.abs(Number(cell.text)) > NOISE);
  const small = numbers.filter((cell) => Math.abs(Number(cell.text)) < SMALL);
  const each = (cells: Cell[], change: (number: string) => string): string =>
    withSpans(
      text,
      cells.map((cell) => ({ ...cell, text: change(cell.text) })),
    );
  const zero = (number: string): string => (/[.e]/i.test(number) ? "0.0" : "0");
  const mayBeZero = (cells: Cell[]): boolean => cells.every(({ key }) => NEAR_ZERO_KEY.test(key));
  const rule = "mutant-garble";
  const mayMeetBound = statesBound(brief);
  const tolerance =
    "Make the tolerance a share of the expected value: this one is as large as the value.";
  const wrongs: Wrong[] = [
    {
      rule,
      text: each(numbers, zero),
      state: "has zeros in place of its numbers",
      isDoubtful: mayBeZero(numbers) || (mayMeetBound && numbers.length === 1),
      fix: small.length === numbers.length ? tolerance : undefined,
    },
    {
      rule,
      text: each(small, zero),
      state: "has zeros in place of its small numbers",
      isDoubtful: mayBeZero(small),
      fix: tolerance,
    },
  ];
  // Tests parse the other formats, and search these as text.
  if (!["word", "lines", "key-value"].includes(format)) return wrongs;
  const longer = (number: string): string => (/^-?\d+$/.test(number) ? `${number}0` : number);
  return [
    ...wrongs,
    {
      rule,
      text: each(numbers, longer),
      state: "has a digit more in each whole number",
      mayMeetBound,
      fix: "Read the number and compare it. A search for it as text finds it in a longer one too.",
    },
  ];
}

function wrongRows(answer: Answer, list: List, values: Cell[], brief: Brief): Wrong[] {
  const rows = rowsOf(answer, list, values);
  const texts = rows.map(({ text }) => text);
  const isText = ["word", "lines", "key-value"].includes(answer.format);
  const of = (other: string[]): string => withRows(answer, list, other);
  const altered = (at: number): string[] =>
    rows.slice(0, MAX_CANDIDATES).flatMap(({ text, values }) => {
      const value = values.at(at);
      const other = value && withSpans(text, [{ ...value, text: otherThan(value.text) }]);
      return other && !texts.includes(other) ? other : [];
    });
  const candidates = isText && rows.length > 1 ? candidatesLike(texts, brief) : [];
  const guesses = candidates.length ? candidates : altered(-1);
  const extra = {
    rule: "mutant-extra",
    // "At least five" is met by more, and so may a list with a wrong length be.
    isDoubtful: /\bat least \S+ (\w+ )?(rows|lines|entries|items|examples)\b/i.test(
      brief.instruction,
    ),
  } as const;
  const wrongs: Wrong[] = [
    // On both sides, so that tests which take the first or the last are not blamed.
    {
      ...extra,
      text: of([...guesses, ...texts, ...guesses]),
      state: "has wrong guesses around the right answer",
    },
  ];
  // The lines of a report are no list.
  if (isText && (rows.length < 2 || rows.some(({ width }) => width !== rows[0]?.width)))
    return wrongs;
  if (answer.format !== "key-value" && rows.some(({ values }) => values.length > 1)) {
    const text = of([...texts, ...altered(0)]);
    wrongs.push({ ...extra, text, state: "has made-up rows after the right ones" });
  }
  if (of([]).trim()) wrongs.push({ rule: "mutant-empty", text: of([]), state: "has no rows" });
  const order = orderOf(brief, answer.lists.length > 1 ? list.key : undefined);
  return [
    ...wrongs,
    {
      rule: "mutant-order",
      text: of(texts.toReversed()),
      state: "has its rows in reverse order",
      isApart: true,
      isDoubtful: order === "unclear",
      isAllowed: order === "free",
    },
    {
      rule: "mutant-garble",
      text: of(texts.map(() => texts[texts.length >> 1] ?? "")),
      state: "has one row over and over",
      fix: "Count each right row once, or compare the whole list.",
    },
  ];
}

function rowsOf({ text, cells }: Answer, { rows }: List, values: Cell[]): Row[] {
  const isValue = new Set(values);
  let at = 0;
  return rows.map(({ start, end }) => {
    const own: Cell[] = [];
    for (let cell = cells[at]; cell && cell.start < end; cell = cells[++at]) {
      if (cell.start >= start) own.push(cell);
    }
    return {
      text: text.slice(start, end),
      width: own.length,
      values: own
        .filter((cell) => isValue.has(cell))
        .map((cell) => ({ ...cell, start: cell.start - start, end: cell.end - start })),
    };
  });
}

function otherThan(value: string): string {
  return /^-\d/.test(value) ? `-${garble(value.slice(1))}` : garble(value);
}

/** The words of the inputs that look like those of the answer, such as all the other addresses. */
function candidatesLike(rows: string[], { inputs = [] }: Brief): string[] {
  const shapeOf = (word: string): string => word.replace(/\d+/g, "9").replace(/[a-z]+/gi, "a");
  const shapes = new Set(rows.map(shapeOf));
  const right = new Set(rows);
  const words = new Set(inputs.flatMap(({ text }) => text.split(/[\s,;="']+/)));
  return [...words]
    .filter((word) => word && !right.has(word) && shapes.has(shapeOf(word)))
    .slice(0, MAX_CANDIDATES);
}

function runTogether({ format, text, lists }: Answer, brief: Brief): Wrong[] {
  const isLaidOut = format === "lines" && (lists[0]?.rows.length ?? 0) > 2 && /\S \S/.test(text);
  if (!isLaidOut) return [];
  return [
    {
      rule: "mutant-garble",
      text: text.replace(/\s+/g, ""),
      state: "has lost all its spaces and line breaks",
      isDoubtful: !asksForLayout(brief),
      fix: "Compare it line by line, so that the layout counts.",
    },
  ];
}

/** Of the input that holds most of the answer. */
function copyOfInput(path: string, answer: Answer, values: Cell[], brief: Brief): Mutant[] {
  const sample = values.slice(0, MAX_CANDIDATES);
  const squeezed = (text: string): string => text.replace(/\s+/g, "");
  const [best] = (brief.inputs ?? [])
    .filter((input) => input.path !== path)
    .map((input) => ({ ...input, held: sample.filter(({ text }) => input.text.includes(text)) }))
    .filter(
      ({ held, text }) =>
        held.length * 2 > sample.length && squeezed(text) !== squeezed(answer.text),
    )
    .sort((a, b) => b.held.length - a.held.length || b.text.length - a.text.length);
  // What is hardly longer than the answer may be that answer in another form.
  if (!best || best.text.length < 1.5 * answer.text.length) return [];
  return [
    {
      mutation: { kind: "copy", path, from: best.path },
      rule: "mutant-extra",
      when: `${path} is a copy of ${best.path}`,
    },
  ];
}
