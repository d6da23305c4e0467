// Wrong versions of a program.
import { structuredPatch } from "diff";

const OPPOSITES: Record<string, string> = {
  "==": "!=",
  "!=": "==",
  "===": "!==",
  "!==": "===",
  "<=": ">",
  ">=": "<",
  "<": ">=",
  ">": "<=",
  "+": "-",
  "-": "+",
  "*": "+",
  "+=": "-=",
  "-=": "+=",
};

/** Comments and strings come first, so that operators in them are passed over. */
const OPERATOR =
  /(?:#|\/\/ ).*|"""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|__name__.*|require\.main.*|(?<=[\w)\]] )([=!]==?|[<>]=?|[-+]=?|\*)(?= [\w("'])/g;

/** Nonsense of the same size and first line. */
export function scramble(text: string): string {
  const [shebang = ""] = /^#!.*\n/.exec(text) ?? [];
  const shift = (letter: string): string =>
    String.fromCharCode(((letter.charCodeAt(0) - 84) % 26) + 97);
  return shebang + text.slice(shebang.length).replace(/[a-z]/g, shift);
}

/** Turns every comparison and sum round. The program still parses, and can hardly be right. */
export function invertOperators(source: string): { text: string; count: number } {
  let count = 0;
  const text = source.replace(OPERATOR, (match, operator?: string) => {
    if (!operator) return match;
    count++;
    return OPPOSITES[operator] ?? match;
  });
  return { text, count };
}

export interface Edit {
  /** Where `added` begins in the new text. */
  offset: number;
  line: number;
  added: string;
  removed: string;
}

/** The separate places at which a text was edited, without those that change no meaning. */
export function editsBetween(before: string, after: string): Edit[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 0, maxEditLength: 400 });
  const lines = after.split(/(?<=\n)/);
  const side = (hunk: string[], sign: string): string =>
    hunk.flatMap((line) => (line.startsWith(sign) ? `${line.slice(1)}\n` : [])).join("");
  return (patch?.hunks ?? [])
    .map(({ newStart, newLines, lines: hunk }) => ({
      offset: lines.slice(0, newStart - 1).join("").length,
      line: newStart,
      added: lines.slice(newStart - 1, newStart - 1 + newLines).join(""),
      removed: side(hunk, "-"),
    }))
    .filter(({ added, removed }) => meaningOf(added) !== meaningOf(removed));
}

function meaningOf(lines: string): string {
  return lines
    .replace(/"""[^]*?"""|(^|\s)(#|\/\/|; ).*|^(import|from) .*/gm, "")
    .replace(/[\s'"]/g, "");
}
