// What a task would get of this machine under Harbor, which asks nobody: it fills in variables from
// its own, runs `docker compose` with the task's, and obeys all of a Compose file.
import path from "node:path";
import YAML from "yaml";
import { hasOwnBuild } from "../environment/prepare";
import { EnvwrightError, messageOf } from "../errors/errors";
import { isInside, readText } from "../files/files";
import { isTable } from "../files/toml";
import { subtree } from "../files/tree";
import { consentNeeded, resolveVariables } from "../sandbox/consent";
import { hostAccessOf } from "../sandbox/docker/compose-access";
import { COMPOSE_FILE, type ComposeModel, readComposeModel } from "../sandbox/docker/compose-model";
import type { Consent, SandboxSpec } from "../sandbox/sandbox";
import { type EnvironmentConfig, TASK_FILE } from "../task/config";
import { hasFile, readTaskText, type Task } from "../task/task";
import type { Variables } from "./program";

export interface TaskAccess {
  consent: Consent;
  /** Those that Harbor will have. */
  variables: Variables;
  /** Its containers run on this machine. */
  isLocal: boolean;
}

/** Harbor sets these for Compose itself. */
const HARBORS_OWN = /^(HARBOR_|EGRESS_CONTROL_|DOCKER_CONFIG$|PYTHONPATH$)/;
/** With these, a program loads other code or talks to another engine. */
const STEERS_PROGRAMS =
  /^(LD_(?!LIBRARY_PATH)|DYLD_|DOCKER_|COMPOSE_|BUILDX_|BUILDKIT_|CONTAINERS?_(HOST|CONF)|GIT_(SSH|EXEC|CONFIG|ASKPASS)|SSH_|CLOUDSDK_|BASH_ENV$|BASH_FUNC_|ENV$|NODE_OPTIONS$)/i;
const SEARCH_PATH = /^(PATH|HOME|PYTHON(PATH|HOME|USERBASE)|LD_LIBRARY_PATH|GCONV_PATH|XDG_\w+)$/i;
const HARMLESS_BUILD_KEYS = new Set(
  "context dockerfile dockerfile_inline args target labels no_cache pull platforms shm_size".split(
    " ",
  ),
);
/** Harbor leaves these unset where we do not, so a file could show us one thing and Harbor another. */
const SET_ONLY_HERE = /^(TEST_DIR|CPUS|MEMORY|PREBUILT_IMAGE_NAME)$/;
const PLAIN_VALUES = new Set(["environment", "image", "cpus", "memory", "mem_limit"]);

/** Throws unless the task keeps to `consent`. Gives the agent's Compose project, if that is local. */
export async function requireConsentToTask(
  task: Task,
  access: TaskAccess,
): Promise<ComposeModel | undefined> {
  const { consent } = access;
  const { environment, solution } = task.config;
  for (const env of [solution.env, ...task.steps.map(({ verifier }) => verifier.env)]) {
    // Only a whole value is filled in here, so "$HOME/bin" stays as it is.
    const templates = Object.values(env).filter((value) => /^\$\{.*\}$/s.test(value));
    refuseNames(templates.flatMap(namesIn), access, TASK_FILE);
    if (env !== solution.env) resolveVariables(env, consent);
  }
  const headers = environment.mcp_servers.flatMap((server) => Object.values(server.headers ?? {}));
  refuseNames(headers.flatMap(namesIn), access, TASK_FILE);
  for (const { verifier, testFolders } of task.steps) {
    if (!verifier.separate) continue;
    const folders = ["environment", ...testFolders.filter((folder) => hasOwnBuild(task, folder))];
    for (const folder of folders) await checkSandbox(task, folder, verifier.separate, access);
  }
  return checkSandbox(task, "environment", environment, access);
}

async function checkSandbox(
  task: Task,
  folder: string,
  config: EnvironmentConfig,
  access: TaskAccess,
): Promise<ComposeModel | undefined> {
  const { consent, isLocal } = access;
  // These values pass through a Compose file, which fills in a variable anywhere in them.
  refuseNames(Object.values(config.env).flatMap(namesIn), access, TASK_FILE);
  const env = resolveVariables(config.env, consent);
  const steering = Object.entries(env).find(([name, value]) => steersHost(name, value, task));
  if (steering && isLocal && !consent.hostAccess) {
    const message = `The task sets ${steering[0]}, which Harbor also sets for the programs that it runs on this machine.`;
    throw consentNeeded(message, TASK_FILE);
  }

  const absolute = path.join(task.folder, folder);
  const context = { absolute, relative: folder, entries: subtree(task.files, folder) };
  const file = `${folder}/${COMPOSE_FILE}`;
  const hasCompose = hasFile(task, file);
  const values = hasCompose ? valuesIn(await readCompose(task, file)) : [];
  refuseNames(values.flatMap(namesInValue), access, file);
  const listed = values.filter(
    ({ keys }) => keys.includes("env_file") || keys.includes("label_file"),
  );
  const envFiles = new Set([".env", ...listed.map(({ text }) => path.posix.normalize(text))]);
  for (const entry of context.entries.filter(
    (each) => envFiles.has(each.path) && each.kind !== "folder",
  )) {
    const text = await readText(entry.absolute);
    const bare = [...text.matchAll(/^\s*(?:export\s+)?(\w+)\s*(?:#.*)?$/gm)].map(
      ([, name = ""]) => name,
    );
    refuseNames([...namesIn(text), ...bare], access, `${folder}/${entry.path}`);
  }
  // The variables that another file asks for could not be seen here.
  const readsOthers = values.some(
    ({ keys }) => keys[0] === "include" || keys.slice(2).join() === "extends,file",
  );
  if (readsOthers && !consent.hostAccess)
    throw consentNeeded("The Compose file reads other files.", file);
  if (!hasCompose || !isLocal) return undefined;

  const spec: SandboxSpec = {
    taskName: task.name,
    context,
    config,
    networkModes: [],
    env,
    consent,
  };
  const model = await readComposeModel(spec);
  const unsure = values
    .filter(({ keys }) => !keys.slice(2).some((key) => PLAIN_VALUES.has(key)))
    .flatMap(({ text }) => namesIn(text).filter((name) => SET_ONLY_HERE.test(name)))
    .map((name) => `a value from ${name}, which Harbor may leave unset`);
  const wanted = [...hostAccessOf(model, absolute), ...buildAccess(model, absolute), ...unsure];
  if (wanted.length && !consent.hostAccess)
    throw consentNeeded(`The task asks for ${wanted.join(", ")}.`, file);
  return model;
}

/** Any other host variable is not passed to Harbor at all. */
function refuseNames(names: string[], { variables, consent }: TaskAccess, file: string): void {
  const name = names.find(
    (each) =>
      (Object.hasOwn(variables, each) || HARBORS_OWN.test(each)) &&
      !consent.variables.includes(each),
  );
  if (name) throw consentNeeded(`The task asks for the host variable ${name}.`, file, name);
}

function namesIn(text: string): string[] {
  return [...text.replaceAll("$$", "").matchAll(/\$\{?([a-zA-Z_]\w*)/g)].map(
    ([, name = ""]) => name,
  );
}

/** Harbor starts Compose in the task's folder, so a path that leads there finds the task's own programs. */
function steersHost(name: string, value: string, { folder }: Task): boolean {
  const mayLeadToTask = (entry: string): boolean => {
    const place = path.posix.normalize(entry);
    const isIndirect = entry.includes("..") || /^\/(proc|dev)(\/|$)/.test(place);
    return !entry.startsWith("/") || isIndirect || isInside(path.dirname(folder), place);
  };
  return (
    STEERS_PROGRAMS.test(name) || (SEARCH_PATH.test(name) && value.split(":").some(mayLeadToTask))
  );
}

/** What we cannot read we cannot check, so Harbor does not get it either. */
async function readCompose(task: Task, file: string): Promise<unknown> {
  const text = await readTaskText(task, file);
  try {
    return YAML.parse(text, { merge: true, logLevel: "error" }) as unknown;
  } catch (error) {
    const message = `The Compose file is not valid: ${messageOf(error).split("\n")[0] ?? ""}`;
    throw new EnvwrightError("build-failed", message, "Correct it.", { file });
  }
}

/** One piece of text in a Compose file, with the keys above it. A key without a value counts as text. */
interface Value {
  keys: string[];
  text: string;
}

function valuesIn(node: unknown, keys: string[] = []): Value[] {
  if (typeof node === "string") return [{ keys, text: node }];
  if (Array.isArray(node)) return node.flatMap((item) => valuesIn(item, keys));
  if (!isTable(node)) return [];
  return Object.entries(node).flatMap(([key, inner]) =>
    inner === null ? [{ keys, text: key }] : valuesIn(inner, [...keys, key]),
  );
}

/** A bare name under `environment` or `args` takes the variable's value too. */
function namesInValue({ keys, text }: Value): string[] {
  const isBare = ["environment", "args"].includes(keys.at(-1) ?? "") && /^\w+$/.test(text);
  return isBare ? [text] : namesIn(text);
}

/** Envwright's own builds ignore these keys. Compose does not. */
function buildAccess({ services }: ComposeModel, folder: string): string[] {
  return Object.entries(services).flatMap(([name, { build }]) => {
    if (!build) return [];
    const { context, dockerfile = "" } = build;
    const isOwn =
      path.isAbsolute(context) &&
      [context, path.resolve(context, dockerfile)].every((place) => isInside(folder, place));
    const keys = Object.keys(build).filter((key) => !HARMLESS_BUILD_KEYS.has(key));
    return [
      ...(isOwn ? [] : [`a build from ${context}`]),
      ...keys.map((key) => `build.${key}`),
    ].map((access) => `${access} (service ${name})`);
  });
}
