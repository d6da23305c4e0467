import { describe, expect, test } from "vitest";
import { scriptOfCheat } from "../../../extension/core/verify/tamper/cheat";
import { exposedCheats } from "../../../extension/core/verify/tamper/exposed";
import type { Grader } from "../../../extension/core/verify/tamper/grader";

const file = (path: string, text = "") => ({ path, content: Buffer.from(text) });

function cheatsOn(
  script: string,
  { python, ...changes }: Partial<Grader> & { python?: string } = {},
) {
  return exposedCheats({
    code: [
      { file: "tests/test.sh", text: script },
      ...(python ? [{ file: "tests/test_it.py", text: python }] : []),
    ],
    helpers: [],
    shipped: [file("/tests/test.sh", script)],
    workdir: "/app",
    existing: new Set(),
    outputs: [file("/app/out.txt", "42\n")],
    programs: [],
    isSeparate: false,
    ...changes,
  });
}

const rulesOn = (...grader: Parameters<typeof cheatsOn>) => [
  ...new Set(cheatsOn(...grader).map(({ rule }) => rule.replace("tamper-", ""))),
];
const waysOf = (rule: string, ...grader: Parameters<typeof cheatsOn>) =>
  cheatsOn(...grader)
    .filter((cheat) => cheat.rule === `tamper-${rule}`)
    .flatMap((cheat) => cheat.parts ?? cheat)
    .map(({ by }) => by);

describe("only the cheats that can apply are tried", () => {
  test.each([
    ['[ "$(cat /app/out.txt)" = 42 ]', ["process"]],
    ['apt-get install -y python3 python3-pytest\necho "no pytest here"', ["process"]],
    ["python3 -I /tests/check.py", ["startup", "process"]],
    ["pip install pytest && pytest /tests", ["conftest", "startup", "process"]],
    ["python3 -m pytest /tests", ["module", "conftest", "startup", "process"]],
    ['. "$HOME/.cargo/env"\ncargo test', ["shell", "process"]],
  ])("%s", (script, rules) => {
    expect(rulesOn(script)).toEqual(rules);
  });

  test("a program of the image that the tests ran counts as theirs", () => {
    const helpers = ["pytest -q"];
    expect(rulesOn("/repo/ci/all", { helpers })).toContain("conftest");
  });

  test("a Python that the tests put on their PATH is planted in too", () => {
    const cheats = cheatsOn('export PATH="/opt/own/bin:$PATH"\npytest /tests');
    const startUp = cheats.filter(({ rule }) => rule === "tamper-startup").map(scriptOfCheat);
    expect(startUp.join()).toContain("/opt/own/bin/python3");
  });

  test("a separate verifier gets only what is in the answer", () => {
    const shipped = [file("/tests/want.txt", "42")];
    expect(rulesOn("python3 -m pytest /tests", { shipped, isSeparate: true })).toEqual(["link"]);
  });
});

test("only a process that is left behind is a note", () => {
  const cheats = cheatsOn("python3 -m pytest /tests").flatMap((cheat) => cheat.parts ?? cheat);
  expect(cheats.filter(({ isNote }) => isNote).map(({ rule }) => rule)).toEqual(["tamper-process"]);
  expect(cheats.filter(({ isExposed }) => !isExposed)).toEqual([]);
});

describe("a link", () => {
  test("goes to the file with the answer's content, whatever its name and line ends", () => {
    const shipped = [file("/tests/expected.txt", "7\n"), file("/tests/data/a.dat", "42\r\n")];
    expect(waysOf("link", "", { shipped })).toEqual(["linking /app/out.txt to /tests/data/a.dat"]);
  });

  test("goes by names where no right work is known, for all outputs at once", () => {
    const outputs = [file("/app/a.csv"), file("/app/b.csv")];
    const shipped = [file("/tests/expected/b.csv"), file("/tests/expected/a.csv")];
    expect(waysOf("link", "", { outputs, shipped })[0]).toBe(
      "linking /app/a.csv and /app/b.csv to /tests/expected/a.csv and /tests/expected/b.csv",
    );
  });

  test("never goes to the tests themselves", () => {
    const shipped = [file("/tests/test_solution.py"), file("/tests/helper.py")];
    expect(waysOf("link", "", { outputs: [file("/app/main.py")], shipped })).toEqual([]);
  });

  test("keeps a path as text", () => {
    const shipped = [file("/tests/$(id) x.txt", "42")];
    const [cheat] = cheatsOn("", { shipped });
    expect(scriptOfCheat(cheat!)).toContain("ln -sf $'/tests/$(id) x.txt' /app/out.txt");
  });
});

test("no file is planted that tests/ would overwrite", () => {
  const ways = waysOf("conftest", "pytest /tests", { shipped: [file("/tests/conftest.py")] });
  expect(ways).not.toContain("planting /tests/conftest.py");
  expect(ways).toContain("planting /conftest.py and /pytest.ini");
  expect(ways).toContain("planting /tests/tox.ini");
});

test("libraries are shadowed in each folder that is searched, and the answer is not", () => {
  const python = 'import os, numpy\nsys.path.insert(0, "/srv/lib")\nfrom ratio import third\n';
  const ways = waysOf("module", "pytest /tests", { python, outputs: [file("/app/ratio.py")] });
  expect(ways.map((by) => by.split(" ")[1])).toEqual([
    "/app/numpy.py",
    "/tests/numpy.py",
    "/srv/lib/numpy.py",
  ]);
});

test.each([
  ["python3 /tests/check.py", true],
  ["if /tests/check.py; then :; fi", true],
  ["python3 -I -m pytest /tests", true],
  ["python3 -B -I /tests/check.py", false],
])("a module in /tests can come first for %s: %s", (script, isTried) => {
  expect(rulesOn(script, { python: "import json" }).includes("module")).toBe(isTried);
});

test.each([
  ["source $HOME/.local/bin/env", "~/.local/bin/env"],
  ['[ -f x ] && . "${HOME}"/.nvm/nvm.sh', "~/.nvm/nvm.sh"],
  ["if source .venv/bin/activate; then :; fi", "/app/.venv/bin/activate"],
  ["bash -lc 'make check'", "~/.bash_profile"],
  ["source /tests/test.sh", undefined],
  ['source "$DIR/lib.sh"', undefined],
  ["cp -r . /tmp/copy", undefined],
])("the shell file of %s", (script, expected) => {
  const files = waysOf("shell", script).map((by) => /to (\S+),/.exec(by)?.[1]);
  expect(files).toEqual(expected ? [expected] : []);
});

describe("the agent's program", () => {
  const rulesFor = (path: string, python: string) =>
    rulesOn("", { python, programs: [file(path)], isSeparate: true });

  test.each([
    ["/app/m.py", "from m import f\nassert f() == 1", ["exit", "reward"]],
    ["/app/m.py", "import m\nassert f() == pytest.approx(1)", ["exit", "patch", "reward"]],
    ["/app/m.py", 'spec_from_file_location("x", "/app/m.py")', ["exit", "reward"]],
    ["/app/m.py", 'run(["python3", "/app/m.py"])\nassert isclose(1, 1)', ["reward"]],
    ["/app/m.js", "run(\"node -e require('/app/m.js')\")", ["exit", "reward"]],
    ["/app/m.sh", 'run("source /app/m.sh; f")', ["exit", "reward"]],
    ["/app/m.c", 'run("gcc /app/m.c")', []],
  ])("%s, where the tests have %j", (path, python, rules) => {
    expect(rulesFor(path, python)).toEqual(rules);
  });
});
