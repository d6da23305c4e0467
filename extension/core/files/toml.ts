import { parse, TomlError } from "smol-toml";
import type * as z from "zod";
import { EnvwrightError } from "../errors/errors";
import { lineOfKey, namesIn } from "./toml-outline";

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

/** Text pasted from a page or a chat can hold wrong characters that are hard to see. */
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
