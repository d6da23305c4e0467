import path from "node:path";
import dockerignore from "@balena/dockerignore";
import { servicesIn } from "../compose";
import { type DockerInstruction, type DockerStage, parseDockerfile } from "../dockerfile";
import type { Subject, TaskSource } from "./source";

/** An image that the task builds. */
export interface Build {
  /** True for the image in which the agent works. */
  forAgent: boolean;
  file: string;
  text: string;
  /** Set where `file` is a Compose file: the Dockerfile in it, on the same lines. */
  inline?: string;
  stages: DockerStage[];
  context: string;
  ignoreFile: string;
  /** Every file and folder of the context, relative to it. */
  paths: string[];
  ignores: (file: string) => boolean;
}

type Place = Pick<Build, "forAgent" | "file" | "context" | "inline">;

export async function buildsOf({ source, config, parts }: Subject): Promise<Build[]> {
  const verifierFolders = parts.flatMap((part) =>
    part.verifier.separate && !part.verifier.separate.docker_image
      ? part.testFolders.filter((folder) => source.has(`${folder}/Dockerfile`)).slice(-1)
      : [],
  );
  const places = await Promise.all([
    placesIn(source, "environment", true, !!config.environment.docker_image),
    ...[...new Set(verifierFolders)].map((folder) => placesIn(source, folder, false, false)),
  ]);
  return (await Promise.all(places.flat().map((place) => readBuild(source, place)))).flat();
}

async function placesIn(
  source: TaskSource,
  folder: string,
  forAgent: boolean,
  isPrebuilt: boolean,
): Promise<Place[]> {
  const compose = `${folder}/docker-compose.yaml`;
  const hasDockerfile = source.has(`${folder}/Dockerfile`);
  const services = servicesIn((await source.text(compose)) ?? "", { hasDockerfile, isPrebuilt });
  return Object.entries(services).flatMap(([name, { build, linesAboveInline }]) => {
    if (!build) return [];
    const context = path.posix.join(folder, build.context.replace("${CONTEXT_DIR}", "."), ".");
    const place = { forAgent: forAgent && name === "main", context };
    if (build.dockerfile_inline === undefined)
      return [{ ...place, file: path.posix.join(context, build.dockerfile) }];
    // Findings and fixes go by lines, which a quoted or folded text does not share with its file.
    if (linesAboveInline === undefined) return [];
    const inline = "\n".repeat(linesAboveInline) + build.dockerfile_inline;
    return [{ ...place, file: compose, inline }];
  });
}

async function readBuild(source: TaskSource, place: Place): Promise<Build[]> {
  const text = await source.text(place.file);
  if (text === undefined) return [];
  const own = `${place.file}.dockerignore`;
  const ignoreFile = source.has(own) ? own : path.posix.join(place.context, ".dockerignore");
  const ignored = dockerignore({ ignorecase: false }).add((await source.text(ignoreFile)) ?? "");
  const prefix = place.context === "." ? "" : `${place.context}/`;
  const paths = source.files
    .filter((entry) => entry.path.startsWith(prefix))
    .map((entry) => entry.path.slice(prefix.length));
  const ignores = (file: string): boolean => ignored.ignores(file);
  const stages = parseDockerfile(place.inline ?? text);
  return [{ ...place, text, stages, ignoreFile, paths, ignores }];
}

/** The stages that the image is made of, and with `copied` also those that it copies from. */
export function stagesInUse({ stages }: Build, copied: boolean): DockerStage[] {
  const used = new Set(stages.slice(-1));
  for (const { instructions } of used) {
    const flags = copied ? instructions.flatMap((instruction) => instruction.flags) : [];
    const names = [
      instructions[0]?.args[0],
      ...flags.map((flag) => /\bfrom=([^,]+)/.exec(flag)?.[1]),
    ];
    stages.forEach((stage, index) => {
      if (names.some((name) => name && [stage.name, String(index)].includes(name.toLowerCase())))
        used.add(stage);
    });
  }
  return stages.filter((stage) => used.has(stage));
}

export function withoutInstruction(text: string, { line, endLine }: DockerInstruction): string {
  return text
    .split("\n")
    .toSpliced(line - 1, endLine - line + 1)
    .join("\n");
}
