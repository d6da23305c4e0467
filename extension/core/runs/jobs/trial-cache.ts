// A finished trial never changes, so one file per job can stand in for thousands. It may be deleted.
import path from "node:path";
import * as z from "zod";
import { policyIdentitySchema } from "../../policy/policy";
import { readJson, writeAtomic } from "../../files/files";
import { groupBy } from "../../util/group";
import { TESTS_DID_NOT_RUN } from "../import/foreign-score";
import { trialConfigSchema, outcomeSchema, RECORD_VERSION } from "./records";
import type { Trial } from "./trials";

export const CACHE_FILE = "envwright-cache.json";

/** Raise it when another tool's trial is read in a new way. Ours say in full what they came to. */
const FOREIGN_RULES = 2;

const cacheSchema = z.object({
  version: z.literal(RECORD_VERSION),
  foreignRules: z.number().optional(),
  /** A job has few, so each is kept once. */
  policies: z.array(policyIdentitySchema).default([]),
  trials: z.array(
    z.object({
      ...trialConfigSchema.pick({ task: true, harness: true, draw: true, startedAt: true }).shape,
      ...outcomeSchema.partial({ ending: true }).shape,
      name: z.string(),
      /** A place in `policies`. An older cache has the policy itself. */
      policyAt: z.int().optional(),
      policy: policyIdentitySchema.optional(),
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
  const cache = await readJson(path.join(jobFolder, CACHE_FILE), cacheSchema).catch(
    () => undefined,
  );
  const { foreignRules, policies = [], trials: all = [] } = cache ?? {};
  const trials: Trial[] = [];
  for (const trial of all) {
    const policy = trial.policy ?? policies[trial.policyAt ?? -1];
    trial.policyAt = undefined;
    if (policy && (foreignRules === FOREIGN_RULES || trial.checksum === undefined))
      trials.push(Object.assign(trial, { policy, folder: jobFolder + path.sep + trial.name }));
  }
  return { trials, isOutdated: trials.length < all.length };
}

export async function writeTrialCache(jobFolder: string, trials: Trial[]): Promise<void> {
  // Another error may be a file that could not be read, which someone may yet repair.
  const kept = trials.filter(
    ({ reward, failure }) => reward !== null || failure?.code === TESTS_DID_NOT_RUN,
  );
  const byPolicy = [...groupBy(kept, ({ policy }) => JSON.stringify(policy)).values()];
  const cache = {
    version: RECORD_VERSION,
    foreignRules: FOREIGN_RULES,
    policies: byPolicy.map(([{ policy }]) => policy),
    trials: byPolicy.flatMap((own, policyAt) =>
      own.map(({ folder, policy, ...rest }) => ({ ...rest, policyAt })),
    ),
  };
  await writeAtomic(path.join(jobFolder, CACHE_FILE), JSON.stringify(cache));
}
