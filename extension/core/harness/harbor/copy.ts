import { cp, realpath } from "node:fs/promises";
import path from "node:path";
import { withoutCaches } from "../../task/hash";
import type { Task } from "../../task/task";

/** Copies a task, or one of its folders, without the files that its hash takes for caches. */
export async function copyContent(task: Task, to: string, folder = ""): Promise<void> {
  const root = await realpath(task.folder);
  const kept = new Set([root]);
  for (const entry of withoutCaches(task.files)) {
    // With its folders: bytecode that is content may lie in a cache's folder.
    for (let file = path.join(root, entry.path); !kept.has(file); file = path.dirname(file))
      kept.add(file);
  }
  await cp(path.join(root, folder), to, {
    recursive: true,
    verbatimSymlinks: true,
    filter: (file) => kept.has(file),
  });
}
