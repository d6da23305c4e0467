// The same numbers and dates, written with other digits.
import { type Cell, parseAnswer, withSpans } from "../formats/answer";
import type { Form, OtherForm, Subject } from "./form";

const GIVES_PRECISION =
  /\b(decimals?\b|round(ed|ing|s)?\b|precis|significant|digits|toleran|within|accura|nearest|d\.p\.|error (of|below|less|under))|\.\d+f\b|[XN#]\.[XN#]|±|\de-\d/i;
const DIVIDES = /\b(average|mean|ratio|percent\w*|rate|fraction|deviation|variance)s?\b/i;
const ROUNDS = /\bround\(|\.\d+f\b|\btoFixed\(|\bscale=\d/i;
const ESTIMATES = /\b(fit|fitted|fitting|estimate|approximate|simulate)\b/i;
const GIVES_METHOD = /\b(least[- ]squares|regression|seed|formula)\b/i;
/** From this many decimals on, nobody has rounded a number. */
const UNROUNDED = 5;
/** An agent rounds a result or two by hand, and leaves a table as its program wrote it. */
const MAX_ROUNDED_BY_HAND = 3;
const ESTIMATE_ERROR = 0.0005;
const STATE_PRECISION = "State the precision in the instruction, or allow a wider tolerance.";

const decimalsOf = (number: string): number => /^-?\d+\.(\d+)$/.exec(number)?.[1]?.length ?? 0;

/** The decimal numbers that were worked out, and not copied from the input. */
function computed({ answer, told }: Subject): Cell[] {
  return answer.cells
    .filter(({ isNumber, text }) => isNumber && decimalsOf(text) > 0)
    .slice(0, 40)
    .filter(({ text }) => !told.has(text));
}

function respelling(
  { path }: Subject,
  cells: Cell[],
  respell: (number: string) => string,
): Pick<OtherForm, "how" | "edit"> | undefined {
  const [first] = cells;
  const chosen = new Set(cells.map(({ text }) => text));
  const edit = (text: string): string => {
    const now = parseAnswer(path, text)?.cells ?? [];
    const own = now.filter((cell) => cell.isNumber && chosen.has(cell.text));
    return withSpans(
      text,
      own.map((cell) => ({ ...cell, text: respell(cell.text) })),
    );
  };
  return first && { how: `has ${respell(first.text)} for ${first.text}`, edit };
}

export const precision: Form = (subject) => {
  const { brief, solution } = subject;
  if (GIVES_PRECISION.test(brief)) return undefined;
  const shown = (brief.match(/(?<![\w.])\d+\.\d+(?!\.?\d)/g) ?? []).map(decimalsOf);
  const cells = computed(subject);
  const long = cells.filter(({ text }) => decimalsOf(text) >= UNROUNDED);
  if (long.length) {
    if (shown.some((decimals) => decimals >= UNROUNDED)) return undefined;
    if (ESTIMATES.test(brief) && !GIVES_METHOD.test(brief)) {
      const other = respelling(subject, long, (number) =>
        (Number(number) * (1 + ESTIMATE_ERROR)).toFixed(UNROUNDED),
      );
      const how = `${other?.how ?? ""}, an estimate that differs by ${ESTIMATE_ERROR * 100}%`;
      const fix = "Allow for other fair methods, or state the method and the tolerance.";
      return other && { ...other, how, fix, isLikely: true };
    }
    const other = respelling(subject, long, shortened);
    const isLikely = long.length <= MAX_ROUNDED_BY_HAND || shown.length > 0;
    return other && { ...other, fix: STATE_PRECISION, isLikely };
  }
  if (!ROUNDS.test(solution) || !DIVIDES.test(brief)) return undefined;
  // The digits that the oracle dropped are not known, and any that round the same way will do.
  const rounded = cells.filter(
    ({ text }) => !/[05]$/.test(text) && !shown.includes(decimalsOf(text)),
  );
  const other = respelling(subject, rounded, (number) => `${number}14`);
  return (
    other && { ...other, how: `${other.how}, unrounded`, fix: STATE_PRECISION, isLikely: true }
  );
};

/** Two decimals, and at least four significant digits. */
function shortened(number: string): string {
  const value = Number(number);
  const decimals = value ? 3 - Math.floor(Math.log10(Math.abs(value))) : 2;
  return value.toFixed(Math.min(decimalsOf(number), 20, Math.max(2, decimals)));
}

export const wholeNumbers: Form = (subject) => {
  const { answer, brief } = subject;
  if (!["json", "word"].includes(answer.format)) return undefined;
  if (GIVES_PRECISION.test(brief) || /\b(int(eger)?s?|whole|floats?)\b/i.test(brief))
    return undefined;
  const cells = answer.cells.filter(
    ({ isNumber, text }) => isNumber && /^-?\d{1,9}(\.0)?$/.test(text),
  );
  const other = respelling(subject, cells, (number) =>
    number.endsWith(".0") ? number.slice(0, -2) : `${number}.0`,
  );
  const fix = "Compare numbers by value, or say in the instruction how to write them.";
  return other && { ...other, fix, isLikely: false };
};

const MONTH =
  "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)";
const PADDED_DAY = new RegExp(`\\b${MONTH} 0[1-9]\\b(?!:)|(?<![\\w:.-])0[1-9] ${MONTH}\\b`, "g");

/** Beside a month's name, people read "DD" as any day. */
export const paddedDay: Form = ({ answer: { text }, brief, told }) => {
  const [date] = text.match(PADDED_DAY) ?? [];
  if (!date || brief.search(PADDED_DAY) >= 0 || /leading zero|pad|two[- ]digit|%d/i.test(brief))
    return undefined;
  const plain = (padded: string): string => padded.replace("0", "");
  return {
    how: `has "${plain(date)}" for "${date}"`,
    fix: "Accept both, or ask for the leading zero in the instruction.",
    isLikely: !told.imageHas(date),
    edit: (all) => all.replace(PADDED_DAY, plain),
  };
};
