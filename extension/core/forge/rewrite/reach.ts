import { readFile } from "node:fs/promises";
import { networkModeOf } from "../../task/config";
import { parseDockerfile } from "../../task/dockerfile";
import type { Task } from "../../task/task";
import type { Failure } from "../../workspace/errors";

async function imagesOf(task: Task): Promise<string[]> {
  const dockerfiles = task.files.filter(
    ({ path, kind }) => kind === "file" && /(^|\/)Dockerfile$/.test(path),
  );
  const texts = await Promise.all(dockerfiles.map(({ absolute }) => readFile(absolute, "utf8")));
  return [
    task.config.environment.docker_image,
    ...texts.flatMap((text) => parseDockerfile(text).map(({ baseImage }) => baseImage)),
  ].filter((image) => image !== undefined);
}

/** How much of the network each phase may reach, from 0 for none. */
function reachOf({ config, parts }: Task): number[] {
  const usual = networkModeOf(config.environment);
  const most = (modes: (string | undefined)[]): number =>
    Math.max(...modes.map((mode) => ["no-network", "allowlist", "public"].indexOf(mode ?? usual)));
  return [
    most([usual]),
    most(parts.map(({ agent }) => agent.network)),
    most(parts.map(({ verifier }) => verifier.network)),
  ];
}

/** A model may not bring in an image or a network that the parent does without. A person may. */
export async function reachObjections(known: Task[], child: Task): Promise<Failure[]> {
  const images = [...new Set((await Promise.all(known.map(imagesOf))).flat())];
  const failures = (await imagesOf(child))
    .filter((image) => !images.includes(image))
    .map((image) => ({
      code: "new-image",
      message: `The child uses the image ${image}.`,
      remedy: `Keep to the parent's: ${images.join(", ")}.`,
    }));
  const isWider = reachOf(child).some((reach, phase) =>
    known.every((task) => reach > (reachOf(task)[phase] ?? 0)),
  );
  const message = "The child's task.toml allows more network than the parent's.";
  return isWider
    ? [...failures, { code: "new-network", message, remedy: "Keep its network_mode." }]
    : failures;
}
