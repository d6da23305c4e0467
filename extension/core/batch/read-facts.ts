import { fingerprintOf } from "../review/similarity";
import { buildsOf, stagesInUse } from "../task/lint/builds";
import { lintLoaded, lintTask } from "../task/lint/lint";
import { TaskSource } from "../task/lint/source";
import { loadTask, tagsOf, type Task } from "../task/task";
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
    baseImage: await baseImageOf(task).catch(() => undefined),
  };
  const lint = needsLint ? reportOnFiles(await lintLoaded(task)) : undefined;
  const fingerprint = await fingerprintOf(task).catch(() => undefined);
  return { facts: { labels, lint, fingerprint }, filesHash: task.filesHash };
}

/** What the agent's container starts from, through any earlier stages of its build. */
async function baseImageOf({ files, config, steps }: Task): Promise<string | undefined> {
  const builds = await buildsOf({ source: new TaskSource(files), config, steps });
  const build = builds.find(({ forAgent }) => forAgent);
  if (!build) return config.environment.docker_image;
  return stagesInUse(build, false).find(({ baseImage }) => baseImage)?.baseImage;
}
