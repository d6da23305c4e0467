// Where keys and tables stand in the text of a TOML file. The parser of values keeps no positions.
import { type AST, ParseError, parseTOML } from "toml-eslint-parser";

/** The way to a value: keys, and after the key of a list, the place in it. */
export type TomlPath = (string | number)[];

export function namesIn(keys: TomlPath): string[] {
  return keys.filter((key) => typeof key === "string");
}

export function startsWith(path: TomlPath, prefix: TomlPath): boolean {
  return prefix.every((key, index) => path[index] === key);
}

/** A table's header, or a key with its value, also inside an inline table. */
export interface TomlEntry {
  path: TomlPath;
  node: AST.TOMLTable | AST.TOMLKeyValue;
}

function entriesBelow(node: AST.TOMLNode, above: TomlPath): TomlEntry[] {
  switch (node.type) {
    case "TOMLTopLevelTable":
    case "TOMLInlineTable":
      return node.body.flatMap((inner) => entriesBelow(inner, above));
    case "TOMLArray":
      return node.elements.flatMap((inner, index) => entriesBelow(inner, [...above, index]));
    case "TOMLTable": {
      const path = node.resolvedKey;
      return [{ path, node }, ...node.body.flatMap((inner) => entriesBelow(inner, path))];
    }
    case "TOMLKeyValue": {
      const names = node.key.keys.map((key) => (key.type === "TOMLBare" ? key.name : key.value));
      const path = [...above, ...names];
      return [{ path, node }, ...entriesBelow(node.value, path)];
    }
    default:
      return [];
  }
}

const MOST_SKIPPED_LINES = 20;

/** Lint asks about one text once for each finding. */
let lastRead: { text: string; entries: TomlEntry[] } | undefined;

/** In the order of the text. Lines that do not parse are left out, since a file may be half typed. */
export function tomlEntries(text: string): TomlEntry[] {
  if (lastRead?.text !== text) lastRead = { text, entries: readEntries(text) };
  return lastRead.entries;
}

function readEntries(text: string): TomlEntry[] {
  // Spaces stand in for whatever is left out, which keeps every offset.
  const lines = text.replace(/^\ufeff/, " ").split("\n");
  for (let skipped = 0; skipped <= MOST_SKIPPED_LINES; skipped++) {
    const parsed = parse(lines);
    if (typeof parsed !== "number") return entriesBelow(parsed.body[0], []);
    // A line that stops too early, such as `key =`, is reported at a later line.
    const isEarlier = typeof parse(lines.slice(0, parsed - 1)) === "number";
    const end = isEarlier ? parsed - 1 : parsed;
    const faulty = lines.findLastIndex((line, index) => index < end && line.trim());
    lines[faulty] = " ".repeat(lines[faulty]?.length ?? 0);
  }
  return [];
}

/** The syntax tree, or the line of the first error, counted from 1. */
function parse(lines: string[]): AST.TOMLProgram | number {
  try {
    return parseTOML(lines.join("\n"), { tomlVersion: "1.1" });
  } catch (error) {
    return error instanceof ParseError ? error.lineNumber : lines.length;
  }
}

/** The line that sets `keys`, or else the nearest table or key that holds it. */
export function lineOfKey(text: string, keys: TomlPath): number | undefined {
  for (let length = keys.length; length > 0; length--) {
    const prefix = keys.slice(0, length);
    const entry = tomlEntries(text).find(({ path }) => startsWith(path, prefix));
    if (entry) return entry.node.loc.start.line;
  }
  return undefined;
}

/** Each name that an entry's key spells out, with the names that lead to it. */
export function keyParts({ path, node }: TomlEntry): { names: string[]; part: AST.TOMLNode }[] {
  const names = namesIn(path);
  const above = names.length - node.key.keys.length;
  return node.key.keys.map((part, index) => ({ names: names.slice(0, above + index + 1), part }));
}
