import { type ComponentChildren, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { type MarkdownNode, markdownTree } from "./markdown-tree";
import { Marked } from "./output";
import "./markdown.css";

/** Draws a piece of text that begins `offset` characters into the text of the whole tree. */
type DrawText = (text: string, offset: number) => ComponentChildren;

export function MarkdownNodes({
  nodes,
  drawText,
}: {
  nodes: MarkdownNode[];
  drawText: DrawText;
}): VNode {
  let offset = 0;
  const draw = (node: MarkdownNode): ComponentChildren => {
    if (typeof node === "string") {
      offset += node.length;
      return drawText(node, offset - node.length);
    }
    const { tag, number, isWrapped } = node;
    const children = node.children.map(draw);
    // Its headings lie below the page's own.
    if (/^h\d$/.test(tag)) return <h4>{children}</h4>;
    if (tag === "pre") return <pre class="output">{children}</pre>;
    if (tag === "li") return <li value={number}>{children}</li>;
    return h(tag, isWrapped ? { class: "wrapped" } : null, children);
  };
  return <div class="markdown">{nodes.map(draw)}</div>;
}

/** An instruction, or a model's message. */
export function Markdown({ text }: { text: string }): VNode {
  const nodes = useMemo(() => markdownTree(text), [text]);
  return <MarkdownNodes nodes={nodes} drawText={(piece) => <Marked text={piece} />} />;
}
