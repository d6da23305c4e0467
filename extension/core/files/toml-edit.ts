// Edits to users' TOML files. Each replaces only the characters that it must, so comments, layout
// and line ends stay. (Libraries that patch whole documents drop the comment above a removed key.)
import { isDeepStrictEqual } from "node:util";
import { stringify } from "smol-toml";
import type { AST } from "toml-eslint-parser";
import { EnvwrightError } from "../errors/errors";
import { isTable, parseToml } from "./toml";
import {
  keyParts,
  lineOfKey,
  namesIn,
  startsWith,
  tomlEntries,
  type TomlPath,
} from "./toml-outline";

export function setTomlValue(
  text: string,
  keys: TomlPath,
  value: string | number | boolean,
  file: string,
): string {
  parseToml(text, file);
  const literal = stringify({ value }).slice("value = ".length).trimEnd();
  const existing = assignmentOf(text, keys);
  const edited = existing
    ? splice(text, existing.value.range, literal)
    : withNewKey(text, keys, literal);
  if (holds(edited, keys, value)) return edited;
  throw new EnvwrightError(
    "cannot-edit-toml",
    `${keys.join(".")} cannot be set without rewriting the file.`,
    `Write [${keys.slice(0, -1).join(".")}] as a table of its own, with one key on each line.`,
    { file },
  );
}

function withNewKey(text: string, keys: TomlPath, literal: string): string {
  const entries = tomlEntries(text);
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const [holder] = entries
    .filter(({ path }) => path.length < keys.length && startsWith(keys, path))
    .sort((a, b) => b.path.length - a.path.length);
  const depth = holder?.path.length ?? 0;
  const assignment = `${dotted(keys.slice(depth))} = ${literal}`;

  if (holder?.node.type === "TOMLKeyValue") {
    const table = holder.node.value;
    if (table.type !== "TOMLInlineTable") return text;
    const start = table.body[0]?.range[0];
    if (start === undefined) return splice(text, table.range, `{ ${assignment} }`);
    return splice(text, [start, start], `${assignment}, `);
  }

  // A table that dotted keys have begun may not get a header.
  const sibling = entries.findLast(
    ({ path, node }) =>
      node.type === "TOMLKeyValue" &&
      node.parent.type !== "TOMLInlineTable" &&
      path.length - node.key.keys.length === depth &&
      startsWith(path, keys.slice(0, depth + 1)),
  );
  const isInList = keys.some((key) => typeof key === "number");
  if (!sibling && !isInList && keys.length > depth + 1) {
    const gap = !text.trim() ? "" : text.endsWith("\n") ? newline : newline + newline;
    const lines = [`[${dotted(keys.slice(0, -1))}]`, `${dotted(keys.slice(-1))} = ${literal}`, ""];
    return text + gap + lines.join(newline);
  }
  const above = sibling?.node ?? holder?.node.key;
  const at = above ? nextLineStart(text, above.range[1]) : lineStart(text, 0);
  const isAtOpenEnd = above && text[at - 1] !== "\n";
  return splice(text, [at, at], isAtOpenEnd ? newline + assignment : assignment + newline);
}

/** Removes a key that has a line to itself, or stands in an inline table. */
export function removeTomlKey(text: string, keys: TomlPath, file: string): string {
  parseToml(text, file);
  const existing = assignmentOf(text, keys);
  const edited = existing ? withoutAssignment(text, existing) : text;
  if (holds(edited, keys, undefined)) return edited;
  throw new EnvwrightError(
    "cannot-edit-toml",
    `${keys.join(".")} cannot be removed without rewriting the file.`,
    "Remove that key, then try again.",
    { file, line: lineOfKey(text, keys) },
  );
}

function withoutAssignment(text: string, node: AST.TOMLKeyValue): string {
  const { parent, range } = node;
  if (parent.type !== "TOMLInlineTable")
    return splice(text, [lineStart(text, range[0]), nextLineStart(text, range[1])], "");
  const index = parent.body.indexOf(node);
  const [before, after] = [parent.body[index - 1], parent.body[index + 1]];
  if (after) return splice(text, [range[0], after.range[0]], "");
  return before ? splice(text, [before.range[1], range[1]], "") : splice(text, parent.range, "{}");
}

/** Renames the last of `keys` wherever it is written, also in the headers of tables below it. */
export function renameTomlKey(text: string, keys: TomlPath, name: string): string {
  return tomlEntries(text)
    .filter(({ path }) => startsWith(path, keys))
    .flatMap(keyParts)
    .filter(({ names }) => names.length === namesIn(keys).length)
    .reduceRight((edited, { part }) => splice(edited, part.range, dotted([name])), text);
}

function assignmentOf(text: string, keys: TomlPath): AST.TOMLKeyValue | undefined {
  const node = tomlEntries(text).find(({ path }) => isDeepStrictEqual(path, keys))?.node;
  return node?.type === "TOMLKeyValue" ? node : undefined;
}

function dotted(keys: TomlPath): string {
  return namesIn(keys)
    .map((name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name)))
    .join(".");
}

function splice(text: string, [start, end]: AST.Range, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

/** The first line starts after the byte order mark. */
function lineStart(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf("\n") + 1 || Number(text.startsWith("\ufeff"));
}

function nextLineStart(text: string, offset: number): number {
  return text.indexOf("\n", offset) + 1 || text.length;
}

/** Whether the edited text is valid, and gives `value` for `keys`. */
function holds(edited: string, keys: TomlPath, value: unknown): boolean {
  const step = (at: unknown, key: string | number): unknown =>
    Array.isArray(at) ? (at as unknown[])[Number(key)] : isTable(at) ? at[key] : undefined;
  try {
    return keys.reduce<unknown>(step, parseToml(edited, "")) === value;
  } catch {
    return false;
  }
}
