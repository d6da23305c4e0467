import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { listedKind } from "../../../extension/core/task/kinds";
import { RULES } from "../../../extension/core/task/lint/rules";
import { loadTask } from "../../../extension/core/task/task";
import { judgeVerification } from "../../../extension/core/training/gate";
import { assertionOn, failedAssertion } from "../../../extension/core/verify/assertion";
import { type CheckFinding, report, type Reports } from "../../../extension/core/verify/check";
import { enrich } from "../../../extension/core/verify/enrich";
import { withZeroDigests } from "../../../extension/core/verify/mutants/digests";
import type { Mutation } from "../../../extension/core/verify/mutants/mutation";
import { junitReport } from "../../../extension/core/verify/reports/junit";
import { markdownReport } from "../../../extension/core/verify/reports/markdown";
import { readVerification } from "../../../extension/core/verify/results/read";
import { scriptOf } from "../../../extension/core/verify/results/scene-script";
import { openFindings } from "../../../extension/core/verify/results/verdict";
import { TestCode } from "../../../extension/core/verify/survey/test-code";
import { hashText } from "../../../extension/core/files/tree";
import { waive } from "../../../extension/core/review/waive";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { storeVerdict, useBuiltCheckVersions } from "../../support/verdicts";
import { type Files, taskFiles, tempFolder } from "../../support/workspace";

const warning = (rule: string, more: Partial<CheckFinding> = {}): CheckFinding => ({
  rule,
  severity: "warn",
  message: `Seen by ${rule}.`,
  fix: "Mend it.",
  ...more,
});
const finds = (...findings: CheckFinding[]) => report("", { findings });

/** Stores these reports for tasks that differ in their instructions. */
async function verified(reports: Record<string, Reports>) {
  const files = Object.keys(reports).map((name) =>
    taskFiles(name, { "instruction.md": `Task ${name}: write 42 to /app/answer.txt.` }),
  );
  const workspace = await Workspace.open(tempFolder(Object.assign({}, ...files)));
  for (const [name, each] of Object.entries(reports))
    await storeVerdict(workspace, workspace.resolve(name), each);
  const read = async (name: string) =>
    (await readVerification(workspace, workspace.resolve(name)))!;
  return { workspace, read, cli: (...args: string[]) => runCli(workspace.root, args) };
}

async function taskWith(files: Files) {
  const task = await loadTask(tempFolder(taskFiles(".", files)));
  return { task, code: await TestCode.read(task, task.steps[0]!) };
}

test("every rule of lint has a kind, and a stored finding gets that of its rule", async () => {
  expect(Object.keys(RULES).filter((rule) => !listedKind(rule))).toEqual([]);
  const rules = ["mutant-cut", "runs-disagree", "build-failed", "hidden-requirement"];
  const { read } = await verified({ a: { nop: finds(...rules.map((rule) => warning(rule))) } });
  const kinds = openFindings(await read("a")).map(({ kind }) => kind);
  expect(kinds).toEqual(["weak", "flaky", "broken", "unfair"]);
});

describe("coverage", () => {
  const idle = report("0 of 0 mutants ran.", { tried: { wrong: 0, caught: 0 } });

  test("a task on which no wrong work was tried is partial, and is not exported", async () => {
    const cheats = report("", { tried: { wrong: 2, caught: 2, fair: 3, accepted: 3 } });
    const { workspace, read } = await verified({
      a: { mutants: idle },
      b: { mutants: idle, tamper: cheats },
    });
    const [a, b] = [await read("a"), await read("b")];
    expect([a.verdict, b.verdict]).toEqual(["partial", "gold"]);
    expect(a.checks.find(({ name }) => name === "mutants")?.status).toBe("skipped");
    const task = await loadTask(workspace.resolve("a"));
    expect(judgeVerification({ task }, a, { route: "export" })).toMatchObject({
      reason: expect.stringContaining("No wrong work could be tried"),
    });
    expect(markdownReport([a, b])).toMatch(
      /no wrong work tried.*\n.*2\/2 wrong refused, 3\/3 fair/,
    );
    expect(junitReport([b], false)).toContain("The tests refused 2 of 2 wrong answers");
  });

  test("a search for leaks passes though it had no wrong work to try", async () => {
    await useBuiltCheckVersions();
    const { cli } = await verified({ a: { leak: idle } });
    expect((await cli("verify", "--strict", "--checks", "leak")).status).toBe(0);
  });

  test("--strict fails a partial verdict unless the user left the checks out", async () => {
    await useBuiltCheckVersions();
    const { cli } = await verified({ a: { mutants: idle } });
    const strict = await cli("verify", "--strict");
    expect(strict.stdout).toMatch(
      /mutants: No wrong work could be tried[^]*partial.*no wrong work tried/,
    );
    const others = [await cli("verify"), await cli("verify", "--strict", "--quick")];
    expect([strict, ...others].map(({ status }) => status)).toEqual([1, 0, 0]);
  });
});

describe("one defect is one finding", () => {
  test("checks that show one defect keep their status, and one waiver covers it", async () => {
    const defect = "0 /app/out.csv";
    const { workspace, read } = await verified({
      a: {
        static: finds(warning("answers-in-image")),
        mutants: finds(warning("mutant-cut", { defect }), warning("mutant-garble", { defect })),
        leak: finds(warning("leak-answer")),
      },
    });
    const before = await read("a");
    const open = openFindings(before);
    expect(open.map((one) => [one.rule, one.alsoShownBy?.map(({ rule }) => rule)])).toEqual([
      ["mutant-cut", ["mutant-garble"]],
      ["leak-answer", ["answers-in-image"]],
    ]);
    expect(before.checks[0]).toMatchObject({ status: "warn", findings: [] });
    for (const { id } of open) await waive(workspace, [workspace.resolve("a")], id, "Harmless.");
    expect((await read("a")).verdict).toBe("gold");
  });

  test("an assertion moves a finding off test.sh, and leaves its id as it was", async () => {
    const assertion = { name: "test_rows", file: "tests/test_out.py", line: 7 };
    const found = warning("mutant-cut", { file: "tests/test.sh", assertion });
    const { read } = await verified({ a: { mutants: finds(found) } });
    const id = hashText(["mutants", found.rule, "tests/test.sh", found.message].join("\0"));
    expect(openFindings(await read("a"))).toMatchObject([
      { id: id.slice(0, 8), file: "tests/test_out.py", line: 7 },
    ]);
  });
});

test("an exposed finding is told once for many tasks, below their own faults", async () => {
  await useBuiltCheckVersions();
  const cheat = finds(warning("planted", { kind: "exposed", template: "aa", script: "touch x" }));
  const own = finds(warning("mutant-cut"));
  const { cli, read } = await verified({
    a: { nop: cheat },
    b: { nop: cheat },
    c: { nop: cheat, mutants: own },
  });
  expect(openFindings(await read("c")).map(({ kind }) => kind)).toEqual(["weak", "exposed"]);
  const { stdout } = await cli("verify", "--markdown", "report.md");
  expect(stdout.match(/Seen by [\w-]+/g)).toEqual(["Seen by mutant-cut", "Seen by planted"]);
  expect(stdout).toMatch(/\$ touch x\n +Template aa: a, b, c/);
  expect((await cli("verify", "--json")).json().exposed).toMatchObject([
    { tasks: ["a", "b", "c"] },
  ]);
  const queue = await cli("review");
  expect(queue.stdout).toMatch(
    /^.* mutant-cut, weak\n[^]*\(warn, 3 tasks, 1 grader template\) planted[^]*\nc +flagged.*\na /,
  );
});

test("graders that differ only in comments and packages have one template", async () => {
  const templateOf = async (script: string) => {
    const { task } = await taskWith({ "tests/test.sh": `#!/bin/bash\n${script}\n` });
    return (await enrich(finds(warning("x", { kind: "exposed" })), task)).findings[0]!.template;
  };
  const plain = await templateOf("pip install pytest\npytest /tests");
  expect(await templateOf("# Go.\npip install pytest \\\n numpy\n\npytest  /tests")).toBe(plain);
  expect(await templateOf("pip install pytest\npython -m pytest /tests")).not.toBe(plain);
});

describe("the assertion at fault", () => {
  const PYTEST = `import json
OUT = "/app/out.json"

def load():
    return json.load(open(OUT))

def test_exists():
    assert os.path.exists(OUT)

def test_total():
    data = load()
    assert "total" in data
    assert data["total"] >= 0

def test_other():
    assert open("/app/other.txt").read() == "x"
`;
  const files = { "tests/test_out.py": PYTEST, "tests/test.sh": "pytest /tests/test_out.py\n" };
  const file = "tests/test_out.py";

  test("for wrong work, it is the one on the file's content, through constants and helpers", async () => {
    const { task, code } = await taskWith(files);
    const scene = {
      stepIndex: 0,
      solved: true,
      mutation: { kind: "empty", path: "/app/out.json" },
    } as const;
    const { findings } = await enrich(finds(warning("mutant-empty", { scene })), task);
    expect(findings[0]?.assertion).toEqual({ name: "test_total", file, line: 13 });
    expect(assertionOn(code, "/app/other.txt")).toEqual({ name: "test_other", file, line: 16 });
    expect(assertionOn(code, "/app/unread.txt")).toBeUndefined();
  });

  test("a test of values goes before one of form, and an import names its module", async () => {
    const text = [
      "from fold import merge",
      "def test_correct():\n    assert merge([1]) == [1]",
      "def test_format():\n    assert isinstance(merge([]), list)",
    ].join("\n");
    const { code } = await taskWith({ [file]: text });
    expect(assertionOn(code, "/app/fold.py")).toEqual({ name: "test_correct", file, line: 3 });
  });

  test("in a plain script it is the line that tests the file", async () => {
    const script = 'out=/app/out.txt\n[ -f "$out" ] || exit\ngrep -q 42 "$out" && echo 1\n';
    const { code } = await taskWith({ "tests/test.sh": script });
    expect(assertionOn(code, "/app/out.txt")).toMatchObject({ file: "tests/test.sh", line: 3 });
  });

  test("for right work, it is the line at which the failed test stopped", async () => {
    const { code } = await taskWith(files);
    const tests = [{ name: "test_out.py::test_total[a]", status: "failed" } as const];
    const output = "../tests/test_out.py:16: AssertionError\n/tests/test_out.py:12: AssertionError";
    expect(failedAssertion(code, { tests, output })).toEqual({
      name: "test_total",
      file,
      line: 12,
    });
    expect(failedAssertion(code, { tests, output: "" })?.line).toBe(10);
    const traceback = '  File "/tests/test_out.py", line 16, in test_other';
    expect(failedAssertion(code, { tests: [], output: traceback })?.name).toBe("test_other");
  });
});

test("a scene's script zeroes the same digests as the mutation", () => {
  const text = `md5 ${"c0ffee12".repeat(4)}\nSHA256=${"AB:".repeat(31)}CD\nserial 12ab\n`;
  const file = path.join(tempFolder({ "my file": text }), "my file");
  const script = scriptOf({ stepIndex: 0, mutation: { kind: "zero-digests", path: file } })!;
  execFileSync("bash", ["-c", script]);
  const zeroed = `md5 ${"0".repeat(32)}\nSHA256=${"00:".repeat(30)}AB:CD\nserial 12ab\n`;
  expect([fs.readFileSync(file, "utf8"), withZeroDigests(text)]).toEqual([zeroed, zeroed]);
});

test.each<[Partial<Mutation>, string | undefined]>([
  [{ kind: "empty" }, ""],
  [{ kind: "halve" }, "new "],
  [{ kind: "scramble" }, "arj grkg"],
  [{ kind: "undo" }, "old"],
  [{ kind: "write", text: "it's 100%\n" }, "it's 100%\n"],
  [{ kind: "replace", offset: 4, from: "te", to: "'%\\\xc3\xa9" }, "new '%\\éxt"],
])("a scene's script makes the change %o", (change, expected) => {
  const folder = tempFolder({ "my file": "old" });
  const file = path.join(folder, "my file");
  const mutation = { path: file, ...change } as Mutation;
  const script = scriptOf({ stepIndex: 0, solved: true, mutation })!
    .replace("bash /solution/solve.sh", "printf 'new text' > 'my file'")
    .replaceAll("/tmp/envwright-before", "saved");
  execFileSync("bash", ["-c", script], { cwd: folder });
  expect(fs.readFileSync(file, "utf8")).toBe(expected);
});
