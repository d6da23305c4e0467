import * as z from "zod";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** Describes a file as people write it, before defaults are filled in. */
export function toJsonSchema(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    io: "input",
    target: "draft-7",
    override: ({ jsonSchema, zodSchema }) => {
      // Zod leaves out the default of a value that it converts, such as "60" to 60.
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default ??= zodSchema.def.defaultValue;
      // TOML has inf, which JSON cannot spell.
      if (jsonSchema.const === Infinity) delete jsonSchema.const;
    },
  });
}

/** The schema itself, and each of the forms that it allows. */
export function formsOf(schema: JsonSchema | undefined): JsonSchema[] {
  if (!schema) return [];
  return [schema, ...[...(schema.anyOf ?? []), ...(schema.oneOf ?? [])].flatMap(formsOf)];
}

function asSchema(value: JsonSchema["items"]): JsonSchema | undefined {
  return typeof value === "object" && !Array.isArray(value) ? value : undefined;
}

/** The table that a schema describes, alone or as the entry of a list. */
export function tableOf(schema: JsonSchema | undefined): JsonSchema | undefined {
  return formsOf(schema)
    .flatMap((form) => [form, ...formsOf(asSchema(form.items))])
    .find((form) => form.type === "object" || form.properties);
}

/** The keys that a table names. Free-form tables name none. */
export function keysOf(schema: JsonSchema | undefined): Map<string, JsonSchema> {
  const properties = Object.entries(tableOf(schema)?.properties ?? {});
  return new Map(properties.map(([key, value]) => [key, asSchema(value) ?? {}]));
}

export function schemaAt(root: JsonSchema, keys: string[]): JsonSchema | undefined {
  return keys.reduce<JsonSchema | undefined>(
    (schema, key) => keysOf(schema).get(key) ?? asSchema(tableOf(schema)?.additionalProperties),
    root,
  );
}
