// The part of the proof for a sealed task. Lint reads only the scripts, and the tests' own code may download too.
import { setTomlValue } from "../../files/toml-edit";
import { parseTaskConfig, TASK_FILE } from "../../task/config";
import { hasOracle, loadTask, readTaskText } from "../../task/task";
import { SOLVED } from "../../verify/experiment/enter";
import { writeTexts } from "../image-recipe";
import { checkOf, type Comparison, type Part } from "../proof/part";
import { fallenBehind } from "../proof/passable";
import { Player, scoreOf } from "../proof/player";

export const DOWNLOAD_RULE = "download-while-grading";

/** task.toml with no network for any verifier. The agent keeps its own. */
export function gradingOffline(toml: string): string {
  const steps = parseTaskConfig(toml).steps ?? [];
  const online = steps.flatMap(({ verifier }, at) =>
    verifier.network_mode ? [["steps", at]] : [],
  );
  return [[], ...online].reduce(
    (text, table) =>
      setTomlValue(text, [...table, "verifier", "network_mode"], "no-network", TASK_FILE),
    toml,
  );
}

export async function proveOffline({ bench, after, claims, operation }: Comparison): Promise<Part> {
  if (!claims.rules.includes(DOWNLOAD_RULE)) return {};
  const { task, verification } = after;
  const copy = await bench.copy(task.folder, task.name);
  try {
    await writeTexts(copy, { [TASK_FILE]: gradingOffline(await readTaskText(task, TASK_FILE)) });
    const player = new Player(bench.runtime, await loadTask(copy), verification.image, operation);
    const isSolved = hasOracle(task);
    const run = await player.play(isSolved ? { scene: SOLVED } : {}, isSolved);
    // With no oracle, doing nothing has to get as far as it does with a network.
    const holds = isSolved
      ? run.passes
      : run.reward !== null && !fallenBehind(checkOf(after, "nop")?.tests ?? [], run.tests).length;
    const title = `${isSolved ? "The oracle" : "Doing nothing"}, graded with no network`;
    const message = "The tests do not give the right result when they have no network.";
    return {
      runs: [
        { title, before: "not run", after: scoreOf(run.reward), status: holds ? "pass" : "fail" },
      ],
      blockers: holds ? [] : [{ code: "needs-network", message, evidence: run.output }],
    };
  } finally {
    await bench.discardCopy(copy);
  }
}
