import { harnessSchema } from "./harness/spec";
import { taskConfigSchema } from "./task/config";
import { type JsonSchema, toJsonSchema } from "./util/json-schema";
import { settingsSchema } from "./workspace/settings";

/** The schemas of the files that people write, by their name in schemas/. */
export function jsonSchemas(): Record<"task" | "envwright" | "harness", JsonSchema> {
  return {
    task: { title: "task.toml", ...toJsonSchema(taskConfigSchema) },
    envwright: { title: "envwright.toml", ...toJsonSchema(settingsSchema) },
    harness: { title: "harness.json", ...toJsonSchema(harnessSchema) },
  };
}
