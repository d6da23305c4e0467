// A finished trial never changes, so one file per job can stand in for thousands. It may be deleted.
import path from "node:path";
import * as z from "zod";
import { policyIdentitySchema } from "../policy/policy";
import { readJson, writeAtomic } from "../workspace/files";
import { TESTS_DID_NOT_RUN } from "./foreign-score";
import { bindingSchema, outcomeSchema, RECORD_VERSION } from "./records";
import type { Trial } from "./trials";

export const CACHE_FILE = "envwright-cache.json";

/** Raise it when another tool's trial is read in a new way. Ours say in full what they came to. */
const FOREIGN_RULES = 2;

const cacheSchema = z.object({
  version: z.literal(RECORD_VERSION),
  foreignRules: z.number().optional(),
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

/** `isOutdated` if it held trials that have to be read anew. */
export async function readTrialCache(
  jobFolder: string,
): Promise<{ trials: Trial[]; isOutdated: boolean }> {
  const { foreignRules, trials: all = [] } =
    (await readJson(path.join(jobFolder, CACHE_FILE), cacheSchema).catch(() => undefined)) ?? {};
  const trials = all
    .filter(({ checksum }) => foreignRules === FOREIGN_RULES || checksum === undefined)
    .map((trial) => Object.assign(trial, { folder: jobFolder + path.sep + trial.name }));
  return { trials, isOutdated: trials.length < all.length };
}

export async function writeTrialCache(jobFolder: string, trials: Trial[]): Promise<void> {
  // Another error may be a file that could not be read, which someone may yet repair.
  const kept = trials
    .filter(({ reward, failure }) => reward !== null || failure?.code === TESTS_DID_NOT_RUN)
    .map(({ folder, ...rest }) => rest);
  const cache = { version: RECORD_VERSION, foreignRules: FOREIGN_RULES, trials: kept };
  await writeAtomic(path.join(jobFolder, CACHE_FILE), JSON.stringify(cache));
}
