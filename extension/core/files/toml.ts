import { isDeepStrictEqual } from "node:util";
import { parse, TomlError } from "smol-toml";
import type * as z from "zod";
import { EnvwrightError } from "../errors/errors";
import { escapeRegExp } from "../util/text";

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
      remedyFor(text.split("\n")[error.line - 1] ?? ""),
      { file, line: error.line },
    );
  }
}

/** Text pasted from a page or a chat brings slips that are hard to see. */
function remedyFor(line: string): string {
  if (line.startsWith("```")) return "Remove the Markdown fence around the file.";
  if (/[\u00a0\u2000-\u200b\u202f]/.test(line))
    return "That line has a no-break or other special space. Type a plain one instead.";
  if (/=\s*[“‘]/.test(line)) return "Replace the curly quotes on that line with straight ones.";
  return "Correct that line. Text needs quotes, and each key may be set once.";
}

export function readToml<T>(text: string, file: string, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(parseToml(text, file));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const strayKeys = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  const keys = [...(issue?.path ?? []), ...strayKeys].filter((key) => typeof key !== "symbol");
  throw new EnvwrightError(
    "invalid-setting",
    `${namesIn(keys).join(".")}: ${issue?.message ?? "invalid value"}.`,
    "Correct or remove that key.",
    { file, line: lineOfKey(text, keys) },
  );
}

/** The way to a value: keys, and after the key of a list, the place in it. */
export type TomlPath = (string | number)[];

export function namesIn(keys: TomlPath): string[] {
  return keys.filter((key) => typeof key === "string");
}

export interface TomlLine {
  /** The table that the line opens or lies in. */
  table: TomlPath;
  /** The full path of the key that the line sets, if it sets one. */
  key?: TomlPath;
  opensTable: boolean;
  /** True where the line goes on with a string or a list that an earlier line began. */
  continues: boolean;
}

const KEY_PART = /"[^"]*"|'[^']*'|[\w-]+/g;
const STRING_COMMENT_OR_BRACKET =
  /"""(?:\\[^]|[^\\])*?"{3,5}|'''[^]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#.*|[[\]\n]/g;

export function splitKey(dotted: string): string[] {
  return (dotted.match(KEY_PART) ?? []).map((part) => part.replace(/^["']|["']$/g, ""));
}

/** For each line, whether it lies inside a string or a list. */
function continuations(text: string): boolean[] {
  const lines = [false];
  let depth = 0;
  for (const [token] of text.matchAll(STRING_COMMENT_OR_BRACKET)) {
    if (token === "[") depth++;
    else if (token === "]") depth = Math.max(0, depth - 1);
    else if (token === "\n") lines.push(depth > 0);
    else for (let more = token.split("\n").length; more > 1; more--) lines.push(true);
  }
  return lines;
}

/** Says what each line is about. The parser keeps no positions, so this reads the text itself. */
export function outlineToml(text: string): TomlLine[] {
  const continued = continuations(text);
  const lastEntries = new Map<string, number>();
  let table: TomlPath = [];

  function open(names: string[], addsEntry: boolean): TomlPath {
    return names.reduce<TomlPath>((outer, name, index) => {
      const list = [...outer, name].join("\0");
      if (addsEntry && index === names.length - 1)
        lastEntries.set(list, (lastEntries.get(list) ?? -1) + 1);
      const entry = lastEntries.get(list);
      return entry === undefined ? [...outer, name] : [...outer, name, entry];
    }, []);
  }

  return text.split("\n").map((line, index) => {
    if (continued[index]) return { table, opensTable: false, continues: true };
    const [, second, header] = /^\s*\[(\[?)([^[\]#]+)\]\]?\s*(?:#.*)?\r?$/.exec(line) ?? [];
    if (header) table = open(splitKey(header), !!second);
    const written = /^\s*((?:"[^"]*"|'[^']*'|[\w-])(?:"[^"]*"|'[^']*'|[\w\s.-])*)=/.exec(line)?.[1];
    const key = written ? [...table, ...splitKey(written)] : undefined;
    return { table, key, opensTable: !!header, continues: false };
  });
}

function isAtOrBelow(line: TomlLine, keys: TomlPath): boolean {
  return isDeepStrictEqual((line.opensTable ? line.table : line.key)?.slice(0, keys.length), keys);
}

/** The line that sets `keys`, or else the nearest table or key that holds it. */
export function lineOfKey(text: string, keys: TomlPath): number | undefined {
  const outline = outlineToml(text);
  for (let length = keys.length; length > 0; length--) {
    const index = outline.findIndex((line) => isAtOrBelow(line, keys.slice(0, length)));
    if (index >= 0) return index + 1;
  }
  return undefined;
}

/** Sets one value by editing the text, so that comments and order stay. */
export function setTomlValue(
  text: string,
  keys: TomlPath,
  value: string | number | boolean,
  file: string,
): string {
  parseToml(text, file);
  const lines = text.split(/\r?\n/);
  const outline = outlineToml(lines.join("\n"));
  const table = keys.slice(0, -1);
  const literal = JSON.stringify(value);
  const assignment = `${keys.at(-1) ?? ""} = ${literal}`;
  const existing = outline.findIndex((line) => isDeepStrictEqual(line.key, keys));
  const holder = outline.findIndex((line) => isDeepStrictEqual(line.key, table));
  const header = outline.findIndex(
    (line) => line.opensTable && isDeepStrictEqual(line.table, table),
  );

  if (existing >= 0) {
    lines[existing] = (lines[existing] ?? "").replace(
      new RegExp(`(=\\s*)(?:${SCALAR})`),
      (_, equals: string) => equals + literal,
    );
  } else if (holder >= 0) {
    lines[holder] = setInInlineTable(lines[holder] ?? "", String(keys.at(-1)), assignment);
  } else if (header >= 0 || table.length === 0) {
    lines.splice(header + 1, 0, assignment);
  } else {
    if (lines.at(-1) === "") lines.pop();
    lines.push(...(lines.length ? [""] : []), `[${table.join(".")}]`, assignment, "");
  }

  const edited = lines.join(newlineOf(text));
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

const SCALAR = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'|[^\s#,}]+`;

function inlineEntry(key: string): string {
  return `(?<=[{,]\\s*)${escapeRegExp(key)}\\s*=\\s*(?:${SCALAR})`;
}

function setInInlineTable(line: string, key: string, assignment: string): string {
  const existing = new RegExp(inlineEntry(key));
  return existing.test(line)
    ? line.replace(existing, () => assignment)
    : line.replace(/\{\s*(\}?)/, (_, end: string) => `{ ${assignment}${end ? " }" : ", "}`);
}

/** Removes a key that has a line to itself, or stands in an inline table. */
export function removeTomlKey(text: string, keys: TomlPath, file: string): string {
  parseToml(text, file);
  const outline = outlineToml(text);
  const entry = inlineEntry(String(keys.at(-1)));
  const withComma = new RegExp(`${entry}\\s*,\\s*|(?:,\\s*)?${entry}(?=\\s*\\})`);
  const edited = text
    .split("\n")
    .flatMap((line, index) => {
      const key = outline[index]?.key;
      if (isDeepStrictEqual(key, keys)) return [];
      return isDeepStrictEqual(key, keys.slice(0, -1)) ? line.replace(withComma, "") : line;
    })
    .join("\n");
  parseToml(edited, file);
  if (valueAt(edited, keys) === undefined) return edited;
  throw new EnvwrightError(
    "cannot-edit-toml",
    `${keys.join(".")} cannot be removed without rewriting the file.`,
    "Remove that key, then try again.",
    { file, line: lineOfKey(text, keys) },
  );
}

/** Renames the last of `keys` wherever it is written, also in the headers of tables below it. */
export function renameTomlKey(text: string, keys: TomlPath, name: string): string {
  const outline = outlineToml(text);
  const rename = (line: string, index: number): string => {
    const about = outline[index];
    if (!about || !isAtOrBelow(about, keys)) return line;
    let before = namesIn(keys).length - 1 - (about.opensTable ? 0 : namesIn(about.table).length);
    return line.replace(KEY_PART, (part) => (before-- === 0 ? name : part));
  };
  return text.split("\n").map(rename).join("\n");
}

function newlineOf(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

function valueAt(text: string, keys: TomlPath): unknown {
  const step = (at: unknown, key: string | number): unknown =>
    Array.isArray(at) ? (at as unknown[])[Number(key)] : isTable(at) ? at[key] : undefined;
  try {
    return keys.reduce<unknown>(step, parse(text));
  } catch {
    return undefined;
  }
}
