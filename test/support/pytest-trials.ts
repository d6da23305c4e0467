import { importJob } from "../../extension/core/runs/import/import";
import { loadTask } from "../../extension/core/task/task";
import { silentOperation } from "../../extension/core/util/operation";
import type { Workspace } from "../../extension/core/workspace/workspace";
import { type Files, taskFiles, writeFiles } from "./workspace";

const TESTS = ["exists", "header", "rows", "order", "total"].map((name) => `test_${name}`);

/** A task with five tests and no oracle. The assertion of `test_total` is on line 10. */
export function pytestTask(folder: string, changes: Files = {}): Files {
  return taskFiles(folder, {
    "instruction.md": `Write the report of ${folder} to /app/report.csv.\n`,
    "solution/solve.sh": undefined,
    "tests/test_outputs.py": TESTS.map((name) => `def ${name}():\n    assert check()\n`).join(""),
    ...changes,
  });
}

/** What `pytest -v` prints, where the tests in `errors` fail with those words. */
export function pytestLog(errors: Record<string, string> = {}, isVerbose = true): string {
  const failed = Object.keys(errors);
  const idOf = (name: string) => `../tests/test_outputs.py::${name}`;
  return [
    "===== test session starts =====",
    ...(isVerbose ? TESTS : []).map(
      (name) => `${idOf(name)} ${name in errors ? "FAILED" : "PASSED"} [ 20%]`,
    ),
    ...failed.flatMap((name) => [
      `_____ ${name} _____`,
      `E       AssertionError: ${errors[name]}`,
      `/tests/test_outputs.py:${2 * TESTS.indexOf(name) + 2}: AssertionError`,
    ]),
    ...failed.map((name) => `FAILED ${idOf(name)}`),
    `===== ${failed.length ? `${failed.length} failed, ` : ""}${TESTS.length - failed.length} passed in 0.1s =====\n`,
  ].join("\n");
}

/** Imports a job of another agent, with a trial for each log of each task below `tasks/`. */
export async function importLogs(workspace: Workspace, logs: Record<string, string[]>) {
  const folder = workspace.resolve("job");
  writeFiles(folder, { "result.json": '{"id": "j", "finished_at": "2026-01-01T00:00:00"}' });
  for (const [name, own] of Object.entries(logs)) {
    for (const [index, log] of own.entries()) {
      writeFiles(`${folder}/${name}__${index}`, {
        "verifier/test-stdout.txt": log,
        "result.json": JSON.stringify({
          id: `${name} ${index}`,
          task_name: name,
          task_id: { path: `tasks/${name}` },
          agent_info: { name: "terminus-2", model_info: { name: "m" } },
          verifier_result: { rewards: { reward: Number(/= 5 passed/.test(log)) } },
          started_at: new Date(2026, 0, 1, 0, 59 - index).toISOString(),
        }),
      });
    }
  }
  const names = Object.keys(logs);
  const tasks = await Promise.all(
    names.map((name) => loadTask(workspace.resolve(`tasks/${name}`))),
  );
  await importJob(workspace, { folder, tasks, trustNames: true }, silentOperation());
  return tasks;
}
