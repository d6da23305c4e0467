import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { findTasks } from "../../../extension/core/task/discover";
import { hardenFolder, unhardenFolder } from "../../../extension/core/task/harden/folder";
import {
  hardenGrader,
  plainGrader,
  type TaskTexts,
  whyNotHardened,
} from "../../../extension/core/task/harden/harden";
import { createTask } from "../../../extension/core/task/templates/templates";
import { lintTask } from "../../../extension/core/task/lint/lint";
import { copyFromRepository, gradeBy, taskFiles, tempFolder } from "../../support/workspace";

const H = "/bin/sh /tests/harden.sh";

function graderOf(line: string, more: TaskTexts = {}): TaskTexts {
  return {
    "tests/test.sh": `#!/bin/bash\n${line}\necho 1 > /logs/verifier/reward.txt\n`,
    "tests/check.py": "import statistics\n",
    ...more,
  };
}

const ownOf = (files: TaskTexts) =>
  /HARDEN_OWN="(.*)"/.exec(hardenGrader(files)["tests/test.sh"]!)?.[1];

describe("a line of a grader", () => {
  test.each([
    ["pytest /tests/check.py -rA", `${H} pytest /tests/check.py -rA`],
    ["A=1 timeout 9 /opt/v/bin/pytest", `A=1 timeout 9 ${H} /opt/v/bin/pytest`],
    ["uv run --with pytest pytest $TEST_DIR", `uv run --with pytest ${H} pytest $TEST_DIR`],
    ["uvx -p python3 \\\n  pytest -v", `uvx -p python3 \\\n  --from=pytest ${H} pytest -v`],
    ["uvx --from pytest==8 pytest", `uvx --from pytest==8 ${H} pytest`],
    ['"$PY" -m pytest | tee log', `${H} "$PY" -m pytest | tee log`],
    ["python3 -I -W error $TEST_DIR/check.py", `${H} python3 -I -W error $TEST_DIR/check.py`],
    ["n=$(python -c 'print(1)')", `n=$(${H} python -c 'print(1)')`],
    ["python3 <<END\nassert 1\nEND", `${H} python3 <<END\nassert 1\nEND`],
    ["source $HOME/.local/bin/env", "harden_activate source $HOME/.local/bin/env"],
    [". .venv/bin/activate", "harden_activate . .venv/bin/activate"],
    ["source ~/.bashrc || :", "{ harden_before; source ~/.bashrc; harden_after; } || :"],
  ])("%s is guarded, once, and can be had back", (line, expected) => {
    const hardened = hardenGrader(graderOf(line));
    expect(hardened["tests/test.sh"]).toContain(`\n. /tests/harden.sh\n${expected}\n`);
    expect("tests/harden.py" in hardened).toBe(expected.includes(H));
    expect(hardenGrader(hardened)).toEqual(hardened);
    expect(plainGrader(hardened)).toEqual(graderOf(line));
  });

  test.each([
    "uv pip install pytest",
    "uv python pin 3.12",
    "python3 -m pip install pytest",
    "python3 -m venv .venv",
    "command -v pytest",
    "pytest --version",
    "echo pytest",
    "python3 /app/check.py",
    "python3 /tests/check.py &",
    "said=$(source /app/greet.sh)",
  ])("%s stays as it is", (line) => {
    expect(hardenGrader(graderOf(line))["tests/test.sh"]).toContain(`harden.sh\n${line}\n`);
  });
});

test("the scripts that test.sh runs are hardened, and those that are only data are not", () => {
  const script = "#!/bin/bash\npytest\n";
  const hardened = hardenGrader(
    graderOf("bash /tests/run.sh", { "tests/run.sh": script, "tests/expected.sh": script }),
  );
  expect(hardened["tests/run.sh"]).toBe(`#!/bin/bash\n${H} pytest\n`);
  expect(hardened["tests/expected.sh"]).toBe(script);
});

test("each step's tests get the helpers, and so does a verifier's own image", () => {
  const hardened = hardenGrader({
    "steps/a/tests/test.sh": gradeBy("pytest"),
    "steps/b/tests/test.sh": gradeBy("true"),
    "steps/b/tests/Dockerfile": "FROM debian\nCOPY test.sh /tests/\n",
  });
  expect(Object.keys(hardened).filter((file) => file.includes("harden"))).toEqual([
    "steps/a/tests/harden.sh",
    "steps/a/tests/harden.py",
    "steps/b/tests/harden.sh",
  ]);
  expect(hardened["steps/b/tests/Dockerfile"]).toMatch(/\nCOPY harden\.\* \/tests\/\n$/);
  expect(hardenGrader(hardened)).toEqual(hardened);
});

test("the helper is told what is the task's own", () => {
  const asking = (instruction: string) => ownOf(graderOf(":", { "instruction.md": instruction }));
  expect(asking("Write /app/report.py.")).toBe("check.py");
  expect(asking("Write /app/statistics.py.")).toBe("check.py statistics");
  expect(asking("Write /tests/conftest.py.")).toBe("check.py conftest.py conftest");
  expect(asking("Make /app/data a link to /tests/data.")).toBe("check.py links");
  expect(ownOf(graderOf("pytest | grep 'short test summary'"))).toBe("check.py summary");
  expect(ownOf(graderOf("make pytest | grep 'short test summary'"))).toBe("check.py");
  expect(ownOf(graderOf("echo {} > /logs/verifier/reward.json"))).toBe("check.py reward.json");
  expect(ownOf(graderOf(":", { 'tests/$(reboot)".py': "" }))).toBe("check.py");
});

test.each([
  [{ "tests/test.sh": "#!/usr/bin/env python3\n" }, "is not a script for sh or bash"],
  [{ "instruction.md": "Do it." }, "has no tests/test.sh"],
  [graderOf(":", { "tests/harden.sh": "ufw enable\n" }), "needs the name tests/harden.sh"],
])("what cannot be hardened stays as it is, with a reason", (files, reason) => {
  expect(whyNotHardened(files)).toContain(reason);
  expect(hardenGrader(files)).toEqual(files);
});

test("a script saved on Windows is hardened like a clean one, and keeps its form", async () => {
  const script = gradeBy("pytest");
  const saved = `\uFEFF${script.replaceAll("\n", "\r\n")}`;
  const folder = tempFolder(taskFiles(".", { "tests/test.sh": saved }));
  const read = () => fs.readFileSync(path.join(folder, "tests/test.sh"), "utf8");
  await hardenFolder(folder);
  const clean = hardenGrader({ "tests/test.sh": script })["tests/test.sh"]!;
  expect(read()).toBe(`\uFEFF${clean.replaceAll("\n", "\r\n")}`);
  expect(await hardenFolder(folder)).toEqual([]);
  expect(await unhardenFolder(folder)).toBe(true);
  expect(read()).toBe(saved);
  expect(fs.readdirSync(path.join(folder, "tests"))).toEqual(["test.sh"]);
});

test.each([
  gradeBy("pytest /tests/test_it.py"),
  "#!/bin/bash\npytest /tests/test_it.py\n",
  "#!/bin/bash\nset -e\npytest /tests/test_it.py\necho $((!$?)) > /logs/verifier/reward.txt\n",
  gradeBy("pytest /tests/test_it.py | tee /tmp/log"),
])("lint says the same of a grader once it is hardened: %j", async (script) => {
  const tests = { "tests/test.sh": script, "tests/test_it.py": "def test_it(): assert 1\n" };
  const folder = tempFolder(taskFiles(".", tests));
  const rules = async () => (await lintTask(folder)).map(({ rule }) => rule);
  const before = await rules();
  await hardenFolder(folder);
  expect(await rules()).toEqual(before);
});

test("the samples and a new task are hardened", async () => {
  const root = tempFolder();
  copyFromRepository("samples", root);
  await createTask(path.join(root, "tasks/new"), "multi-step");
  const folders = await findTasks(root);
  expect(folders.length).toBeGreaterThan(10);
  for (const folder of folders) expect(await unhardenFolder(folder), folder).toBe(true);
});
