// What the guard against cheats costs, or with a folder, whether it is right on the tasks in it.
import path from "node:path";
import { Runtime } from "../../extension/core/environment/runtime";
import { SOLVE_SCRIPT } from "../../extension/core/task/oracle";
import { loadTask, type Task } from "../../extension/core/task/task";
import { PYTHON } from "../../extension/core/task/templates/python";
import { Workspace } from "../../extension/core/workspace/workspace";
import { type Measurement, median } from "./measure";
import { playBothWays } from "./play";
import { measureField } from "./rewards-field";
import { inTempFolder, requireWins, writeTask, writeTrivialTask } from "./scene";

const REPEATS = 15;

async function costOn(
  runtime: Runtime,
  task: Task,
  name: string,
  target?: number,
): Promise<Measurement[]> {
  const play = (): ReturnType<typeof playBothWays> =>
    playBothWays(runtime, task, [{ command: SOLVE_SCRIPT }]);
  await play();
  const runs = [];
  for (let repeat = 0; repeat < REPEATS; repeat++) runs.push(await play());
  requireWins(
    runs.map(({ guarded }) => guarded.grade),
    REPEATS,
  );
  const plain = runs.map((run) => run.plain.seconds);
  const ratios = runs.map(({ guarded }) => guarded.seconds / median(plain));
  return [
    { name: `${name}: graded plainly`, samples: plain, unit: "s" },
    { name: "  guarded", samples: ratios, unit: "times", target },
  ];
}

export function run(): Promise<Measurement[]> {
  return inTempFolder(async (root) => {
    const runtime = new Runtime(await Workspace.open(root));
    const folder = process.env.ENVWRIGHT_BENCH_FOLDER;
    if (folder) return measureField(runtime, folder);
    const trivial = await writeTrivialTask(path.join(root, "trivial"));
    const python = await loadTask(writeTask(path.join(root, "python"), PYTHON.files));
    return [
      ...(await costOn(runtime, trivial, "A win whose work is data", 1.15)),
      ...(await costOn(runtime, python, "A win whose code the tests run")),
    ];
  });
}
