// Builds what a Stage did into a copy of the task.
import { rm } from "node:fs/promises";
import path from "node:path";
import { packFiles } from "../../sandbox/docker/archive";
import { TASK_FILE } from "../../task/config";
import { contextSources, parseDockerfile, pathsMatching } from "../../task/dockerfile";
import { hasFile, readTaskText, type Task } from "../../task/task";
import { writeAtomic } from "../../files/files";
import { removeTomlKey } from "../../files/toml-edit";
import type { StageEffect } from "./stage-effect";

export const DOCKERFILE = "environment/Dockerfile";
export const IGNORE_FILES = ["environment/.dockerignore", `${DOCKERFILE}.dockerignore`];

/** `copy` is the folder that holds the copy of `task`. */
export async function bakeStage(
  task: Task,
  effect: StageEffect,
  copy: string,
  archive = "envwright-stage.tar",
): Promise<void> {
  if (!effect.files.length && !effect.deleted.length) return;
  const write = (file: string, content: string | Buffer): Promise<void> =>
    writeAtomic(path.join(copy, file), content);
  const { docker_image: image } = task.config.environment;
  if (image) {
    // A prebuilt image beats any Dockerfile, so it becomes the base of the new one.
    const config = await readTaskText(task, TASK_FILE);
    await write(TASK_FILE, removeTomlKey(config, ["environment", "docker_image"], TASK_FILE));
    await rm(path.join(copy, "environment"), { recursive: true, force: true });
  } else {
    for (const file of IGNORE_FILES.filter((each) => hasFile(task, each))) {
      await write(file, `${(await readTaskText(task, file)).trimEnd()}\n!${archive}\n`);
    }
  }
  const base = image ? `FROM ${image}` : (await readTaskText(task, DOCKERFILE)).trimEnd();
  await write(DOCKERFILE, `${base}\n\n${instructionsFor(effect, base, archive).join("\n")}\n`);
  await write(`environment/${archive}`, await packFiles(effect.files, { keepsTimes: true }));
}

function instructionsFor(
  { deleted, user }: StageEffect,
  dockerfile: string,
  archive: string,
): string[] {
  // "COPY . ." would leave the archive itself for the agent to find.
  const copiesArchive = parseDockerfile(dockerfile)
    .flatMap(({ instructions }) => instructions.flatMap(contextSources))
    .some((source) => pathsMatching([archive], source).length);
  const removals = [
    ...(copiesArchive ? [["find", "/", "-xdev", "-name", archive, "-delete"]] : []),
    ...(deleted.length ? [["rm", "-rf", "--", ...deleted]] : []),
  ].map((command) => `RUN ${JSON.stringify(command)}`);
  const needsRoot = removals.length > 0 && !/^(root|0)$/.test(user);
  return [
    "# What the Stage of a harness changed, added by envwright export.",
    ...(needsRoot ? ["USER 0", ...removals, `USER ${user}`] : removals),
    `ADD ${archive} /`,
  ];
}
