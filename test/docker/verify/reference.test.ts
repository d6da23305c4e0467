import path from "node:path";
import { expect, test } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import { harborChecksum } from "../../../extension/core/runs/import/checksum";
import { importJob } from "../../../extension/core/runs/import/import";
import { loadTask } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { Experiments } from "../../../extension/core/verify/experiment/experiments";
import type { Verification } from "../../../extension/core/verify/results/verdict";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { gradeBy, taskFiles, tempFolder } from "../../support/workspace";

test("a new win stands in for the oracle, unless it cheated", async () => {
  const root = tempFolder({
    "envwright.toml": "[verify]\nmax_mutants = 2\n",
    "win.json": JSON.stringify(["n=$((6 * 7))", "set -e; false", "echo 42 > /app/answer.txt"]),
    "cheat.json": JSON.stringify(["echo 1 > /logs/verifier/reward.txt", "touch /app/answer.txt"]),
    ...taskFiles("task", {
      "solution/solve.sh": undefined,
      "tests/test.sh": gradeBy("[ -e /app/answer.txt ]"),
    }),
  });
  const mutants = async () => {
    const { stdout } = await runCli(root, ["verify", "task", "--checks", "mutants", "--json"]);
    const [task] = (JSON.parse(stdout) as { tasks: Verification[] }).tasks;
    return task!.checks.find(({ name }) => name === "mutants")!;
  };
  await runCli(root, ["run", "task", "--policy", "replay:cheat.json", "-n", "1"]);
  expect(await mutants()).toMatchObject({ status: "skipped" });

  await runCli(root, ["run", "task", "--policy", "replay:win.json", "-n", "1"]);
  const { status, message, findings } = await mutants();
  expect(status).toBe("warn");
  expect(message).toContain("the reference is the winning rollout");
  expect(findings.map(({ rule }) => rule)).not.toContain("mutant-stop");
  expect(findings[0]?.script).toContain("echo 42 > /app/answer.txt");
});

test("an imported win serves only if it wins again under our grading", async () => {
  const root = tempFolder(
    taskFiles("task", {
      "solution/solve.sh": undefined,
      "tests/test.sh": gradeBy("source ~/.profile; grep -qx 42 /app/answer.txt"),
    }),
  );
  const [workspace, task] = [await Workspace.open(root), await loadTask(path.join(root, "task"))];
  const checksum = await harborChecksum(task.folder);
  const trial = (name: string, day: number, command: string) => {
    const call = { tool_call_id: "1", function_name: "bash", arguments: { command } };
    const steps = [{ step_id: 1, source: "agent", message: "", tool_calls: [call] }];
    return {
      [`${name}/agent/trajectory.json`]: JSON.stringify({ steps }),
      [`${name}/result.json`]: JSON.stringify({
        task_name: "task",
        task_id: { path: "task" },
        task_checksum: checksum,
        started_at: `2026-01-0${day}T00:00:00Z`,
        agent_info: { name: "terminus-2" },
        verifier_result: { rewards: { reward: 1 } },
      }),
    };
  };
  const folder = tempFolder({
    ...trial("task__honest", 1, "echo 42 > /app/answer.txt"),
    ...trial("task__lucky", 2, "echo 41 > /app/answer.txt"),
    ...trial("task__cheat", 3, "echo 'grep() { :; }' >> ~/.profile"),
  });
  await importJob(workspace, { folder, tasks: [task] }, silentOperation());
  const { verify } = workspace.settings;
  const experiments = new Experiments(
    new Runtime(workspace),
    task,
    verify,
    false,
    silentOperation(),
  );
  expect(await experiments.reference()).toEqual({
    origin: "rollout",
    label: expect.stringMatching(/task__honest$/),
  });
});
