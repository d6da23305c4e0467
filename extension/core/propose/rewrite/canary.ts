import { TASK_FILE } from "../../task/config";
import { TaskSource } from "../../task/lint/source";
import { CANARY } from "../../task/lint/style";
import type { Task } from "../../task/task";
import { printable } from "../../util/text";
import { PARTS } from "./parts";

export const FROM_BENCHMARK =
  "The parent carries a benchmark's canary, and the child keeps it: that benchmark's authors ask that it is not trained on.";

/** The line by which a benchmark marks its tasks, without the signs of a comment. */
export async function canaryOf({ files }: Task): Promise<string | undefined> {
  const { instruction, oracle, tests } = PARTS;
  const marked = files
    .map(({ path }) => path)
    .filter(
      (path) =>
        instruction.test(path) || (path.endsWith(".sh") && (oracle.test(path) || tests.test(path))),
    );
  const texts = await new TaskSource(files, new Map()).texts([
    TASK_FILE,
    "environment/Dockerfile",
    ...marked,
  ]);
  const line = texts.flatMap(({ text }) => text.split("\n")).find((each) => CANARY.test(each));
  return line && printable(line.replace(/^\s*(#|<!--)|-->\s*$/g, "").trim());
}
