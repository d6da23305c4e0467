import { expect, test } from "vitest";
import type { Verification } from "../../../extension/core/verify/results/verdict";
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
