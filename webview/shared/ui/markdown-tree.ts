// Markdown as a tree of a few harmless elements. It has no attribute that a text could set, and a
// reader loses no word that the agent was given: links, images and HTML stay as they were typed.
import MarkdownIt, { type Token } from "markdown-it";
import { visible } from "../format";

export interface MarkdownElement {
  tag: string;
  children: MarkdownNode[];
  /** Of an item in a numbered list. */
  number?: number;
  /** A paragraph whose line breaks only wrap it. */
  isWrapped?: boolean;
}

export type MarkdownNode = string | MarkdownElement;

/** A longer text is a log or a file, and would hold up the page. */
const MOST_CHARACTERS = 60_000;
const WRAPPED_LINE = 60;

const parser = new MarkdownIt("zero").enable([
  ...["heading", "list", "blockquote", "fence", "code", "hr", "table"],
  ...["backticks", "emphasis"],
]);

export function markdownTree(source: string): MarkdownNode[] {
  const text = visible(source.replace(/^\ufeff/, ""))
    .replace(/^\s*\n/, "")
    .trimEnd();
  const plain = [{ tag: "p", children: [text] }];
  if (text.length > MOST_CHARACTERS) return plain;
  const tokens = parser.parse(text, {});
  // The parser drops the extra cells of a table's row, and what is nested too deeply.
  const kept = tokens.map(({ content, info }) => content + info).join("");
  return countLetters(kept) < countLetters(text) ? plain : nest(tokens);
}

function countLetters(text: string): number {
  return text.match(/[\p{L}\p{N}]/gu)?.length ?? 0;
}

function nest(tokens: Token[]): MarkdownNode[] {
  const top: MarkdownNode[] = [];
  const open: { token: Token; children: MarkdownNode[] }[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? open.pop() : undefined;
    const siblings = open.at(-1)?.children ?? top;
    siblings.push(...(closed ? enclose(closed.token, closed.children, siblings) : leavesOf(token)));
  }
  return top;
}

function leavesOf({ type, content, info, children }: Token): MarkdownNode[] {
  if (type === "inline") return nest(children ?? []);
  if (type === "code_inline") return [{ tag: "code", children: [content] }];
  if (type === "hr") return [{ tag: "hr", children: [] }];
  if (type !== "fence" && type !== "code_block") return content ? [content] : [];
  // Only a language's name says nothing to the reader.
  const remark = /^[\w+#-]{0,12}$/.test(info.trim()) ? [] : [{ tag: "p", children: [info] }];
  return [...remark, { tag: "pre", children: [content.replace(/\n$/, "")] }];
}

function enclose(
  { tag, markup, info }: Token,
  children: MarkdownNode[],
  before: MarkdownNode[],
): MarkdownNode[] {
  if (tag === "em" || tag === "strong") {
    const previous = before.at(-1);
    // As in `__init__.py`, `2*3*4` or `/logs/*/*.txt`, where the marks belong to the words.
    const isLiteral =
      markup.includes("_") ||
      (typeof previous === "string" && /[\w/.*]$/.test(previous)) ||
      (typeof children[0] === "string" && /^[./]/.test(children[0]) && markup === "*");
    return isLiteral ? [markup, ...children, markup] : [{ tag, children }];
  }
  if (tag === "li" && info) return [{ tag, children, number: Number(info) }];
  if (tag !== "p") return [{ tag, children }];
  const lines = textOf(children).split("\n");
  const isWrapped =
    /[.:?!)]$/.test(lines.pop() ?? "") && lines.every((line) => line.length >= WRAPPED_LINE);
  return [{ tag, children, isWrapped }];
}

export function textOf(nodes: MarkdownNode[]): string {
  return nodes.map((node) => (typeof node === "string" ? node : textOf(node.children))).join("");
}
