import path from "node:path";
import { builderOf, servicesIn } from "../task/compose";
import { imagesIn, parseDockerfile } from "../task/dockerfile";
import { hasFile, readTaskText, type Task } from "../task/task";

/** The images that a task rests on, by its settings, its Dockerfiles and its Compose files. */
export async function imageReferences(task: Task): Promise<string[]> {
  const references = [
    task.config.environment,
    ...task.steps.map((taskStep) => taskStep.verifier.separate),
  ]
    .map((environment) => environment?.docker_image)
    .filter((reference) => reference !== undefined);
  for (const { path: file } of task.files.filter(({ kind }) => kind === "file")) {
    const name = path.posix.basename(file);
    if (!/Dockerfile|^docker-compose\.yaml$/.test(name)) continue;
    const text = await readTaskText(task, file).catch(() => "");
    references.push(
      ...(name.endsWith(".yaml")
        ? composeImages(task, path.posix.dirname(file), text)
        : basesOf(text)),
    );
  }
  return references;
}

function basesOf(dockerfile: string): string[] {
  return imagesIn(parseDockerfile(dockerfile)).map(({ reference }) => reference);
}

function composeImages(task: Task, folder: string, text: string): string[] {
  const configs =
    folder === "environment"
      ? [task.config.environment]
      : [task.config, ...(task.config.steps ?? [])].map(({ verifier }) => verifier.environment);
  const services = servicesIn(text, {
    hasDockerfile: hasFile(task, `${folder}/Dockerfile`),
    isPrebuilt: configs.some((config) => config?.docker_image),
  });
  return Object.values(services).flatMap(({ image, build }) => {
    if (build) return basesOf(build.dockerfile_inline ?? "");
    return image && !image.includes("$") && !builderOf(image, services) ? [image] : [];
  });
}
