// A folder of tasks, or of parquet files, as a hub's own client leaves them.
import { readdirSync } from "node:fs";
import path from "node:path";
import { pauseNowAndThen } from "../../util/operation";
import { compareText } from "../../util/text";
import { requireWithin } from "../limits";
import { type Source, type SourceContext, TASK_MARKS } from "../source";
import { openParquetFiles } from "./parquet";

/** `skipped` is a folder below it that is not searched: the one that the tasks go to. */
export async function openFolder(
  root: string,
  context: SourceContext,
  skipped?: string,
): Promise<Source> {
  const [tasks, parquet] = [[] as string[], [] as string[]];
  async function search(folder: string): Promise<void> {
    await pauseNowAndThen();
    context.operation.signal.throwIfAborted();
    const entries = readdirSync(path.join(root, folder), { withFileTypes: true });
    if (entries.some(({ name }) => TASK_MARKS.includes(name))) {
      requireWithin("tasks", tasks.push(folder));
      return;
    }
    for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
      const absolute = path.join(root, folder, entry.name);
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      if (!entry.isDirectory()) {
        if (entry.name.endsWith(".parquet")) parquet.push(absolute);
      } else if (absolute !== skipped) await search(path.posix.join(folder, entry.name));
    }
  }
  await search(context.subfolder);
  if (!tasks.length && parquet.length)
    return openParquetFiles(parquet, { ...context, subfolder: "" });
  return {
    tasks,
    *unpack(wanted) {
      for (const task of wanted) yield { task, folder: path.join(root, task) };
    },
  };
}
