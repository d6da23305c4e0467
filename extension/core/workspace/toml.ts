import { isDeepStrictEqual } from "node:util";
import { parse, TomlError } from "smol-toml";
import type * as z from "zod";
import { EnvwrightError } from "./errors";

export type TomlTable = Record<string, unknown>;

export function isTable(value: unknown): value is TomlTable {
  return (
    typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date)
  );
}

export function parseToml(text: string, file: string): TomlTable {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    throw new EnvwrightError(
      "invalid-toml",
      `This is not valid TOML: ${cause ?? "syntax error"}.`,
      "Correct that line. Text needs quotes, and each key may be set once.",
      { file, line: error.line },
    );
  }
}

export function readToml<T>(text: string, file: string, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(parseToml(text, file));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const strayKeys = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  const keys = [...(issue?.path ?? []), ...strayKeys].filter((key) => typeof key === "string");
  throw new EnvwrightError(
    "invalid-setting",
    `${keys.join(".")}: ${issue?.message ?? "invalid value"}.`,
    "Correct or remove that key.",
    { file, line: lineOfKey(text, keys) },
  );
}

export interface TomlLine {
  /** The table that the line opens or lies in. */
  table: string[];
  /** The full path of the key that the line sets, if it sets one. */
  key?: string[];
  opensTable: boolean;
}

function splitKey(dotted: string): string[] {
  return (dotted.match(/"[^"]*"|'[^']*'|[\w-]+/g) ?? []).map((part) =>
    part.replace(/^["']|["']$/g, ""),
  );
}

/** Says what each line is about. The parser keeps no positions, so this reads the text itself. */
export function outlineToml(text: string): TomlLine[] {
  let table: string[] = [];
  let inLongString = false;
  return text.split("\n").map((line) => {
    const skip = inLongString;
    if ((line.match(/"""|'''/g) ?? []).length % 2 === 1) inLongString = !inLongString;
    if (skip) return { table, opensTable: false };
    const header = /^\s*\[\[?([\w\s."'-]+)\]\]?\s*(#.*)?\r?$/.exec(line)?.[1];
    if (header) table = splitKey(header);
    const key = /^\s*([\w."'-][\w\s."'-]*)=/.exec(line)?.[1];
    return { table, opensTable: !!header, key: key ? [...table, ...splitKey(key)] : undefined };
  });
}

/** The line that sets `keys`, or else the nearest table or key that holds it. */
export function lineOfKey(text: string, keys: string[]): number | undefined {
  const outline = outlineToml(text);
  for (let length = keys.length; length > 0; length--) {
    const index = outline.findIndex((line) =>
      isDeepStrictEqual(line.opensTable ? line.table : line.key, keys.slice(0, length)),
    );
    if (index >= 0) return index + 1;
  }
  return undefined;
}

/** Sets one value by editing the text, so that comments and order stay. */
export function setTomlValue(
  text: string,
  keys: string[],
  value: string | number | boolean,
  file: string,
): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lines = text.split(/\r?\n/);
  const outline = outlineToml(lines.join("\n"));
  const table = keys.slice(0, -1);
  const literal = JSON.stringify(value);
  const assignment = `${keys.at(-1) ?? ""} = ${literal}`;
  const existing = outline.findIndex((line) => isDeepStrictEqual(line.key, keys));
  const header = outline.findIndex(
    (line) => line.opensTable && isDeepStrictEqual(line.table, table),
  );

  if (existing >= 0) {
    lines[existing] = (lines[existing] ?? "").replace(
      /(=\s*)("(?:[^"\\]|\\.)*"|'[^']*'|[^\s#]+)/,
      (_, equals: string) => equals + literal,
    );
  } else if (header >= 0 || table.length === 0) {
    lines.splice(header + 1, 0, assignment);
  } else {
    if (lines.at(-1) === "") lines.pop();
    lines.push(...(lines.length ? [""] : []), `[${table.join(".")}]`, assignment, "");
  }

  const edited = lines.join(newline);
  if (valueAt(edited, keys) !== value) {
    throw new EnvwrightError(
      "cannot-edit-toml",
      `${keys.join(".")} cannot be set without rewriting the file.`,
      `Write [${table.join(".")}] as a table of its own, with one key on each line.`,
      { file },
    );
  }
  return edited;
}

function valueAt(text: string, keys: string[]): unknown {
  try {
    return keys.reduce<unknown>((at, key) => (isTable(at) ? at[key] : undefined), parse(text));
  } catch {
    return undefined;
  }
}
