import fc from "fast-check";
import { expect, test } from "vitest";
import { type MarkdownNode, markdownTree, textOf } from "../../../webview/shared/ui/markdown-tree";
import { cutAtQuotes, placeQuotes } from "../../../webview/task/quotes";

function sketch(nodes: MarkdownNode[]): string {
  return nodes
    .map((node) => (typeof node === "string" ? node : `${node.tag}(${sketch(node.children)})`))
    .join("");
}

test("headings, lists, emphasis and code are drawn, however the file was saved", () => {
  const text = "# Plan\n\n**Note:** use *only* `a*b`\n\n3. one\n\n```sh\nls **\n```\n";
  expect(sketch(markdownTree(text))).toBe(
    "h1(Plan)p(strong(Note:) use em(only) code(a*b))ol(li(p(one)))pre(ls **)",
  );
  expect(markdownTree(`\ufeff${text.replaceAll("\n", "\r\n")}`)).toEqual(markdownTree(text));
});

test.each([
  "<img src=x onerror=alert(1)> <!-- hidden --> &lt;",
  "![x](https://example.invalid/x.png) [run](command:envwright.clean) <command:a>",
  "[unused]: https://example.invalid 'words'",
  String.raw`Match \d+\.\d+ in __init__.py, /logs/*/*.txt and src/**/a/**/b, then 2*3*4`,
  "name total\n  ann 12",
  "| a |\n| - |\n| b | an extra cell |",
])("%j stays as it was typed", (text) => {
  expect(sketch(markdownTree(text))).toBe(`p(${text})`);
});

test("no text gives another element, a control character, or loses a word", () => {
  const pieces = fc.constantFrom(
    ...["*", "**", "_", "`", "```", "\n", "\n\n", "# ", "> ", "- ", "|", "|-|", " ", "    "],
    ...["[", "](", ")", "!", "<", ">", "\\", "\x1b", "\u202e", ": ", "aWordThatNamesNoLanguage"],
  );
  const tagsOf = (nodes: MarkdownNode[]): string[] =>
    nodes.flatMap((node) => (typeof node === "string" ? [] : [node.tag, ...tagsOf(node.children)]));
  const holds = fc.property(fc.array(pieces, { maxLength: 40, size: "max" }), (parts) => {
    const nodes = markdownTree(parts.join(""));
    expect(tagsOf(nodes).join()).toMatch(
      /^((p|h\d|[ou]l|li|blockquote|pre|code|em|strong|hr|t(able|head|body|r|h|d))(,|$))*$/,
    );
    expect(textOf(nodes)).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
    expect(textOf(nodes).split("aWord").length).toBe(parts.join("").split("aWord").length);
  });
  fc.assert(holds, { seed: 1, numRuns: 1000 });
});

test("a quote is found across markup, and may overlap another", () => {
  const text = textOf(markdownTree("Write `/app/a.csv`, **sorted** by name. Then stop."));
  const quoted = placeQuotes(text, [
    { id: "a", text: "`/app/a.csv`, sorted" },
    { id: "b", text: "**Sorted**\nby name." },
    { id: "c", text: "not there" },
  ]);
  expect(cutAtQuotes(text, 0, quoted)).toEqual([
    { text: "Write ", within: [], ending: [] },
    { text: "/app/a.csv, ", within: ["a"], ending: [] },
    { text: "sorted", within: ["a", "b"], ending: ["a"] },
    { text: " by name.", within: ["b"], ending: ["b"] },
    { text: " Then stop.", within: [], ending: [] },
  ]);
});
