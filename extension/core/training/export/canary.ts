import { readLintInput } from "../../task/lint/lint";
import { checkCanaries } from "../../task/lint/style";
import type { ListedTask } from "../../task/listing";

/** Takes a task and its ancestors. A rewrite may have dropped the canary, and is still made from the benchmark. */
export async function canaryWarnings(line: ListedTask[]): Promise<string[]> {
  for (const [depth, { folder, name }] of line.entries()) {
    const [found] = await readLintInput(folder).then(checkCanaries, () => []);
    if (!found) continue;
    return [
      `${depth ? `Its ancestor ${name}` : "It"} carries a benchmark's canary, in ${found.file ?? ""}. The benchmark's authors ask that it is not trained on.`,
    ];
  }
  return [];
}
