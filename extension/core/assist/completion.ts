import { formsOf, type JsonSchema, keysOf, schemaAt, tableOf } from "../util/json-schema";
import { namesIn, outlineToml, splitKey, type TomlLine, type TomlPath } from "../files/toml";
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
  // Half a line would throw the outline of the rest.
  const outline = outlineToml(lines.map((one, index) => (index === line ? "" : one)).join("\n"));
  const here = outline[line];
  if (!here || here.continues) return [];
  const cursor = { before: current.slice(0, character), after: current.slice(character) };
  const root = schemaOf(file);
  if (/^\s*\[/.test(cursor.before)) return tables(root, outline, cursor);
  if (cursor.before.includes("=")) return values(root, here.table, cursor);
  return keys(root, outline, here.table, cursor);
}

interface Cursor {
  before: string;
  after: string;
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

function tables(root: JsonSchema, outline: TomlLine[], { before, after }: Cursor): Completion[] {
  if (!/^\s*\[\[?[\w.-]*$/.test(before)) return [];
  const opened = new Set(
    outline.filter((line) => line.opensTable).map((line) => line.table.join(".")),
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
  outline: TomlLine[],
  table: TomlPath,
  { before, after }: Cursor,
): Completion[] {
  const [, dotted, typed] = /^\s*((?:[\w-]+\.)*)([\w-]*)$/.exec(before) ?? [];
  if (dotted === undefined || typed === undefined) return [];
  const holder = [...table, ...splitKey(dotted)];
  const isSet = (key: string): boolean =>
    outline.some((line) =>
      [...holder, key].every((part, index) => (line.key ?? line.table)[index] === part),
    );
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
