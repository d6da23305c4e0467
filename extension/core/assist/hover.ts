import { schemaAt } from "../util/json-schema";
import { keyParts, tomlEntries } from "../files/toml-outline";
import { describeKey, type Position, schemaOf, type TomlFile } from "./schema";

/** Markdown on the key or table at a position, if the schema says anything about it. */
export function hoverToml(
  file: TomlFile,
  text: string,
  { line, character }: Position,
): string | undefined {
  const keys = tomlEntries(text)
    .flatMap(keyParts)
    .find(({ part: { loc } }) => {
      const { start, end } = loc;
      return start.line === line + 1 && start.column <= character && character <= end.column;
    })?.names;
  if (!keys) return undefined;
  const schema = schemaAt(schemaOf(file), keys);
  const description = schema && describeKey(schema);
  // A key of a free-form table is the user's text, and stays out of the Markdown.
  const title = keys.every((key) => /^[\w-]+$/.test(key)) ? `\`${keys.join(".")}\`\n\n` : "";
  return description ? title + description : undefined;
}
