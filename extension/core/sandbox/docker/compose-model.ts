import path from "node:path";
import YAML from "yaml";
import * as z from "zod";
import { buildsMain, unescapeDollars } from "../../task/compose";
import { describeIssues, EnvwrightError, messageOf } from "../../errors/errors";
import { isInside, readText } from "../../files/files";
import { consentNeeded, hostVariable } from "../consent";
import type { SandboxSpec } from "../sandbox";
import { runCompose } from "./compose-cli";
import { IDLE_COMMAND } from "./owner";

export const COMPOSE_FILE = "docker-compose.yaml";
/** Stands for the image that the task's own Dockerfile or `docker_image` gives. */
export const MAIN_IMAGE = "envwright/main";

const table = z.record(z.string(), z.unknown());
/** For values that go to the engine, and not back to Compose. */
const literal = z.string().transform(unescapeDollars);
const resources = z.record(z.string(), table.nullable()).default({});

const serviceSchema = z.looseObject({
  image: z.string().optional(),
  build: z
    .looseObject({
      context: z.string(),
      dockerfile: z.string().optional(),
      dockerfile_inline: literal.optional(),
      target: z.string().optional(),
      args: z.record(z.string(), literal).optional(),
    })
    .optional(),
  container_name: z.string().optional(),
  deploy: z
    .looseObject({
      resources: z
        .looseObject({ limits: table.optional(), reservations: table.optional() })
        .optional(),
    })
    .optional(),
  environment: z.record(z.string(), z.string().nullable()).optional(),
  hostname: z.string().optional(),
  labels: z.record(z.string(), z.string()).optional(),
  network_mode: z.string().optional(),
  networks: z
    .record(z.string(), z.looseObject({ aliases: z.array(z.string()).optional() }).nullable())
    .optional(),
  volumes: z
    .array(
      z.looseObject({
        type: z.string(),
        source: z.string().optional(),
        target: z.string(),
        read_only: z.boolean().optional(),
      }),
    )
    .optional(),
  platform: z.string().optional(),
  working_dir: z.string().optional(),
  user: z.string().optional(),
});

const modelSchema = z.object({
  services: z.record(z.string(), serviceSchema),
  networks: resources,
  volumes: resources,
  secrets: resources,
  configs: resources,
});

export type ComposeService = z.infer<typeof serviceSchema>;
export type ComposeModel = z.infer<typeof modelSchema>;

export function wantsGpu({ gpus, runtime, deploy }: ComposeService): boolean {
  const devices = JSON.stringify(deploy?.resources?.reservations?.devices ?? []);
  return !!gpus || runtime === "nvidia" || /"(gpu|nvidia)/.test(devices);
}

/** The task's Compose file over Harbor's base, as Compose itself understands it. */
export async function readComposeModel(spec: SandboxSpec): Promise<ComposeModel> {
  const { absolute: folder, relative } = spec.context;
  const file = `${relative}/${COMPOSE_FILE}`;
  const invalid = (cause: string): EnvwrightError =>
    new EnvwrightError("build-failed", `The Compose file is not valid: ${cause}`, "Correct it.", {
      file,
    });
  let written: unknown;
  try {
    written = YAML.parse(await readText(path.join(folder, COMPOSE_FILE)), { merge: true });
  } catch (error) {
    throw invalid(messageOf(error).split("\n")[0] ?? "");
  }
  const parsed = z
    .looseObject({ services: z.record(z.string(), table.nullable()).default({}) })
    .safeParse(written ?? {});
  if (!parsed.success) throw invalid(describeIssues(parsed.error));
  const { services } = parsed.data;
  if (!spec.consent.hostAccess) refuseOutsideFiles(parsed.data, folder, file);

  const isBuilt = buildsMain({
    hasDockerfile: spec.context.entries.some((entry) => entry.path === "Dockerfile"),
    isPrebuilt: !!spec.config.docker_image,
  });
  const base = { image: MAIN_IMAGE, command: IDLE_COMMAND, ...(isBuilt && { build: "." }) };
  const main = { ...base, ...services.main };
  const model = { ...parsed.data, services: { ...services, main } };
  const variables = await interpolationVariables(JSON.stringify(model), spec, file);
  const args = [
    "-p",
    "envwright",
    "--project-directory",
    folder,
    "-f",
    "-",
    "config",
    "--format",
    "json",
  ];
  const result = await runCompose(args, { model, variables });
  if (!result.ok) throw invalid(result.error);
  const resolved = modelSchema.parse(JSON.parse(result.output));
  for (const service of Object.values(resolved.services)) {
    // Envwright copies the logs out, so Harbor's mounts of them are not needed.
    service.volumes = service.volumes?.filter(({ source }) => source !== LOG_MOUNT);
  }
  return resolved;
}

const LOG_MOUNT = "/envwright-logs";

async function interpolationVariables(
  text: string,
  { context, config, env, consent }: SandboxSpec,
  file: string,
): Promise<Record<string, string>> {
  const logFolders = { VERIFIER_LOGS: "verifier", AGENT_LOGS: "agent", ARTIFACTS: "artifacts" };
  const variables: Record<string, string> = {
    ...env,
    CONTEXT_DIR: context.absolute,
    MAIN_IMAGE_NAME: MAIN_IMAGE,
    PREBUILT_IMAGE_NAME: MAIN_IMAGE,
    TEST_DIR: "/tests",
    CPUS: String(config.cpus ?? 0),
    MEMORY: `${config.memory_mb ?? 0}M`,
  };
  for (const [name, folder] of Object.entries(logFolders)) {
    variables[`HOST_${name}_PATH`] = LOG_MOUNT;
    variables[`ENV_${name}_PATH`] = `/logs/${folder}`;
  }
  const dotEnv = context.entries.find((entry) => entry.path === ".env");
  const ownNames = dotEnv ? ((await readText(dotEnv.absolute)).match(/\w+(?==)/g) ?? []) : [];
  for (const [, name = "", operator] of text
    .replaceAll("$$", "")
    .matchAll(/\$\{?([a-zA-Z_]\w*)(:?[-+])?/g)) {
    if (name in variables || ownNames.some((own) => own === name)) continue;
    const isSetHere = consent.variables.includes(name) && name in process.env;
    const hasDefault = operator !== undefined && text.includes(`\${${name}${operator}`);
    if (isSetHere || !hasDefault) variables[name] = hostVariable(name, undefined, consent, file);
  }
  return variables;
}

/** Compose reads these files while it parses, so they are judged before it runs. */
function refuseOutsideFiles(
  model: { include?: unknown; services: Record<string, Record<string, unknown> | null> },
  folder: string,
  file: string,
): void {
  const isOwn = (entry: unknown): boolean => {
    const name = z
      .union([z.string(), z.object({ path: z.string() }).transform((one) => one.path)])
      .safeParse(entry).data;
    return name !== undefined && !/[$~]/.test(name) && isInside(folder, path.resolve(folder, name));
  };
  const readsOutside = Object.values(model.services).some(
    (service) =>
      z.object({ file: z.string() }).safeParse(service?.extends).success ||
      ![service?.env_file ?? [], service?.label_file ?? []].flat().every(isOwn),
  );
  if (model.include || readsOutside) {
    const message = "The Compose file reads other files, which may lie anywhere on the host.";
    throw consentNeeded(message, file);
  }
}
