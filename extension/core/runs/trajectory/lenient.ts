import type * as z from "zod";
import { isTable } from "../../files/toml";

const MOST_REPAIRS = 50;

/** Parses `value`, leaving out and reporting each field that breaks the schema. Changes `value`. */
export function parseLeniently<T>(
  schema: z.ZodType<T>,
  value: unknown,
  warn: (field: string, problem: string) => void,
): T | undefined {
  for (let repairs = 0; repairs < MOST_REPAIRS; repairs++) {
    const parsed = schema.safeParse(value);
    const issue = parsed.error?.issues[0];
    if (!issue) return parsed.data;
    warn(issue.path.join("."), issue.message.replace(/^Invalid input: /, ""));
    if (!remove(value, issue.path)) break;
  }
  return undefined;
}

/** Removes what lies at `path`. If a required field is missing there, removes what lacks it. */
function remove(value: unknown, [key, ...rest]: PropertyKey[]): boolean {
  if (Array.isArray(value) && typeof key === "number") {
    if (!remove(value[key], rest)) value.splice(key, 1);
    return true;
  }
  if (!isTable(value) || typeof key !== "string" || !Object.hasOwn(value, key)) return false;
  return remove(value[key], rest) || Reflect.deleteProperty(value, key);
}
