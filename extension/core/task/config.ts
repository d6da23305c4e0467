import * as z from "zod";
import { isTable, readToml } from "../files/toml";
import {
  artifactsSchema,
  flag,
  HOSTS_RULE,
  hostsNeedAllowlist,
  lenient,
  mcpServerSchema,
  network,
  phaseHostsNeedAllowlist,
  seconds,
  serviceName,
  stepName,
  user,
  variables,
  whole,
} from "./config-fields";

const healthcheckSchema = z
  .object({
    command: z.string().describe("Exits with 0 once the environment is ready."),
    interval_sec: seconds.default(5).describe("The pause between tries."),
    timeout_sec: seconds.default(30).describe("The time that one try may take."),
    retries: whole.default(3).describe("Failed tries before the task counts as unhealthy."),
    start_period_sec: seconds.default(0).describe("Failures in this time do not count."),
    start_interval_sec: seconds.default(5).describe("The pause during the start period."),
  })
  .describe("A command that must succeed before the agent starts.");

const MEGABYTES_PER_UNIT: Record<string, number> = { G: 1024, M: 1, K: 1 / 1024 };

/** Reads an old size such as "2G". Gives NaN for anything else. */
export function megabytesOf(size: string): number {
  const [, amount, unit] = /^(\d+\.?\d*|\.\d+)\s*([GMK])$/.exec(size.trim().toUpperCase()) ?? [];
  return Math.floor(Number(amount) * (MEGABYTES_PER_UNIT[unit ?? ""] ?? NaN));
}

/** Turns the old `memory = "2G"` into `memory_mb`, and the same for storage. */
function migrateSizes(table: unknown, context: z.RefinementCtx): unknown {
  if (!isTable(table)) return table;
  const migrated = { ...table };
  for (const key of ["memory", "storage"]) {
    const old = table[key];
    if (typeof old !== "string") continue;
    const megabytes = megabytesOf(old);
    const current = table[`${key}_mb`] ?? megabytes;
    if (Number.isNaN(megabytes)) {
      const message = `"${old}" is not a size; write it like "2G" or "512M"`;
      context.addIssue({ code: "custom", path: [key], message });
    } else if (current !== megabytes) {
      context.addIssue({ code: "custom", path: [key], message: `it disagrees with ${key}_mb` });
    }
    migrated[`${key}_mb`] = current;
  }
  return migrated;
}

const environmentTable = z.object({
  docker_image: z.string().optional().describe("A prebuilt image. It beats the Dockerfile."),
  build_timeout_sec: seconds.default(600).describe("The time to build and start."),
  os: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["linux", "windows"]))
    .default("linux")
    .meta({ description: "The container's system.", examples: ["linux", "windows"] }),
  cpus: lenient(z.number().min(0)).optional().describe("The CPU limit, in cores."),
  memory_mb: whole.optional().describe("The memory limit, in MiB."),
  storage_mb: whole.optional().describe("The disk space that the task needs, in MiB."),
  memory: z.unknown().optional().meta({ deprecated: true, description: "Use memory_mb." }),
  storage: z.unknown().optional().meta({ deprecated: true, description: "Use storage_mb." }),
  gpus: whole.optional().describe("The number of GPUs."),
  gpu_types: z.array(z.string()).optional().describe("The GPU models that will do."),
  tpu: z
    .object({
      type: z.string().min(1),
      topology: z
        .string()
        .trim()
        .regex(/^[1-9]\d*(x[1-9]\d*)+$/, 'expected a form such as "2x4"'),
    })
    .optional()
    .describe("A TPU slice."),
  workdir: z.string().optional().describe("Where commands run. Default: the image's WORKDIR."),
  env: variables.describe('Variables of the container. "${NAME}" asks for one from the host.'),
  ...network,
  allow_internet: flag.optional().meta({ deprecated: true, description: "Use network_mode." }),
  healthcheck: healthcheckSchema.optional(),
  mcp_servers: z.array(mcpServerSchema).default([]).describe("MCP servers for the agent."),
  skills_dir: z.string().optional().describe("A folder of agent skills in the container."),
});
const environmentSchema = z.preprocess(
  migrateSizes,
  environmentTable.refine(hostsNeedAllowlist, HOSTS_RULE),
);

const agentSchema = z
  .object({
    timeout_sec: seconds.optional().describe("The time that the agent has. Default: no limit."),
    user,
    ...network,
  })
  .refine(phaseHostsNeedAllowlist, HOSTS_RULE)
  .describe("How the agent runs.");

const collectSchema = z.object({
  command: z.string().describe("Runs after the agent, before artifacts are taken."),
  service: serviceName.describe("The Compose service to run it in."),
  timeout_sec: seconds.default(60).describe("The time that the command may take."),
  user,
});

const verifierSchema = z
  .object({
    timeout_sec: seconds.optional().describe("The time that the tests have. Default: 600."),
    user,
    env: variables.describe("Variables for the tests."),
    environment_mode: z
      .enum(["shared", "separate"])
      .optional()
      .describe('"separate" grades in a container of its own, built from tests/.'),
    environment: environmentSchema.optional().describe("The container of a separate verifier."),
    collect: z.array(collectSchema).default([]).describe("Commands that gather artifacts."),
    ...network,
  })
  .refine(phaseHostsNeedAllowlist, HOSTS_RULE)
  .refine((verifier) => !(verifier.environment && verifier.environment_mode === "shared"), {
    path: ["environment_mode"],
    error: '"shared" contradicts [verifier.environment]',
  })
  .describe("How the tests run.");

const stepSchema = z.object({
  name: stepName.describe("The folder in steps/."),
  agent: agentSchema.prefault({}),
  verifier: verifierSchema.prefault({}),
  healthcheck: healthcheckSchema.optional(),
  artifacts: artifactsSchema,
  min_reward: z
    .union(
      [lenient(z.number()), z.record(z.string(), lenient(z.number()))],
      "expected a number, or a table of numbers",
    )
    .optional()
    .describe("The trial stops when this step scores less."),
});

export const taskConfigSchema = z
  .object({
    schema_version: z.string().optional().describe("The version of the task format."),
    version: z.unknown().optional().meta({ deprecated: true, description: "Use schema_version." }),
    source: z.string().optional().describe("Where the task comes from."),
    task: z
      .object({
        name: z
          .string()
          .regex(
            /^(?!.*\.\.)[a-zA-Z0-9][\w.-]*\/[a-zA-Z0-9][\w.-]*$/,
            'expected the form "org/name"',
          )
          .describe('The name in a registry, as "org/name".'),
        version: z.string().min(1).optional().describe("The version of the task itself."),
        description: z.string().optional().describe("The task in one line."),
        authors: z
          .array(z.object({ name: z.string(), email: z.string().optional() }))
          .optional()
          .describe("Who wrote it."),
        keywords: z.array(z.string()).default([]).describe("Words to find it by."),
      })
      .optional()
      .describe("The task as a package."),
    metadata: z
      .record(z.string(), z.unknown())
      .default({})
      .describe("Free-form; often difficulty, category and tags."),
    agent: agentSchema.prefault({}),
    verifier: verifierSchema.prefault({}),
    environment: environmentSchema.prefault({}).describe("The agent's container."),
    solution: z
      .object({ env: variables.describe("Variables for the oracle.") })
      .prefault({})
      .describe("How the oracle runs."),
    artifacts: artifactsSchema,
    multi_step_reward_strategy: z
      .enum(["mean", "final"])
      .optional()
      .describe('How the steps\' rewards combine. Default: "mean".'),
    steps: z
      .array(stepSchema)
      .refine(
        (steps) =>
          new Set(steps.map(({ name }) => name.normalize().toLowerCase())).size === steps.length,
        "two steps have the same name",
      )
      .optional()
      .describe("The steps of a multi-step task, in order."),
  })
  .refine((config) => typeof (config.schema_version ?? config.version ?? "") === "string", {
    path: ["version"],
    error: 'expected text in quotes, such as "1.0"',
  });

export type TaskConfig = z.infer<typeof taskConfigSchema>;
export type EnvironmentConfig = z.infer<typeof environmentTable>;
export type Healthcheck = z.infer<typeof healthcheckSchema>;
export type StepConfig = z.infer<typeof stepSchema>;
export type NetworkMode = NonNullable<EnvironmentConfig["network_mode"]>;

export const TASK_FILE = "task.toml";

/** The most that Envwright reads of a script, an instruction or a configuration file. */
export const MAX_TEXT_BYTES = 4 * 1024 ** 2;

export function parseTaskConfig(text: string): TaskConfig {
  return readToml(text, TASK_FILE, taskConfigSchema);
}

export function networkModeOf(environment: EnvironmentConfig): NetworkMode {
  const isOffline = environment.allow_internet === false && !environment.allowed_hosts;
  return environment.network_mode ?? (isOffline ? "no-network" : "public");
}
