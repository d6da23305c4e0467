// Where a fixer adds to a task's image, and how it does so without changing what is there.
import path from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { exists, writeAtomic } from "../files/files";
import { removeTomlKey } from "../files/toml-edit";
import { TASK_FILE } from "../task/config";
import { parseDockerfile } from "../task/dockerfile";
import { type Build, buildsOf, stagesInUse } from "../task/lint/builds";
import type { LintInput } from "../task/lint/source";
import { rewriteFile } from "../task/write";
import type { FixerResult } from "./fixer";

/** Work that a fixer will not do. The message is a sentence for the user. */
export class Declined extends Error {}

/** New texts, by their path in the task. */
export type Texts = Record<string, string>;

export async function orDeclined(work: () => Promise<FixerResult>): Promise<FixerResult> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Declined) return { kind: "declined", reason: error.message };
    throw error;
  }
}

/** A file that is there keeps its mode, encoding and line ends. */
export async function writeTexts(folder: string, texts: Texts): Promise<void> {
  for (const [name, text] of Object.entries(texts)) {
    const file = path.join(folder, name);
    await ((await exists(file)) ? rewriteFile(file, text) : writeAtomic(file, text));
  }
}

export interface Recipe {
  build: Pick<Build, "file" | "text" | "context" | "stages">;
  /** What else must be written for this Dockerfile to be the one that is built. */
  files: Texts;
}

const DOCKERFILE = "environment/Dockerfile";
const COMPOSE_FILE = "environment/docker-compose.yaml";
const targetSchema = z.object({
  services: z.object({ main: z.object({ build: z.object({ target: z.string() }) }) }),
});

/** The Dockerfile of the agent's image. A task that only names an image gets one that starts from it. */
export async function agentRecipe(input: LintInput): Promise<Recipe> {
  const { source, config } = input;
  const build = (await buildsOf(input)).find(({ forAgent }) => forAgent);
  if (build) return { build: await extendable(input, build, COMPOSE_FILE), files: {} };

  const image = config.environment.docker_image;
  if (!image || !/^[\w./:@-]+$/.test(image))
    throw new Declined("The task has no Dockerfile for its main container.");
  const unused = await source.text(DOCKERFILE);
  if (unused === undefined && !source.has(COMPOSE_FILE) && source.below("environment").length) {
    throw new Declined(
      "The task has files in environment/ and no Dockerfile. With one, they would no longer be copied to the agent.",
    );
  }
  const text = `FROM ${image}\n`;
  const toml = (await source.text(TASK_FILE)) ?? "";
  return {
    build: { file: DOCKERFILE, text, context: "environment", stages: parseDockerfile(text) },
    files: {
      [TASK_FILE]: removeTomlKey(toml, ["environment", "docker_image"], TASK_FILE),
      // Building it anew might give another image than the one that the task was tried on.
      ...(unused !== undefined && { [`${DOCKERFILE}.prebuilt`]: unused }),
    },
  };
}

/** The Dockerfile of the image in which a step's tests run. */
export async function verifierRecipe(
  input: LintInput,
  taskStep: LintInput["steps"][number],
): Promise<Recipe> {
  if (!taskStep.verifier.separate) return agentRecipe(input);
  const { source, config } = input;
  const own = config.steps?.find(({ name }) => name === taskStep.name)?.verifier;
  if ([own, config.verifier].some((verifier) => verifier?.environment?.docker_image))
    throw new Declined("The verifier's image is prebuilt, and holds the tests that are run.");
  const folder = taskStep.testFolders.findLast((one) =>
    ["Dockerfile", "docker-compose.yaml"].some((name) => source.has(`${one}/${name}`)),
  );
  if (!folder) return agentRecipe(input);
  const build = (await buildsOf(input)).find(({ file }) => file === `${folder}/Dockerfile`);
  if (!build) throw new Declined(`The verifier's image has no Dockerfile in ${folder}/.`);
  return { build: await extendable(input, build, `${folder}/docker-compose.yaml`), files: {} };
}

async function extendable({ source }: LintInput, build: Build, compose: string): Promise<Build> {
  const name = path.posix.basename(build.file);
  if (build.inline !== undefined) throw new Declined(`The Dockerfile is written inside ${name}.`);
  const last = build.stages.at(-1);
  if (!last) throw new Declined(`${name} has no FROM.`);
  if (/^#\s*escape\s*=\s*`/im.test(build.text))
    throw new Declined(`${name} continues its lines with a backtick.`);
  const written: unknown = parse((await source.text(compose)) ?? "", {
    merge: true,
    logLevel: "silent",
  });
  const target = targetSchema.safeParse(written).data?.services.main.build.target;
  if (target !== undefined && target.toLowerCase() !== last.name)
    throw new Declined(`Compose builds the stage ${target}, which is not the last of ${name}.`);
  return build;
}

/** The instructions that make the image, through the stages that it starts from. */
export function instructionsOf(build: Recipe["build"]): Build["stages"][number]["instructions"] {
  return stagesInUse(build, false).flatMap(({ instructions }) => instructions);
}

/**
 * The Dockerfile with `lines` at its end, run as root. At the end, so that the task's own layers stay cached.
 * `imageUser` is that of the built image, which may come from its base.
 */
export function appendAsRoot(build: Recipe["build"], lines: string[], imageUser = ""): string {
  const written = instructionsOf(build).findLast(({ keyword }) => keyword === "USER");
  const user = written?.text.replace(/^\S+\s+/, "").trim() ?? imageUser;
  const added = /^(root|0|)(:root|:0)?$/.test(user)
    ? lines
    : ["USER root", ...lines, `USER ${user}`];
  return `${build.text.trimEnd()}\n\n${added.join("\n")}\n`;
}

/** One word for the `sh` of a RUN, which lacks bash's `$'…'`. */
export function shWord(text: string): string {
  if (/\p{Cc}/u.test(text))
    throw new Declined(`${JSON.stringify(text)} cannot be written in a Dockerfile.`);
  return /^[\w./:=@+,-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function runInstruction(commands: string[]): string {
  return `RUN ${commands.join(" \\\n && ")}`;
}
