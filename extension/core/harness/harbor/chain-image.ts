// The steps of a Harbor task share one container, so a Chain needs one image for all its tasks.
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Runtime } from "../../environment/runtime";
import { writeAtomic } from "../../files/files";
import { hashEntry, hashTree, subtree } from "../../files/tree";
import {
  contextSources,
  type DockerInstruction,
  parseDockerfile,
  pathsMatching,
} from "../../task/dockerfile";
import { hasFile, loadTask, readTaskText, type Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import { DOCKERFILE, IGNORE_FILES } from "./bake";
import { copyContent } from "./copy";
import { notCarried } from "./refusal";

/** These hold for the whole container, and not for one task's files. */
const SETTINGS = ["FROM", "ARG", "ENV", "USER", "ENTRYPOINT", "CMD", "SHELL", "VOLUME"];

export interface JoinedImage {
  /** The Dockerfile's FROM line, and what each task adds to it. */
  from: string;
  parts: { text: string }[];
}

/** Undefined where the tasks have the same image already. Refuses those that cannot share one. */
export async function joinImages(tasks: Task[]): Promise<JoinedImage | undefined> {
  const contexts = tasks.map(({ files }) => subtree(files, "environment"));
  const hashes = await Promise.all(contexts.map((entries) => hashTree(entries)));
  if (new Set(hashes).size === 1) return undefined;

  const digests = new Map<string, string>();
  for (const entry of contexts.flat().filter((each) => each.path !== "Dockerfile")) {
    const digest = await hashEntry(entry);
    if ((digests.get(entry.path) ?? digest) !== digest)
      throw notCarried(`The Chain's tasks each have their own environment/${entry.path}.`);
    digests.set(entry.path, digest);
  }

  const read = await Promise.all(tasks.map((task) => readPart(task, [...digests.keys()])));
  for (const keyword of SETTINGS) {
    const [first, ...others] = read.map(({ instructions }) =>
      instructions.filter((each) => each.keyword === keyword).map(({ args }) => args),
    );
    if (others.some((other) => !isDeepStrictEqual(first, other)))
      throw notCarried(`The Dockerfiles of the Chain's tasks differ in ${keyword}.`);
  }
  return { from: read[0]?.from ?? "", parts: read };
}

interface Part {
  from: string;
  text: string;
  instructions: DockerInstruction[];
}

async function readPart(task: Task, allFiles: string[]): Promise<Part> {
  const refuse = (why: string): Error =>
    notCarried(`The Chain's tasks have different images, and ${task.name} ${why}.`);
  if (task.config.environment.docker_image || !hasFile(task, DOCKERFILE))
    throw refuse("uses a prebuilt one");
  if (IGNORE_FILES.some((file) => hasFile(task, file))) throw refuse("has a .dockerignore");
  const dockerfile = await readTaskText(task, DOCKERFILE);
  const [stage, another] = parseDockerfile(dockerfile);
  const instructions = stage?.instructions ?? [];
  const [from] = instructions;
  if (another || !from || from.text.includes("$"))
    throw refuse("is not built in one stage from a named image");
  const taken = instructions
    .flatMap(contextSources)
    .flatMap((source) => pathsMatching(allFiles, source))
    .find((file) => !hasFile(task, `environment/${file}`));
  if (taken) throw refuse(`would copy in another task's ${taken}`);
  const text = dockerfile.split("\n").slice(from.endLine).join("\n").trim();
  return { from: from.text, text, instructions };
}

/** `copy` must have its task.toml and steps already. */
export async function writeImage(
  runtime: Runtime,
  tasks: Task[],
  copy: string,
  operation: Operation,
): Promise<void> {
  const joined = await joinImages(tasks);
  for (const task of joined ? tasks : tasks.slice(0, 1)) {
    if (hasFile(task, "environment"))
      await copyContent(task, path.join(copy, "environment"), "environment");
  }
  if (!joined) return;
  // Each task's lines must begin with the user and the folder of the base image.
  await writeAtomic(path.join(copy, DOCKERFILE), `${joined.from}\n`);
  const base = await loadTask(copy);
  const environment = { ...base.config.environment, workdir: undefined };
  const bare = { ...base, config: { ...base.config, environment } };
  const { user, workdir } = (await runtime.prepare(bare, operation)).blueprint;
  const parts = joined.parts.map(({ text }, index) =>
    [
      `# Task ${index + 1} of the Chain.`,
      ...(index ? [`USER ${user}`, `WORKDIR ${workdir}`] : []),
      text,
    ].join("\n"),
  );
  await writeAtomic(path.join(copy, DOCKERFILE), `${[joined.from, ...parts].join("\n\n")}\n`);
}
