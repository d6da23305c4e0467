import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SOLVE_SCRIPT } from "../../../extension/core/task/oracle";
import { draftOracle } from "../../../extension/core/task/oracle-draft";
import { loadTask } from "../../../extension/core/task/task";
import { TEMPLATES } from "../../../extension/core/task/templates/templates";
import { Runtime } from "../../../extension/core/use-cases/runtime";
import {
  attachTerminal,
  draftTypedOracle,
  startShell,
} from "../../../extension/core/use-cases/terminal";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { startEpisode } from "../../support/episode";
import { tb1Files } from "../../support/terminal-bench";
import { BASE_IMAGE, taskFiles, tempFolder } from "../../support/workspace";

test("each template is gold as created, and has no finding of lint", async () => {
  const root = tempFolder();
  const names = Object.keys(TEMPLATES).sort();
  await Promise.all(names.map((name) => runCli(root, ["new", name, "--template", name])));
  const verified = await runCli(root, ["verify", "tasks", "--json"]);
  expect(verified.json().tasks, verified.stdout).toMatchObject(
    names.map((name) => ({ path: `tasks/${name}`, verdict: "gold" })),
  );
  expect((await runCli(root, ["lint"])).stdout).toBe("4 tasks: 0 failures, 0 warnings, 0 notes.\n");
});

test("an imported task keeps Terminal-Bench 1's verdict, whatever its script's exit status", async () => {
  const Dockerfile = `FROM ${BASE_IMAGE}
RUN python3 -m pytest --version || python3 -m pip install pytest
WORKDIR /app
COPY half.txt .
`;
  const root = tempFolder({
    ...tb1Files("old/strict", { Dockerfile }),
    ...tb1Files("old/typed", {
      Dockerfile,
      "run-tests.sh": "python3 -m pytest $TEST_DIR -rA\nexit 0\n",
      "solution.sh": undefined,
      "solution.yaml":
        "- command: cd /tmp\n- command: 'false'\n- command: echo 42 > ../app/answer.txt\n  block: true\n",
    }),
  });
  expect((await runCli(root, ["import", "old"])).status).toBe(0);
  const rates = async (policy: string) =>
    (await runCli(root, ["run", "tasks", "--policy", policy, "--json"]))
      .json()
      .tasks.map((task: { passRate: number }) => task.passRate);
  expect(await Promise.all([rates("oracle"), rates("nop")])).toEqual([
    [1, 1],
    [0, 0],
  ]);
});

test("commands added to a strict oracle run as they did in the terminal", async () => {
  const files = {
    "solution/solve.sh": "#!/bin/bash\nset -euo pipefail\necho 21 > half\ncd /\nexit 0\n",
  };
  const task = await loadTask(path.join(tempFolder(taskFiles("task", files)), "task"));
  const typed = ["cat missing", "vim half", "echo $((2 * $(cat half)))$UNSET > answer.txt"];
  const { file, after } = await draftOracle(task, task.steps[0]!, typed, { continuesIn: "/app" });
  const { environment, run } = await startEpisode({ [file]: after }, { withSolution: true });
  await run(SOLVE_SCRIPT);
  expect((await environment.evaluate()).reward).toBe(1);
});

test("what is typed in a shell after the oracle continues that oracle", async () => {
  const root = tempFolder(
    taskFiles("task", {
      "task.toml": '[task]\nname = "org/task"\n',
      "solution/solve.sh": "#!/bin/bash\nset -e\necho 21 > half\nexit 0\n",
    }),
  );
  const runtime = new Runtime(await Workspace.open(root));
  const task = await loadTask(path.join(root, "task"));
  const session = await startShell(runtime, task, "oracle", silentOperation());
  onTestFinished(session.close);
  const { stream } = await attachTerminal(session);
  stream.resume().write("echo )\recho $((2 * $(cat half))) > answer.txt\r");
  const draft = () => draftTypedOracle(session).catch(() => undefined);
  await expect
    .poll(async () => (await draft())?.after, { timeout: 30_000 })
    .toContain("answer.txt");
  expect((await draft())?.after).toBe(
    "#!/bin/bash\nset -e\necho 21 > half\n\nset +eu\ncd /app\necho $((2 * $(cat half))) > answer.txt\n",
  );
  expect((await session.environment.runTests(task)).rewards?.reward).toBe(1);
  stream.destroy();
});
