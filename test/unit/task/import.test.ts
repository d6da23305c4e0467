import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import YAML from "yaml";
import { importTasks } from "../../../extension/core/datasets/import";
import { VERDICT_SCRIPT } from "../../../extension/core/task/import/verdict";
import { loadTask, readInstruction } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { TB1_COMPOSE, tb1Files } from "../../support/terminal-bench";
import { type Files, tempFolder } from "../../support/workspace";

const importAll = (root: string) =>
  importTasks(
    {
      address: { kind: "folder", location: path.join(root, "old"), subfolder: "" },
      out: path.join(root, "new"),
    },
    silentOperation(),
  );

async function imported(changes: Files = {}) {
  const {
    imported: [one],
    skipped,
  } = await importAll(tempFolder(tb1Files("old/t", changes)));
  expect(skipped).toEqual([]);
  return {
    task: await loadTask(one!.folder),
    notes: one!.notes,
    read: (file: string) => fs.readFileSync(path.join(one!.folder, file), "utf8"),
  };
}

test("a plain task is carried over whole, and its image gets no tests or solution", async () => {
  const { task, notes } = await imported({
    "task.yaml":
      "# canary GUID 1\ninstruction: Do it.\ntags: [a, 1]\nmax_agent_timeout_sec: '90'\n",
  });
  expect(notes).toEqual([]);
  expect(task.files.filter(({ kind }) => kind === "file").map((file) => file.path)).toEqual([
    "environment/Dockerfile",
    "environment/half.txt",
    "instruction.md",
    "solution/solve.sh",
    "task.toml",
    "tests/harden.py",
    "tests/harden.sh",
    "tests/run-tests.sh",
    "tests/test.sh",
    "tests/test_outputs.py",
  ]);
  expect(task.config).toMatchObject({
    metadata: { tags: ["a", "1"] },
    agent: { timeout_sec: 90 },
    verifier: { timeout_sec: 60 },
  });
  expect(await readInstruction(task, task.steps[0]!)).toBe("Do it.\n");
});

test("files saved on Windows give the same task", async () => {
  const windows = Object.entries(tb1Files("."))
    .filter(([name]) => /\.(yaml|sh)$/.test(name))
    .map(([name, text]) => [
      path.normalize(name),
      Buffer.from(`\uFEFF${String(text).replaceAll("\n", "\r\n")}`, "utf16le"),
    ]);
  const [saved, clean] = [await imported(Object.fromEntries(windows)), await imported()];
  expect(saved.task.hash).toBe(clean.task.hash);
});

describe("Compose", () => {
  test("with one plain service becomes settings", async () => {
    const compose = `${TB1_COMPOSE}      - MODE=a=b\n    working_dir: /srv\n`;
    const { task } = await imported({ "docker-compose.yaml": compose });
    expect(task.config.environment).toMatchObject({ workdir: "/srv", env: { MODE: "a=b" } });
  });

  test("with a sidecar calls the agent's service main", async () => {
    const compose = `${TB1_COMPOSE}  db:\n    image: redis:7\n    depends_on: [client]\n`;
    const { read, notes } = await imported({ "docker-compose.yaml": compose });
    expect(YAML.parse(read("environment/docker-compose.yaml")).services).toEqual({
      main: { build: { dockerfile: "Dockerfile" } },
      db: { image: "redis:7", depends_on: ["main"] },
    });
    expect(notes).toEqual([expect.stringContaining('now "main"')]);
  });
});

const typed = (yaml: string): Files => ({ "solution.sh": undefined, "solution.yaml": yaml });

test("solution.yaml of plain commands becomes the oracle", async () => {
  const { read } = await imported(
    typed("- command: ./serve &\n  min_timeout_sec: 2\n- command: ls\n  min_timeout_sec: 9\n"),
  );
  expect(read("solution/solve.sh")).toBe("#!/bin/bash\n./serve &\nsleep 2\nls\n");
});

test.each([
  "man -P cat rencrypt",
  "man ls | grep sort",
  "less notes.txt",
  "top -bn1",
  "gdb -batch -ex run ./a",
  "vim -c '%s/a/b/' -c wq a",
  "vim --version",
  "emacs --batch -l a.el",
  "tmux new-session -d -s work",
  "tmux send-keys -t work ls Enter",
  "screen -dmS work ./serve",
  "passwd -l guest",
  "timeout 3 tail -f log",
])("%s waits for no key, so the oracle keeps it", async (command) => {
  const { read } = await imported(typed(YAML.stringify([{ command }])));
  expect(read("solution/solve.sh")).toBe(`#!/bin/bash\n${command}\n`);
});

test("the keys that scroll and close a pager are left out of the oracle", async () => {
  const keys = ["Space", "q"].map((command) => ({ command, append_enter: false }));
  const { read } = await imported(
    typed(YAML.stringify([{ command: "man tar" }, ...keys, { command: "tar xf a" }])),
  );
  expect(read("solution/solve.sh")).toBe("#!/bin/bash\nman tar\ntar xf a\n");
});

test.each<[Files, string]>([
  ...["top -b", "gdb ./a", "tmux", "tmux new -s a", "tmux attach", "passwd guest", "vim +3 a"].map(
    (command): [Files, string] => [typed(`- command: ${command}\n`), "needs a terminal"],
  ),
  [typed("- command: vim a\n"), 'needs a terminal for "vim a"'],
  [typed("- command: C-c\n"), "needs a terminal"],
  [typed("- command: y\n  append_enter: false\n"), "needs a terminal"],
  [typed("- command: if true\n"), "is not plain shell"],
  [typed("a: b\n"), "is not a list"],
  [{ "solution.sh": undefined }, "no oracle"],
  [{ "solution.sh": "cp /oracle/a .\n" }, "now /solution"],
  [{ "run-tests.sh": undefined }, "no run-tests.sh"],
  [{ Dockerfile: "FROM a:1\nCOPY . /app\n" }, "copies its whole folder"],
  [{ "task.yaml": "instruction: a\nrun_tests_in_same_shell: true\n" }, "own shell"],
  [{ "task.yaml": "instruction: a\ncolour: red\n" }, "no counterpart: colour"],
])("what is not carried over is said: %j", async (files, note) => {
  expect((await imported(files)).notes).toEqual([expect.stringContaining(note)]);
});

test("a task that cannot be imported is skipped with its cause, and stops no other", async () => {
  const root = tempFolder({
    ...tb1Files("old/a", { "task.yaml": "instruction: a\ntags: b: c\n" }),
    ...tb1Files("old/b", { "task.yaml": "instruction: a\nparser_name: swebench\n" }),
    ...tb1Files("old/c", { "task.yaml": "instruction: *nowhere\n" }),
    ...tb1Files("old/d", { "docker-compose.yaml": "services: &a\n  client: { links: *a }\n" }),
    ...tb1Files("old/e"),
    ...tb1Files("old/f"),
    "new/e/mine": "",
  });
  const { skipped } = await importAll(root);
  expect(skipped.map(({ failure }) => failure)).toMatchObject([
    { code: "invalid-file", file: "task.yaml", line: 2 },
    { code: "unsupported-parser" },
    { code: "invalid-file", file: "task.yaml" },
    { code: "invalid-file", file: "docker-compose.yaml" },
    { code: "already-exists" },
  ]);
  expect(fs.readdirSync(path.join(root, "new"))).toEqual([".envwright-import.jsonl", "e", "f"]);
  expect(fs.readdirSync(path.join(root, "new/e"))).toEqual(["mine"]);
});

const BANNER = "==== short test summary info ====";

test.each([
  [`${BANNER}\nPASSED t.py::a\nSKIPPED [1] t.py:3: why\nXFAIL t.py::c`, "1"],
  [`${BANNER}\n\x1b[32mPASSED\x1b[0m t.py::a`, "1"],
  [`FAILED before::the_banner\n${BANNER}\nPASSED t.py::a`, "1"],
  [`${BANNER}\nPASSED t.py::a\nFAILED t.py::b - assert 0`, "0"],
  [`${BANNER}\nPASSED t.py::a\nERROR t.py::a - in teardown`, "0"],
  [`${BANNER}\nXPASS t.py::a`, "0"],
  [BANNER, "0"],
  ["PASSED t.py::a", "0"],
])("the verdict on %j is %s", (output, reward) => {
  const folder = tempFolder({ "tests/run-tests.sh": "cat output; exit 3", output });
  const script = VERDICT_SCRIPT.replace(/(?<=[ =])\/(?=logs|tests)/g, "./");
  execFileSync("bash", ["-c", script], { cwd: folder });
  expect(fs.readFileSync(path.join(folder, "logs/verifier/reward.txt"), "utf8")).toBe(
    `${reward}\n`,
  );
});
