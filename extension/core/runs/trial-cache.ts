// A finished trial never changes, so one file per job can stand in for thousands. It may be deleted.
import path from "node:path";
import * as z from "zod";
import { policyIdentitySchema } from "../policy/policy";
import { readJson, writeAtomic } from "../workspace/files";
import { bindingSchema, outcomeSchema, RECORD_VERSION } from "./records";
import type { Trial } from "./trials";

export const CACHE_FILE = "envwright-cache.json";

const cacheSchema = z.object({
  version: z.literal(RECORD_VERSION),
  trials: z.array(
    z.object({
      ...bindingSchema.pick({ task: true, harness: true, draw: true, startedAt: true }).shape,
      ...outcomeSchema.partial({ ending: true }).shape,
      name: z.string(),
      policy: policyIdentitySchema,
      finished: z.boolean(),
      index: z.number().optional(),
      steps: z.number().nullable(),
      seconds: z.number().nullable(),
      checksum: z.string().optional(),
    }),
  ),
});

export async function readTrialCache(jobFolder: string): Promise<Trial[]> {
  const cache = await readJson(path.join(jobFolder, CACHE_FILE), cacheSchema).catch(
    () => undefined,
  );
  return (cache?.trials ?? []).map((trial) =>
    Object.assign(trial, { folder: jobFolder + path.sep + trial.name }),
  );
}

export async function writeTrialCache(jobFolder: string, trials: Trial[]): Promise<void> {
  // An error may be a file that could not be read, which someone may yet repair.
  const kept = trials.filter(({ reward }) => reward !== null).map(({ folder, ...rest }) => rest);
  const cache = { version: RECORD_VERSION, trials: kept };
  await writeAtomic(path.join(jobFolder, CACHE_FILE), JSON.stringify(cache));
}
