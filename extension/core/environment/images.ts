import path from "node:path";
import { imagesIn, parseDockerfile } from "../task/dockerfile";
import { readTaskText, type Task } from "../task/task";

/** The images that a task names, in its settings, its Dockerfiles and its Compose files. */
export async function imageReferences(task: Task): Promise<string[]> {
  const references = [task.config.environment, ...task.parts.map((part) => part.verifier.separate)]
    .map((environment) => environment?.docker_image)
    .filter((reference) => reference !== undefined);
  for (const { path: file } of task.files.filter(({ kind }) => kind === "file")) {
    const name = path.posix.basename(file);
    if (!/Dockerfile|^docker-compose\.yaml$/.test(name)) continue;
    const text = await readTaskText(task, file).catch(() => "");
    references.push(
      ...(name.endsWith(".yaml")
        ? [...text.matchAll(/\bimage:\s*["']?([\w./:@-]+)/g)].flatMap((match) => match[1] ?? [])
        : imagesIn(parseDockerfile(text)).map(({ reference }) => reference)),
    );
  }
  return references;
}
