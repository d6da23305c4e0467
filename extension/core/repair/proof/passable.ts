// Where no work is known to pass, a grader that refuses everything would refuse every cheat too. So
// known work has to get as far as before, and the grader has to pay when its tests have no objection.
import { rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { compareFolders } from "../../review/proposals/changes";
import type { Objection, Proof } from "../../review/proposals/proposal";
import { someOf } from "../../review/proposals/status";
import { loadTask, readTaskText, type Task } from "../../task/task";
import { TASK_FILE } from "../../task/config";
import type { ProbeWork } from "../../verify/probes/probe";
import { checkOf, type Comparison, type Part, type Side } from "./part";
import { Player, type Run, scoreOf } from "./player";

const UNPASSABLE = "not-shown-passable";
const MOST_LOSSES = 3;
const PYTHON_TESTS = /(^|\/)(test[^/]*|[^/]*_test)\.py$/;
/** A run with emptied tests shows whether these still work. It says nothing of any other file. */
const STARTS_TESTS = /\.(ba)?sh$|\/Dockerfile$/;
const NEXT_STEP = "Give the task an oracle, a winning rollout or a probe that must pass.";

export async function provePassable(comparison: Comparison, losses: ProbeWork[]): Promise<Part> {
  const { before, after } = comparison;
  const changes = await compareFolders(before.task.folder, after.task.folder);
  const inTests = changes.filter(
    ({ path: file }) => isInTests(before.task, file) || isInTests(after.task, file),
  );
  const assertions = inTests
    .filter(
      ({ path: file, kind }) =>
        !STARTS_TESTS.test(file) && (kind !== "added" || PYTHON_TESTS.test(file)),
    )
    .map((change) => change.path);
  const runs: Proof["runs"] = [];
  const blockers: Objection[] = [];
  const object = (message: string, evidence?: string): void =>
    void blockers.push({ code: UNPASSABLE, message, evidence });

  const pairs: [string, Run["tests"], Run["tests"]][] = [
    ["doing nothing", checkOf(before, "nop")?.tests ?? [], checkOf(after, "nop")?.tests ?? []],
    ["the oracle", checkOf(before, "oracle")?.tests ?? [], checkOf(after, "oracle")?.tests ?? []],
  ];
  for (const work of losses.slice(0, MOST_LOSSES))
    pairs.push([
      "an earlier loss",
      (await before.player.play(work)).tests,
      (await after.player.play(work)).tests,
    ]);
  for (const [name, old, now] of pairs.filter(([, tests]) => tests.length)) {
    const behind = fallenBehind(old, now);
    const status = behind.length ? "fail" : "pass";
    runs.push({
      title: `Tests that pass for ${name}`,
      before: countOf(old),
      after: countOf(now),
      status,
    });
    if (behind.length)
      object(`For ${name}, these tests no longer run or no longer pass: ${someOf(behind)}.`);
  }

  if (assertions.length) {
    object(
      `No work is known to pass this task, so nothing shows that any can after the change to ${someOf(assertions)}. ${NEXT_STEP}`,
    );
  } else if (
    changes.some(
      ({ path: file }) => file === TASK_FILE || !/(^|\/)(instruction\.md$|solution\/)/.test(file),
    )
  ) {
    const now = await withEmptyTests(comparison, after);
    const old = now && (await withEmptyTests(comparison, before));
    if (now && (now.passes || old?.passes)) {
      const title = "The grader, with every test emptied";
      runs.push({
        title,
        before: scoreOf(old?.reward ?? null),
        after: scoreOf(now.reward),
        status: now.passes ? "pass" : "fail",
      });
      if (!now.passes)
        object("The grader no longer gives full reward even when every test passes.", now.output);
    } else if (inTests.length) {
      object(
        `No work is known to pass this task, so nothing shows that its changed grader can still be passed. ${NEXT_STEP}`,
      );
    }
  }
  return { runs, blockers };
}

function isInTests({ steps }: Task, file: string): boolean {
  return steps.some(({ testFolders }) =>
    testFolders.some((folder) => file.startsWith(`${folder}/`)),
  );
}

function countOf(tests: Run["tests"]): string {
  return `${tests.filter(({ status }) => status === "passed").length} of ${tests.length}`;
}

/** A runner that starts in another folder gives the same test another path. */
function bareName(name: string): string {
  return name.replace(/\S*\.py::/, "");
}

export function fallenBehind(before: Run["tests"], after: Run["tests"]): string[] {
  const now = new Map(after.map(({ name, status }) => [bareName(name), status]));
  return before.flatMap(({ name, status }) => {
    const later = now.get(bareName(name));
    return later === undefined || (status === "passed" && later !== "passed") ? name : [];
  });
}

/** Does nothing on a copy whose tests keep their names and assert nothing. Unset without Python tests. */
async function withEmptyTests(
  { bench, operation }: Comparison,
  { task, verification }: Side,
): Promise<Run | undefined> {
  const files = task.files.filter(
    ({ kind, path: file }) => kind === "file" && isInTests(task, file) && PYTHON_TESTS.test(file),
  );
  if (!files.length) return undefined;
  const copy = await bench.copy(task.folder, task.name);
  try {
    for (const { path: file, mode } of files) {
      const names = [...(await readTaskText(task, file)).matchAll(/\bdef (test\w*)/g)];
      const tests = names.map(([, name = ""]) => `def ${name}():\n    pass\n`);
      await rm(path.join(copy, file));
      await writeFile(path.join(copy, file), tests.join("\n\n"), { mode });
    }
    const player = new Player(bench.runtime, await loadTask(copy), verification.image, operation);
    return await player.play({}, true);
  } finally {
    await bench.discardCopy(copy);
  }
}
