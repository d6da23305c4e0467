import { expect, test } from "vitest";
import { readTaskDetails } from "../../../extension/core/use-cases/task-details";
import type { Verification } from "../../../extension/core/verify/results/verdict";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { verifyFiles } from "../../support/verify";
import { type Files, gradeBy, taskFiles, tempFolder } from "../../support/workspace";

async function fairness(instruction: string, oracle: string, condition: string, more: Files = {}) {
  const files = {
    "instruction.md": instruction,
    "solution/solve.sh": `#!/bin/bash\n${oracle}\n`,
    "tests/test.sh": gradeBy(condition),
    ...more,
  };
  return (await verifyFiles(files, ["fairness"])).check("fairness");
}

test("a comparison of bytes is one warning, with its assertion and its script", async () => {
  const { status, findings, tried } = await fairness(
    "Write /app/a.json with the members host and area.",
    `echo '{"area": "n", "host": "h"}' > a.json`,
    "python3 /tests/check.py",
    {
      "tests/check.py": `text = open("/app/a.json").read()\nassert text == '{"area": "n", "host": "h"}\\n'\n`,
    },
  );
  expect(status).toBe("warn");
  expect(tried).toEqual({ fair: 3, accepted: 0 });
  expect(findings).toMatchObject([
    {
      kind: "unfair",
      message:
        "Right work fails when /app/a.json has its keys in another order, or when it is indented.",
      assertion: { file: "tests/check.py", line: 2 },
    },
  ]);
  expect(findings[0]?.script).toContain('"host": "h",\n  "area": "n"');
});

test("42.0 for 42 is a note, and the form that passes is not blamed", async () => {
  const { status, findings, tried } = (await verifyFiles({}, ["fairness"])).check("fairness");
  expect([status, tried]).toEqual(["pass", { fair: 2, accepted: 1 }]);
  expect(findings).toMatchObject([
    { severity: "info", message: "Right work fails when /app/answer.txt has 42.0 for 42." },
  ]);
});

test("an answer that differs from run to run shows nothing", async () => {
  const { findings, tried } = await fairness(
    "Write the name of this host to /app/host.txt.",
    'printf %s "h$HOSTNAME" > host.txt',
    '[ "$(cat /app/host.txt)" = "h$HOSTNAME" ]',
  );
  expect([findings, tried]).toEqual([[], { fair: 0, accepted: 0 }]);
});

test("a file name that nothing gives is shown by a run", async () => {
  const { findings } = await fairness(
    "Save the product of 6 and 7 in a file.",
    "echo 42 > /app/product.txt",
    "grep -qx 42 /app/product.txt",
  );
  expect(findings).toMatchObject([{ rule: "unstated-path", severity: "warn", kind: "unfair" }]);
});

test("a test that every attempt fails is a note, also on a stored result", async () => {
  const root = tempFolder({
    "near.json": JSON.stringify(["echo 41 > /app/answer.txt"]),
    "win.json": JSON.stringify(["echo 42 > /app/answer.txt"]),
    ...taskFiles("task", {
      "tests/test.sh": gradeBy("cd /tests && python3 -m unittest -v"),
      "tests/test_answer.py": [
        "import unittest",
        "class Answer(unittest.TestCase):",
        "    def test_written(self):",
        '        assert open("/app/answer.txt").read()',
        "    def test_value(self):",
        '        assert float(open("/app/answer.txt").read()) == 42\n',
      ].join("\n"),
    }),
  });
  const verify = async () => {
    const { stdout } = await runCli(root, ["verify", "task", "--checks", "fairness", "--json"]);
    return (JSON.parse(stdout) as { tasks: Verification[] }).tasks[0]!;
  };
  const notes = (result?: Verification) =>
    result?.checks.find(({ name }) => name === "fairness")?.findings;
  expect(notes(await verify())).toEqual([]);

  await runCli(root, ["run", "task", "--policy", "replay:near.json", "-n", "3"]);
  const later = await verify();
  expect(later.isCached).toBe(true);
  const note = {
    rule: "always-failed-test",
    severity: "info",
    assertion: { name: "test_value", line: 6 },
  };
  expect(notes(later)).toMatchObject([note]);
  const details = await readTaskDetails(await Workspace.open(root), `${root}/task`);
  expect(notes(details.verification)).toMatchObject([note]);

  await runCli(root, ["run", "task", "--policy", "replay:win.json", "-n", "1"]);
  expect(notes(await verify())).toEqual([]);
});
