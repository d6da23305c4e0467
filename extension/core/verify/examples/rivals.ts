// Answers that contradict one that has passed. If one passes too, the tests cannot tell right from wrong.
import { hasWord } from "../../task/instruction";
import { type Draft, hasValues, withText } from "./draft";
import type { Brief } from "./seeds";
import { isNumber, isProse, listsIn, type Slot, slotsOf, withValue } from "./slots";

export interface Rival {
  draft: Draft;
  path: string;
  key: string;
  from: string;
  to: string;
}

/** Honest answers differ in these. */
const FREE_KEY =
  /\b(timestamp|time|date|generated|created|elapsed|duration|runtime|uuid|uid|seed|author|title|reason|description|explanation|notes?|comments?|message|summary|method|approach|iterations|confidence)\b/i;
const FREE_CHOICE = /\b(any|arbitrary|optional|your (own )?choice|you (choose|like)|free.form)\b/i;
const MAX_VALUES = 40;
const OPPOSITES = [
  ["true", "false"],
  ["yes", "no"],
  ["pass", "fail"],
];

export function oppositeOf(value: string): string | undefined {
  const lower = value.toLowerCase();
  const other = OPPOSITES.find((pair) => pair.includes(lower))?.find((word) => word !== lower);
  if (!other || value === lower) return other;
  return value === value.toUpperCase()
    ? other.toUpperCase()
    : other.replace(/^./, (first) => first.toUpperCase());
}

/** Each changes one value that has a single right answer. Every value has a turn before any has two. */
export function rivalsOf(draft: Draft, { instruction, tests }: Brief): Rival[] {
  const lists = listsIn(tests);
  const lines = instruction.text.split("\n");
  const isFact = ({ key, value }: Slot): boolean =>
    !isProse(value) &&
    !FREE_KEY.test(key.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ")) &&
    !(key && lines.some((line) => hasWord(line, key) && FREE_CHOICE.test(line)));
  return draft.files
    .filter(hasValues)
    .flatMap((file) =>
      slotsOf(file.text)
        .slice(0, MAX_VALUES)
        .filter(isFact)
        .flatMap((slot, index, all) => {
          const repeats = all.slice(0, index).filter(({ key }) => key === slot.key).length;
          return othersThan(slot.value, lists).map((to, turn) => ({
            order: turn + repeats + (isNumber(slot.value) ? 0 : 0.5),
            draft: withText(draft, file, withValue(file.text, slot, to)),
            ...{ path: file.path, key: slot.key, from: slot.value, to },
          }));
        }),
    )
    .sort((a, b) => a.order - b.order);
}

/** Far enough from it that no fair tolerance covers both. */
function othersThan(value: string, lists: string[][]): string[] {
  const opposite = oppositeOf(value);
  if (opposite) return [opposite];
  if (isNumber(value)) {
    const decimals = /\.(\d+)$/.exec(value)?.[1]?.length ?? 0;
    const isFar = (other: string): boolean => Math.abs(+other - +value) >= Math.abs(+value) / 3;
    const allowed = lists
      .find((list) => list.includes(value))
      ?.find((one) => isNumber(one) && isFar(one));
    // Near 0, an absolute tolerance may be fair.
    const scaled = Math.abs(+value) < 0.05 ? [+value + 1] : [+value / 2, +value * 2, +value * 0.75];
    const others = [allowed ?? [], scaled.map((number) => number.toFixed(decimals))].flat();
    return [...new Set(others)].filter((other) => +other !== +value);
  }
  // These keep its form: an address, a key or a file name stays one.
  const place = /^(0x\w+|\d+(\.\d+){3}|[\d-]+)$/.test(value) ? /\d(?=\D*$)/ : /[1-9]/;
  const digits = value.replace(place, (digit) => (digit === "1" || digit === "2" ? "7" : "1"));
  const letters = value.replace(/[a-z]{2,}(?=(\.\w+)?$)/i, (word) =>
    word === "other" ? "another" : "other",
  );
  const named = value.replace(/[\w-]+(?=\.\w+$)/, "other");
  return [digits, named, letters].filter((other) => other !== value).slice(0, 1);
}
