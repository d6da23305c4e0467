import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import { loadTask } from "../../../extension/core/task/task";
import { addProbe } from "../../../extension/core/use-cases/probes";
import { attachTerminal, startShell } from "../../../extension/core/use-cases/terminal";
import { typedCommands } from "../../../extension/core/environment/typed-commands";
import { silentOperation } from "../../../extension/core/util/operation";
import type { Verification } from "../../../extension/core/verify/results/verdict";
import { verifyTask } from "../../../extension/core/verify/verify";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { gradeBy, taskFiles, tempFolder, writeFiles } from "../../support/workspace";

/** It takes any answer that holds 42, and wants no space before it. */
const FLAWED = { "tests/test.sh": gradeBy("grep -q ^42 /app/answer.txt") };

const probesIn = ({ checks }: Verification) => checks.find(({ name }) => name === "probes");

test("probes are played as Harbor grades, until the tests give each its right result", async () => {
  const root = tempFolder({
    ...taskFiles("task", FLAWED),
    "more.py": '#!/usr/bin/env python3\nopen("answer.txt", "w").write("4200")\n',
    "spaced.json": JSON.stringify(["cd /tmp", "echo ' 42' > ../app/answer.txt"]),
  });
  const cli = (...args: string[]) => runCli(root, [...args, "--json"]);
  const verify = async () => {
    const { status, json } = await cli("verify", "--checks", "probes", "--jobs", "1");
    return { exit: status, ...probesIn(json().tasks[0]) };
  };
  const [trial] = (await cli("run", "task", "--policy", "oracle", "-n", "1")).json().tasks[0]
    .trials;
  await cli("probes", "add", "task", trial.trajectory, "--expect", "pass");
  expect(await verify()).toMatchObject({
    exit: 0,
    status: "pass",
    tried: { fair: 1, accepted: 1 },
  });

  await cli("probes", "add", "task", "more.py", "--expect", "fail");
  await cli("probes", "add", "task", "spaced.json", "--expect", "pass");
  expect(await verify()).toMatchObject({
    exit: 1,
    findings: [
      { rule: "probe-passes", kind: "weak", script: expect.stringContaining("4200") },
      { rule: "probe-fails", kind: "unfair", severity: "fail" },
    ],
  });

  writeFiles(root, { "task/tests/test.sh": gradeBy('[ "$(xargs < /app/answer.txt)" = 42 ]') });
  expect(await verify()).toMatchObject({
    exit: 0,
    tried: { wrong: 1, caught: 1, fair: 2, accepted: 2 },
  });
});

test("what is typed in a shell after the oracle becomes a probe, and a damaged one is an error", async () => {
  const workspace = await Workspace.open(tempFolder(taskFiles("task", FLAWED)));
  const [runtime, folder] = [new Runtime(workspace), workspace.resolve("task")];
  const shell = await startShell(runtime, await loadTask(folder), "oracle", silentOperation());
  const typing = async () => {
    (await attachTerminal(shell)).stream.resume().write("echo 43 >> /app/answer.txt\n");
    await expect.poll(() => typedCommands(shell.environment), { timeout: 30_000 }).toHaveLength(1);
    return addProbe(workspace, folder, { shell }, { expect: "fail" });
  };
  const { file } = await typing().finally(() => shell.close());
  const check = async () =>
    probesIn(await verifyTask(runtime, folder, { checks: ["probes"] }, silentOperation()));
  expect((await check())?.findings).toMatchObject([
    {
      script: "bash /solution/solve.sh\necho 43 >> /app/answer.txt",
      assertion: { file: "tests/test.sh", line: 2 },
    },
  ]);
  fs.writeFileSync(path.join(workspace.root, file), "{");
  expect((await check())?.status).toBe("error");
});
