import { stringify } from "yaml";
import * as z from "zod";
import { EnvwrightError } from "../../errors/errors";
import { escapeRegExp } from "../../util/text";
import { isTable, type TomlTable } from "../../files/toml";
import { type Converted, readYaml } from "./task-yaml";

export const COMPOSE_FILE = "docker-compose.yaml";

const HARNESS_VARIABLE = /\$\{?T_BENCH_\w+/;
const composeSchema = z.looseObject({
  services: z.record(z.string(), z.record(z.string(), z.unknown())),
});

export interface ConvertedCompose extends Converted {
  /** Keys for the `[environment]` of task.toml. */
  environment: TomlTable;
}

/** Renames the agent's service to `main`, and drops what only served Terminal-Bench's own runner. */
export function convertCompose(text: string): ConvertedCompose {
  const compose = composeSchema.safeParse(readYaml(text, COMPOSE_FILE)).data;
  const agent = agentServiceOf(compose?.services ?? {});
  if (!compose || !agent || (agent !== "main" && compose.services.main)) {
    throw new EnvwrightError(
      "invalid-file",
      'The agent needs a service named "client", and no other may be named "main".',
      "Rename the services, then import again.",
      { file: COMPOSE_FILE },
    );
  }
  const services = Object.fromEntries(
    Object.entries(compose.services).map(([name, service]) => [
      name === agent ? "main" : name,
      convertService(service, name === agent, agent),
    ]),
  );
  const folded =
    Object.keys(services).length === 1 ? foldIntoConfig(services.main ?? {}) : undefined;
  if (folded) return { files: {}, notes: [], environment: folded };

  const converted = stringify({ ...compose, version: undefined, services });
  const variables = new Set(
    converted.match(new RegExp(HARNESS_VARIABLE, "g"))?.map((name) => name.replace(/^\W+/, "")),
  );
  return {
    files: { [`environment/${COMPOSE_FILE}`]: converted },
    environment: {},
    notes: [
      ...(Object.keys(services).length > 1
        ? [
            `The service "${agent}" is now "main". Update any sidecar that reaches it by that host name.`,
          ]
        : []),
      ...[...variables].map((name) => `${COMPOSE_FILE} uses ${name}, which nothing sets now.`),
    ],
  };
}

function agentServiceOf(services: Record<string, TomlTable>): string | undefined {
  const names = Object.keys(services);
  return (
    names.find((name) =>
      String(services[name]?.container_name).includes("CLIENT_CONTAINER_NAME"),
    ) ?? names.find((name) => name === "client")
  );
}

function convertService(service: TomlTable, isAgents: boolean, agent: string): TomlTable {
  const isHarnessOnly = (value: unknown): boolean => HARNESS_VARIABLE.test(JSON.stringify(value));
  const entries = Object.entries(service).flatMap(([key, value]): [string, unknown][] => {
    // A fixed name would make two runs of the task collide.
    if (key === "container_name" && (isAgents || isHarnessOnly(value))) return [];
    if (key === "image" && isHarnessOnly(value)) return [];
    if (key === "command" && isAgents && /^(sh -c )?sleep infinity$/.test([value].flat().join(" ")))
      return [];
    if (["depends_on", "links", "network_mode", "volumes_from"].includes(key))
      return [[key, withMain(value, agent)]];
    if (key !== "volumes" && key !== "environment") return [[key, value]];
    const kept = isTable(value)
      ? Object.fromEntries(Object.entries(value).filter((entry) => !isHarnessOnly(entry)))
      : [value].flat().filter((entry) => entry && !isHarnessOnly(entry));
    return Object.keys(kept).length ? [[key, kept]] : [];
  });
  return Object.fromEntries(entries);
}

function withMain(references: unknown, agent: string): unknown {
  return JSON.parse(
    JSON.stringify(references).replace(
      new RegExp(`"(service:)?${escapeRegExp(agent)}(?=[":])`, "g"),
      '"$1main',
    ),
  );
}

const literal = z.union([z.string().regex(/^[^$]*$/), z.number(), z.boolean()]).transform(String);
const assignments = z
  .array(z.string().regex(/^\w+=[^$]*$/))
  .transform((list) =>
    Object.fromEntries(
      list.map((entry) => [
        entry.slice(0, entry.indexOf("=")),
        entry.slice(entry.indexOf("=") + 1),
      ]),
    ),
  );
const plainServiceSchema = z.strictObject({
  build: z
    .union([
      z.literal("."),
      z.strictObject({
        context: z.literal(".").optional(),
        dockerfile: z.literal("Dockerfile").optional(),
      }),
    ])
    .optional(),
  image: literal.optional(),
  working_dir: literal.optional(),
  environment: z.union([assignments, z.record(z.string(), literal)]).optional(),
});

/** What task.toml can say of a lone service, if it can say all of it. */
function foldIntoConfig(service: TomlTable): TomlTable | undefined {
  const plain = plainServiceSchema.safeParse(service).data;
  if (!plain) return undefined;
  const keys = {
    docker_image: plain.build ? undefined : plain.image,
    workdir: plain.working_dir,
    env: plain.environment,
  };
  return Object.fromEntries(Object.entries(keys).filter(([, value]) => value !== undefined));
}
