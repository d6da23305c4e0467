// What an instruction prints that could be the content of a file.
import { lineAt } from "../../util/text";

export interface Block {
  text: string;
  offset: number;
  line: number;
  /** The words that introduce it. */
  lead: string;
  language?: string;
  isInline: boolean;
}

const FENCED = /^([ \t]*)(`{3,}|~{3,})[ \t]*([\w+-]*)[^\n`]*\n([^]*?)\n[ \t]*\2[ \t]*$/gm;
const BARE_JSON = /^([ \t]*)(?:[{[][ \t]*\n[^]*?\n\1[}\]]|\{".*\}|\[["{\d].*\])[ \t]*$/gm;
/** Lines after a colon that are indented, or look like a record. A list is neither. */
const AFTER_COLON =
  /(?<=:\**[ \t]*\n\n?)(?:(?:[ \t]{2,}(?![-*] |\d+\. )\S.*|[\w.-]+(?:=|: |[,|]\S).*|<.+>.*)(?:\n|$))+/g;
const INLINE =
  /`([^`\n]+)`|"([^"\n]+)"|(?<!\w)'([^'\n]+)'(?!\w)|(?<=(?:e\.g\.|example),? )(-?\d+(?:\.\d+)?)\b/g;
const MAX_LEAD = 200;

export function blocksOf(instruction: string): Block[] {
  const text = instruction.replaceAll("\r\n", " \n");
  const blocks: Block[] = [];
  let rest = text;
  const take = (pattern: RegExp, read: (match: RegExpExecArray) => Partial<Block>): void => {
    const before = rest;
    for (const match of before.matchAll(pattern)) {
      const { index: offset, 0: whole } = match;
      const found = { text: whole, isInline: false, ...read(match) };
      const lead = leadOf(text.slice(0, offset), found.isInline);
      blocks.push({ ...found, text: dedent(found.text), offset, line: lineAt(text, offset), lead });
    }
    rest = before.replace(pattern, (whole) => whole.replace(/./g, "\0"));
  };
  take(FENCED, (match) => ({ text: match[4] ?? "", language: match[3]?.toLowerCase() }));
  take(BARE_JSON, () => ({}));
  take(AFTER_COLON, () => ({}));
  take(INLINE, (match) => ({ text: match.slice(1).find(Boolean) ?? "", isInline: true }));
  return blocks.filter((block) => block.text).sort((a, b) => a.offset - b.offset);
}

/** The sentence before it, with the heading above if that is all there is. */
function leadOf(before: string, isInline: boolean): string {
  const lines = before
    .slice(-2 * MAX_LEAD)
    .trimEnd()
    .split(/\n+/);
  const last =
    lines
      .at(-1)
      ?.split(/(?<!e\.g|i\.e)[.!?] (?=[A-Z])/)
      .at(-1) ?? "";
  const above = lines.at(-2) ?? "";
  const heading = !isInline && /^(#|\*\*)/.test(above) ? `${above}\n` : "";
  return (heading + last).slice(-MAX_LEAD);
}

function dedent(text: string): string {
  const lines = text.trimEnd().split("\n");
  const depth = Math.min(...lines.map((line) => line.search(/\S/)).filter((at) => at >= 0));
  return lines
    .map((line) => line.slice(depth).trimEnd())
    .join("\n")
    .replace(/^\n+/, "");
}

export function callsItAnExample(lead: string): boolean {
  return /\b(example|e\.g\.|for instance|such as|sample|illustrat)/i.test(lead);
}

/** As in "If none is valid, write:". */
export function isConditional(lead: string): boolean {
  return /^\W*(if|when|otherwise)\b/im.test(lead);
}

/** Whether the words before it give it as a pattern to follow, and not as the content to write. */
export function isIllustration({ lead, isInline }: Block): boolean {
  if (isInline) return callsItAnExample(lead.slice(-40));
  const isPattern = /\b(format|form\b|structure|schema|shape|layout|template|like\b)/i.test(lead);
  return isPattern || callsItAnExample(lead) || isConditional(lead);
}
