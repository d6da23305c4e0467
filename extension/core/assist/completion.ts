import { formsOf, type JsonSchema, keysOf, schemaAt, tableOf } from "../util/json-schema";
import {
  namesIn,
  startsWith,
  tomlEntries,
  type TomlEntry,
  type TomlPath,
} from "../files/toml-outline";
import { choicesOf, describeKey, type Position, schemaOf, type TomlFile } from "./schema";

export interface Completion {
  label: string;
  kind: "table" | "key" | "value";
  /** Plain text that replaces the characters from `start` to `end` of the cursor's line. */
  insertText: string;
  start: number;
  end: number;
  /** Markdown. */
  documentation: string;
}

export function completeToml(
  file: TomlFile,
  text: string,
  { line, character }: Position,
): Completion[] {
  const lines = text.split(/\r?\n/);
  const current = lines[line] ?? "";
  const isInValue = tomlEntries(text).some(
    ({ node: { type, loc } }) =>
      type === "TOMLKeyValue" && loc.start.line <= line && line < loc.end.line,
  );
  if (isInValue || line >= lines.length) return [];
  // What is being typed is not set yet.
  const entries = tomlEntries(lines.with(line, "").join("\n"));
  const table =
    entries.findLast(({ node }) => node.type === "TOMLTable" && node.loc.start.line <= line)
      ?.path ?? [];
  const cursor = { before: current.slice(0, character), after: current.slice(character) };
  const root = schemaOf(file);
  if (/^\s*\[/.test(cursor.before)) return tables(root, entries, cursor);
  if (cursor.before.includes("=")) return values(root, table, cursor);
  return keys(root, entries, table, cursor);
}

interface Cursor {
  before: string;
  after: string;
}

/** The names in a dotted key of a line that is still being typed, and so cannot be parsed. */
function splitKey(dotted: string): string[] {
  return dotted.match(/[\w-]+/g) ?? [];
}

function isList(schema: JsonSchema): boolean {
  return formsOf(schema).some((form) => form.type === "array");
}

function tablesBelow(
  schema: JsonSchema,
  above: string[],
): { names: string[]; schema: JsonSchema }[] {
  return [...keysOf(schema)]
    .filter(([, inner]) => tableOf(inner))
    .flatMap(([key, inner]) => [
      { names: [...above, key], schema: inner },
      ...tablesBelow(inner, [...above, key]),
    ]);
}

function tables(root: JsonSchema, entries: TomlEntry[], { before, after }: Cursor): Completion[] {
  if (!/^\s*\[\[?[\w.-]*$/.test(before)) return [];
  const opened = new Set(
    entries.filter(({ node }) => node.type === "TOMLTable").map(({ path }) => path.join(".")),
  );
  const span = {
    start: before.indexOf("["),
    end: before.length + (/^[\w.-]*\]*/.exec(after)?.[0].length ?? 0),
  };
  return tablesBelow(root, [])
    .filter(({ names }) => !opened.has(names.join(".")))
    .map(({ names, schema }) => {
      const header = isList(schema) ? `[[${names.join(".")}]]` : `[${names.join(".")}]`;
      return {
        label: header,
        kind: "table",
        insertText: header,
        documentation: describeKey(schema),
        ...span,
      };
    });
}

function keys(
  root: JsonSchema,
  entries: TomlEntry[],
  table: TomlPath,
  { before, after }: Cursor,
): Completion[] {
  const [, dotted, typed] = /^\s*((?:[\w-]+\.)*)([\w-]*)$/.exec(before) ?? [];
  if (dotted === undefined || typed === undefined) return [];
  const holder = [...table, ...splitKey(dotted)];
  const isSet = (key: string): boolean =>
    entries.some(({ path }) => startsWith(path, [...holder, key]));
  const span = {
    start: before.length - typed.length,
    end: before.length + (/^[\w-]*/.exec(after)?.[0].length ?? 0),
  };
  return [...keysOf(schemaAt(root, namesIn(holder)))]
    .filter(([key, schema]) => !schema.deprecated && !isSet(key) && schema.type !== "object")
    .map(([key, schema]) => ({
      label: key,
      kind: "key",
      insertText: after.includes("=") ? key : `${key} = `,
      documentation: describeKey(schema),
      ...span,
    }));
}

function values(root: JsonSchema, table: TomlPath, { before, after }: Cursor): Completion[] {
  const [, key, typed] = /^([^=#]+)=\s*(["']?[\w-]*)$/.exec(before) ?? [];
  if (key === undefined || typed === undefined) return [];
  const span = {
    start: before.length - typed.length,
    end: before.length + (/^["']?[\w-]*["']?/.exec(after)?.[0].length ?? 0),
  };
  return choicesOf(schemaAt(root, [...namesIn(table), ...splitKey(key)])).map((choice) => ({
    label: choice,
    kind: "value",
    insertText: choice,
    documentation: "",
    ...span,
  }));
}
