// Turns a template into an answer, with values that the instruction suggests or that are made up.
import { hasWord } from "../../task/instruction";
import { isJson, isNumber, mapValues } from "./slots";

const PLACEHOLDER = new RegExp(
  [
    String.raw`<[^<>\n/!?][^<>\n]*>`,
    String.raw`(?<![$%])\{[a-z_][\w ]*\}`,
    String.raw`(?<=[=:] ?)\[[a-z][^\][\n"]*\]`,
    String.raw`\b\w+_(?:here|HERE)\b`,
    String.raw`\bYYYY-MM-DD(?:[T ]HH:MM(?::SS)?)?`,
    String.raw`(?<![\w.])X+\.X+\b|(?<=[=:] ?)(?:N+|X+)(?=,?$)`,
    String.raw`(?<=[=:] ?"?)[\w-]+(?:(?: or | ?\| ?)[\w-]+)+(?="?,?$|"\s*[,}])`,
    String.raw`(?<=[=:] ?"?)(?:true/false|yes/no|YES/NO|PASS/FAIL)`,
    String.raw`(?<=": )(?:number|integer|int|float|boolean|bool|string)\b`,
  ].join("|"),
  "gm",
);
const BOOLEAN = /\b(bool(ean)?|true)\b/i;
const DECIMAL = /\b(float|decimal|ratio|rate|score|average|mean|probability)\b/i;
const WHOLE =
  /\b(n|x+|int(eger)?|num(ber|eric|erical)?|count|total|size|port|pid|bytes|seconds|ms|percent(age)?|index|amount|sum)\b/i;
const SENTENCE = /\b(descri\w+|expla\w+|reason|summary|sentence|brief|what|why|fix|cause)\b/i;

/** Undefined if it has nothing to fill in. */
export function fill(template: string, instruction: string): string | undefined {
  const isMarkup = /<\/\w+>|\/>/.test(template);
  const looksLikeJson = /^\s*[{[]\s*["{]/.test(template);
  const tidy = withoutEllipses(template, looksLikeJson);
  const prose = instruction.replace(/```[^]*?```/g, "").split("\n");
  let count = 0;
  const filled = tidy.replace(PLACEHOLDER, (placeholder: string, offset: number) => {
    if (isMarkup && placeholder.startsWith("<")) return placeholder;
    const before = tidy.slice(0, offset).split("\n").at(-1) ?? "";
    const key = /([\w.-]+)"? ?[=:] ?[["]*$/.exec(before)?.[1] ?? "";
    const value = valueFor(placeholder, key, prose, ++count);
    if (!looksLikeJson) return value;
    const isInString = before.split('"').length % 2 === 0;
    if (isInString) return JSON.stringify(value).slice(1, -1);
    return isNumber(value) || /^(true|false)$/.test(value) ? value : JSON.stringify(value);
  });
  if (!count) return tidy === template ? undefined : tidy;
  // Beside placeholders, a value such as 0xdeadbeef is one too.
  return isJson(filled) ? filled : mapValues(filled, ({ key }) => suggested(linesOn(key, prose)));
}

function withoutEllipses(template: string, looksLikeJson: boolean): string {
  const rows = template.replace(/\n\s*(\.\.\.|…),?(?=\n|$)/g, "");
  if (!looksLikeJson || isJson(rows)) return rows;
  return rows.replace(/\s+(\/\/|#) .*$/gm, "").replace(/,\s*(\.\.\.)?(?=\s*[}\]])/g, "");
}

function linesOn(name: string, prose: string[]): string {
  const lines = name ? prose.filter((line) => hasWord(line.slice(0, name.length + 16), name)) : [];
  return lines.join("\n");
}

function suggested(words: string): string | undefined {
  const shape = /(?<![\w.])-?X+\.X+\b/.exec(words)?.[0];
  if (shape) return shape.replace(/X+(?=\.)/, "0").replaceAll("X", "1");
  const match =
    /(?:e\.g\.|example|such as|either)[,:]? (?:["`']+([^"`']+)["`']|(-?\d[\d.]*\b))/i.exec(words);
  return match?.[1] ?? match?.[2];
}

/** `count` keeps made-up values apart. */
function valueFor(placeholder: string, key: string, prose: string[], count: number): string {
  const inner = placeholder.replace(/^[<{[]|[>}\]]$/g, "");
  if (inner.startsWith("YYYY"))
    return "2020-01-01 00:00:00".replace(" ", inner[10] ?? "").slice(0, inner.length);
  const choice =
    /^["']?([\w-]+?)["']?(?:[ _]or[ _]| ?[|/] ?)["']?[\w-]+["']?(?:$| ?[|/]| or )/.exec(inner)?.[1];
  if (choice && !/_/.test(choice)) return choice;
  const told = linesOn(key, prose) || linesOn(inner, prose);
  const given = suggested(inner) ?? suggested(told);
  if (given) return given;
  for (const hint of [inner, key, told].map((words) => words.replaceAll("_", " "))) {
    if (/\bstring\b/i.test(hint)) break;
    if (BOOLEAN.test(hint)) return "true";
    if (/\byes\b/i.test(hint)) return /\byes\b/i.exec(hint)?.[0] ?? "";
    if (DECIMAL.test(hint)) return "0.5";
    if (WHOLE.test(hint)) return String(10 + count);
    if (/\b(path|dir(ectory)?)\b/i.test(hint)) return `/tmp/madeup${count}`;
    if (/\bip\b/i.test(hint)) return `10.0.0.${count}`;
    if (/\bhex/i.test(hint)) return "0x1234";
    if (SENTENCE.test(hint)) return "this sentence was made up without any work";
  }
  return /value/i.test(inner) ? String(10 + count) : `madeup${count}`;
}
