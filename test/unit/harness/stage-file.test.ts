import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { legsOf } from "../../../extension/core/harness/harbor/legs";
import { lintHarness } from "../../../extension/core/harness/lint";
import { loadHarness } from "../../../extension/core/harness/load";
import { readStageFile, writeStageFile } from "../../../extension/core/harness/stage-file";
import { failureOf, harnessed, harnessWorkspace, run } from "./toy";

const FILE = [{ stage: "stage.sh" }];
const staged = (text: string) => harnessed(FILE, { "stage.sh": text });
const load = (text: string, layers: unknown[] = FILE) =>
  loadHarness(path.join(harnessWorkspace(layers, { "stage.sh": text }), "h"));

test("a script does what its list does, here and under Harbor, however it was saved", async () => {
  const script = "#!/bin/bash\nset -euo pipefail\n# Why.\ntouch y\n\nrm x\nexit 0\ntouch z\n";
  const list = await load("", [{ stage: ["touch y", "rm x"] }]);
  for (const text of [script, `\ufeff${script.replaceAll("\n", "\r\n")}`]) {
    const { harness, task, open } = await staged(text);
    const environment = open();
    await environment.reset(0);
    expect((await environment.step(run("ls"))).output).toBe("y");
    expect(harness.hash).toBe(list.hash);
    expect(legsOf(task, harness)[0].stage.map(({ line }) => line)).toEqual([4, 6]);
  }
});

test("a command that fails is named with its line, unless set +e allows it", async () => {
  const { open } = await staged("set +e\nrm absent\nset -e\nrm missing\n");
  expect(await failureOf(open().reset(0))).toMatchObject({
    message: expect.stringContaining('"rm missing" failed'),
    file: expect.stringMatching(/stage\.sh$/),
    line: 4,
  });
  expect((await load("set +e\nls\n")).hash).not.toBe((await load("ls\n")).hash);
});

test.each([
  ["ls\nif true; then\n", "not valid shell"],
  ["ls\ncat > a <<EOF\ntext\n", "never closed"],
  ["ls\ntrap 'rm a' EXIT\n", "stay in force"],
  ["ls\nset -ef\n", "stay in force"],
  ["#!/usr/bin/env python3\nprint(1)\n", "must be a shell script"],
])("%j is refused: %s", async (text, message) => {
  expect(await failureOf(load(text))).toMatchObject({
    message: expect.stringContaining(message),
    file: expect.stringMatching(/stage\.sh$/),
  });
});

test("the file must exist, and lie in the harness's folder", async () => {
  expect((await failureOf(load("", [{ stage: "ls -l" }]))).remedy).toContain("go in a list");
  const root = harnessWorkspace(FILE);
  fs.symlinkSync(path.join(root, "a/solution/solve.sh"), path.join(root, "h/stage.sh"));
  expect((await failureOf(loadHarness(path.join(root, "h")))).code).toBe("stage-outside-harness");
});

test("lint points into the file", async () => {
  const root = harnessWorkspace(FILE, { "stage.sh": "ls\ncp /tests/answer .\n" });
  expect(await lintHarness(path.join(root, "h"), { runHooks: false })).toMatchObject([
    { rule: "stage-out-of-reach", file: "stage.sh", line: 2 },
  ]);
});

test("commands are written as they are, and read back the same", () => {
  const commands = ["cat > a <<'E'\nset -e\n\"\\n\"\nE", "serve &", "grep -q 'a b' c"];
  const text = writeStageFile({ commands, mayFail: [2], comment: "From\nrm -rf x" })!;
  expect(text).toContain(commands[0]);
  expect(readStageFile(text, "f").map(({ action, mayFail }) => [action.command, mayFail])).toEqual(
    commands.map((command, index) => [command, index === 2]),
  );
});

test.each([[[{ add: 6 }]], [["echo 'a", "echo b'"]], [["printf 'a\r'"]]])(
  "%j stays a list",
  (commands) => expect(writeStageFile({ commands })).toBeUndefined(),
);
