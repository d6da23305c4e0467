import { TASK_FILE, taskConfigSchema } from "../task/config";
import { RULES } from "../task/lint/rules";
import { formsOf, type JsonSchema, keysOf, toJsonSchema } from "../util/json-schema";
import { SETTINGS_FILE, settingsSchema } from "../workspace/settings";

export type TomlFile = typeof TASK_FILE | typeof SETTINGS_FILE;

/** Both count from 0, as in editors. */
export interface Position {
  line: number;
  character: number;
}

const schemas = new Map<TomlFile, JsonSchema>();

export function schemaOf(file: TomlFile): JsonSchema {
  const schema =
    schemas.get(file) ??
    (file === TASK_FILE ? toJsonSchema(taskConfigSchema) : settingsWithRules());
  schemas.set(file, schema);
  return schema;
}

/** `[rules]` takes any name, but the known ones are worth offering. */
function settingsWithRules(): JsonSchema {
  const settings = toJsonSchema(settingsSchema);
  const rules = keysOf(settings).get("rules");
  const level = typeof rules?.additionalProperties === "object" ? rules.additionalProperties : {};
  const lowerable = Object.entries(RULES).filter(([, { severity }]) => severity !== "fail");
  const properties = Object.fromEntries(
    lowerable.map(([name, { summary }]) => [name, { ...level, description: summary }]),
  );
  return { ...settings, properties: { ...settings.properties, rules: { ...rules, properties } } };
}

/** The values that a key may take, as TOML, where they can be listed. */
export function choicesOf(schema: JsonSchema | undefined): string[] {
  const forms = formsOf(schema);
  if (forms.some((form) => form.type === "boolean")) return ["true", "false"];
  return forms
    .flatMap((form) => form.enum ?? form.examples ?? form.const ?? [])
    .map((value) => JSON.stringify(value));
}

/** Markdown on one key. */
export function describeKey(schema: JsonSchema): string {
  const choices = choicesOf(schema).map((choice) => `\`${choice}\``);
  const showsDefault =
    schema.default !== undefined && !/^(\{.*\}|\[\])$/.test(JSON.stringify(schema.default));
  return [
    schema.deprecated && "**Old spelling.**",
    schema.description?.replace(/[*_<$]/g, "\\$&"),
    choices.length > 1 && `One of ${choices.join(", ")}.`,
    showsDefault && `Default: \`${JSON.stringify(schema.default)}\`.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
