import path from "node:path";
import * as z from "zod";
import { withCause } from "../../errors/causes";
import { type Failure, toFailure } from "../../errors/errors";
import { readJson, unlessMissing } from "../../files/files";
import type { Settings } from "../../workspace/settings";
import { foreignScore } from "../import/foreign-score";
import { foreignConfigSchema, foreignSetup } from "../import/foreign-setup";
import { trialConfigSchema, type TrialConfig, type Ending, outcomeSchema } from "./records";
import { type Sample, sumKnown } from "../rates/statistics";

export const RESULT_FILE = "result.json";
export const CONFIG_FILE = "config.json";

/** One rollout, whoever made it. `readTrajectoryView(folder)` gives its steps. */
export interface Trial extends Sample, Pick<TrialConfig, "task" | "policy" | "harness" | "draw"> {
  name: string;
  folder: string;
  /** A trial that is still running, or was stopped, has neither a reward nor a failure. */
  finished: boolean;
  failure?: Failure;
  /** Unset in another tool's trial. */
  index?: number;
  ending?: Ending;
  rewardKey?: string;
  startedAt: string;
  seconds: number | null;
  /** Harbor's checksum of the task. Set only in another tool's trial. */
  checksum?: string;
}

/** False once `reward_key` has changed, for a trial whose reward that setting chose. */
export function hasCurrentRewardKey({ rewardKey }: Trial, settings: Settings): boolean {
  return rewardKey === undefined || rewardKey === settings.reward_key;
}

export const trialRecordSchema = trialConfigSchema.extend({ outcome: outcomeSchema.optional() });

export type TrialRecord = z.infer<typeof trialRecordSchema>;

const UNKNOWN = {
  reward: null,
  steps: null,
  promptTokens: null,
  completionTokens: null,
  costUsd: null,
  seconds: null,
};

export function trialFrom(folder: string, record: TrialRecord): Trial {
  const { task, policy, harness, draw, index, startedAt, outcome } = record;
  const place = { name: path.basename(folder), folder, index, startedAt };
  const result = {
    ...(outcome ?? UNKNOWN),
    failure: outcome?.failure && withCause(outcome.failure),
  };
  return { ...place, task, policy, harness, draw, finished: !!outcome, ...result };
}

const text = z.string().optional().catch(undefined);
const amount = z.number().optional().catch(undefined);

const usageSchema = z
  .object({ n_input_tokens: amount, n_output_tokens: amount, cost_usd: amount })
  .nullish();
const exceptionSchema = z.object({ exception_type: z.string(), exception_message: text }).nullish();

const verdictSchema = z.object({ rewards: z.unknown().optional() }).nullish();

const harborConfigSchema = z.object({
  task: z.object({ path: text, name: text }),
  agent: z.object({ name: text, model_name: text }).optional().catch(undefined),
  envwright: trialRecordSchema.optional(),
});

const harborResultSchema = z.object({
  id: text,
  task_name: z.string(),
  task_id: z.object({ path: text }).nullish(),
  task_checksum: text,
  config: foreignConfigSchema.optional().catch(undefined),
  agent_info: z
    .object({
      name: text,
      version: text,
      model_info: z.object({ name: text, provider: text }).nullish(),
    })
    .nullish(),
  agent_result: usageSchema,
  verifier_result: verdictSchema,
  exception_info: exceptionSchema,
  step_results: z
    .array(
      z.object({
        step_name: text,
        agent_result: usageSchema,
        verifier_result: verdictSchema,
        exception_info: exceptionSchema,
      }),
    )
    .nullish(),
  started_at: text,
  finished_at: text,
  envwright: trialRecordSchema.optional(),
});

type HarborResult = z.infer<typeof harborResultSchema>;

/** Undefined if the folder is no trial. A trial that cannot be read is one with an error. */
export async function readTrial(folder: string): Promise<Trial | undefined> {
  let failure: Failure | undefined;
  const read = <T>(name: string, schema: z.ZodType<T>): Promise<T | undefined> =>
    unlessMissing(readJson(path.join(folder, name), schema)).catch((error: unknown) => {
      failure ??= withCause(toFailure(error));
      return undefined;
    });

  const result = await read(RESULT_FILE, harborResultSchema);
  if (result?.envwright) return trialFrom(folder, result.envwright);
  if (result) return foreignTrial(folder, result);
  const config = await read(CONFIG_FILE, harborConfigSchema);
  if (!config && !failure) return undefined;
  const begun = config?.envwright
    ? trialFrom(folder, config.envwright)
    : await foreignTrial(folder, {
        task_name: config?.task.name ?? path.basename(folder).replace(/__[^_]*$/, ""),
        task_id: config?.task,
        agent_info: { name: config?.agent?.name, model_info: { name: config?.agent?.model_name } },
      });
  return { ...begun, finished: !!failure, failure };
}

async function foreignTrial(folder: string, result: HarborResult): Promise<Trial> {
  const agent = result.agent_info?.name ?? "unknown";
  const model = result.agent_info?.model_info?.name;
  const usages = result.agent_result
    ? [result.agent_result]
    : (result.step_results ?? []).map((step) => step.agent_result);
  const seconds =
    (Date.parse(result.finished_at ?? "") - Date.parse(result.started_at ?? "")) / 1000;
  return {
    name: path.basename(folder),
    folder,
    task: { name: result.task_name, path: result.task_id?.path ?? "", hash: "" },
    checksum: result.task_checksum ?? "",
    policy: {
      name: `harbor:${agent}${model ? `/${model}` : ""}`,
      kind: agent === "oracle" || agent === "nop" ? agent : "model",
      hash: "",
      model,
      setup: foreignSetup({
        version: result.agent_info?.version,
        provider: result.agent_info?.model_info?.provider,
        config: result.config,
      }),
    },
    draw: result.id,
    finished: true,
    ...(await foreignScore(folder, result)),
    steps: null,
    promptTokens: sumKnown(usages.map((usage) => usage?.n_input_tokens)),
    completionTokens: sumKnown(usages.map((usage) => usage?.n_output_tokens)),
    costUsd: sumKnown(usages.map((usage) => usage?.cost_usd)),
    startedAt: result.started_at ?? "",
    seconds: seconds >= 0 ? seconds : null,
  };
}
