import { fingerprintOf } from "../review/similarity";
import { parseDockerfile } from "../task/dockerfile";
import { lintLoaded, lintTask } from "../task/lint/lint";
import { loadTask, readTaskText, tagsOf, type Task } from "../task/task";
import { reportOnFiles } from "../verify/checks/static";
import { templateOfTask } from "../verify/enrich";
import type { Facts } from "./facts";

/** `filesHash` is that of the files that were read. It is unset for a task that cannot be loaded. */
export async function readFacts(
  folder: string,
  needsLint: boolean,
): Promise<{ facts: Facts; filesHash?: string }> {
  const task = await loadTask(folder).catch(() => undefined);
  if (!task)
    return { facts: { labels: { tags: [] }, lint: reportOnFiles(await lintTask(folder)) } };
  const labels = {
    tags: tagsOf(task.config),
    template: await templateOfTask(task),
    baseImage: await baseImageOf(task),
  };
  const lint = needsLint ? reportOnFiles(await lintLoaded(task)) : undefined;
  const fingerprint = await fingerprintOf(task).catch(() => undefined);
  return { facts: { labels, lint, fingerprint }, filesHash: task.filesHash };
}

/** What the agent's container starts from: the last stage's image, through any earlier stages. */
async function baseImageOf(task: Task): Promise<string | undefined> {
  if (task.config.environment.docker_image) return task.config.environment.docker_image;
  const text = await readTaskText(task, "environment/Dockerfile").catch(() => "");
  const stages = parseDockerfile(text);
  let from: string | undefined;
  for (const stage of stages.toReversed()) {
    if (from !== undefined && stage.name !== from) continue;
    if (stage.baseImage) return stage.baseImage;
    from = stage.instructions[0]?.args[0]?.toLowerCase() ?? "";
  }
  return undefined;
}
