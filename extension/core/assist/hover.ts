import { schemaAt } from "../util/json-schema";
import { namesIn, outlineToml, splitKey } from "../files/toml";
import { describeKey, type Position, schemaOf, type TomlFile } from "./schema";

/** Markdown on the key or table at a position, if the schema says anything about it. */
export function hoverToml(
  file: TomlFile,
  text: string,
  { line, character }: Position,
): string | undefined {
  const about = outlineToml(text)[line];
  const written = /^[^=#\]]*/.exec(text.split("\n")[line] ?? "")?.[0] ?? "";
  if (!about || !(about.opensTable || about.key) || character > written.length) return undefined;
  const wordEnd = character + (/^[^.]*/.exec(written.slice(character))?.[0].length ?? 0);
  const keys = [
    ...(about.opensTable ? [] : namesIn(about.table)),
    ...splitKey(written.slice(0, wordEnd)),
  ];
  const schema = schemaAt(schemaOf(file), keys);
  const description = schema && describeKey(schema);
  // A key of a free-form table is the user's text, and stays out of the Markdown.
  const title = keys.every((key) => /^[\w-]+$/.test(key)) ? `\`${keys.join(".")}\`\n\n` : "";
  return description ? title + description : undefined;
}
