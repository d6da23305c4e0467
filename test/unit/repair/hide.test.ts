import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { hide } from "../../../extension/core/repair/hide/hide";
import { cutCommits } from "../../../extension/core/repair/hide/history";
import { needingKey, rightAnswer } from "../../../extension/core/repair/hide/key-work";
import { targetsOf } from "../../../extension/core/repair/hide/targets";
import { readLintInput } from "../../../extension/core/task/lint/lint";
import type { Echo } from "../../../extension/core/verify/results/verdict";
import { type Files, gradeBy, taskFiles, tempFolder } from "../../support/workspace";

const DOCKERFILE = "environment/Dockerfile";
const KEY = "/app/expected.txt";
const CONTENT = "total 42\n";
const COPIED = {
  [DOCKERFILE]: `FROM a:1\nCOPY data/expected.txt ${KEY}\nWORKDIR /app\n`,
  "environment/data/expected.txt": CONTENT,
  "tests/test.sh": gradeBy(`cmp ${KEY} /app/answer.txt && [ ! -e ${KEY}.bak/x ]`),
};

async function hidden(changes: Files, rule = "leak-key", file = KEY) {
  const input = await readLintInput(tempFolder(taskFiles(".", { ...COPIED, ...changes })));
  const files = new Map([[file, { content: Buffer.from(CONTENT), mode: 0o644 }]]);
  return hide(input, targetsOf([{ rule, paths: [file] }]), { files });
}

describe("a key", () => {
  test("that was copied in moves to the tests, which read it there", async () => {
    const { texts, copies, removed } = await hidden({});
    expect(texts).toEqual({
      [DOCKERFILE]: "FROM a:1\nWORKDIR /app\n",
      "tests/test.sh": gradeBy(`cmp /tests/hidden${KEY} /app/answer.txt && [ ! -e ${KEY}.bak/x ]`),
    });
    expect(copies.get(`tests/hidden${KEY}`)?.content.toString()).toBe(CONTENT);
    expect(removed).toEqual(["environment/data/expected.txt"]);
  });

  test.each([
    ["the build makes", `RUN echo total 42 > ${KEY}`],
    ["the build uses", `COPY data/expected.txt /app/\nRUN chmod 644 ${KEY}`],
    ["is all that a copied folder holds", "COPY data /app"],
  ])("that %s is deleted at the end of the build", async (_, lines) => {
    const { texts, removed } = await hidden({ [DOCKERFILE]: `FROM a:1\n${lines}\nUSER ann\n` });
    expect(texts[DOCKERFILE]).toMatch(
      /\nUSER root\n.*\nRUN rm -f \/app\/expected.txt\nUSER ann\n$/,
    );
    expect(removed).toEqual([]);
  });

  test.each([
    ['open(APP / "expected.txt")', `open(APP / "/tests/hidden${KEY}")`],
    ['open(f"{APP}/expected.txt")', `open(f"/tests/hidden${KEY}")`],
    ['run("cat ${ROOT}/app/expected.txt")', `run("cat /tests/hidden${KEY}")`],
  ])("is found where the tests put its path together: %s", async (code, changed) => {
    const { texts } = await hidden({
      "tests/test.sh": gradeBy("python3 /tests/t.py"),
      "tests/t.py": code,
    });
    expect(texts["tests/t.py"]).toBe(changed);
  });

  test("is declined where the tests come to it in another way", async () => {
    const listing = { "tests/test.sh": gradeBy("cat /app/*.txt | uniq -d | grep .") };
    await expect(hidden(listing)).rejects.toThrow("not plain where the tests open");
  });

  test("whose values the check copied gives a cheat that needs it, and an answer that does not", () => {
    const cwd = tempFolder({ key: CONTENT });
    const files = new Map([["key", { content: Buffer.from(CONTENT), mode: 0o644 }]]);
    const finding = (script: string) => ({ rule: "leak-key", paths: ["key"], script }) as Echo;
    const output = (script = "") =>
      execFileSync("bash", ["-c", script], { cwd, stdio: "pipe" }).toString();
    const cheat = needingKey(finding("# The values are those of key.\necho 42"), { files }).script;
    expect(output(cheat)).toBe("42\n");
    fs.writeFileSync(path.join(cwd, "key"), "total 0\n");
    expect(output(cheat)).toBe("");
    expect(output(rightAnswer(finding("cat < key"), { files })[0]?.work.script)).toBe(CONTENT);
    expect(rightAnswer(finding("cat < key > a.sh\nchmod +x a.sh"), { files })).toEqual([]);
  });

  test("that the tests do not read only leaves the image", async () => {
    const { copies, removed } = await hidden({
      "tests/test.sh": `${gradeBy("grep 42 /app/answer.txt")}# As in expected.txt.\n`,
    });
    expect([copies.size, removed.length]).toEqual([0, 1]);
  });

  test("that the instruction names stays as a sample without its values", async () => {
    const instruction = "Write it in the format of `expected.txt`.\n";
    const { texts, removed } = await hidden({ "instruction.md": instruction });
    expect(texts["environment/data/expected.txt"]).toBe("total 0\n");
    expect(texts["instruction.md"]).toMatch(/^Write it.*\n\n.*shows only the format/);
    expect(texts["tests/test.sh"]).toContain(`/tests/hidden${KEY}`);
    expect(removed).toEqual([]);
  });

  test("is declined if each build may make another", async () => {
    const making = (code: string) => ({
      [DOCKERFILE]: "FROM a:1\nCOPY make.py .\nRUN python3 make.py\n",
      "environment/make.py": `import random\n${code}write(random.randint(1, 99))\n`,
    });
    await expect(hidden(making(""))).rejects.toThrow("would not fit the next build");
    expect((await hidden(making("random.seed(7)\n"))).copies.size).toBe(1);
  });
});

describe("a trusted input", () => {
  const INPUT = { [DOCKERFILE]: "FROM a:1\nCOPY in.txt /app/\n", "environment/in.txt": CONTENT };

  test("stays in the image, and the tests put back their own", async () => {
    const { texts, copies, removed } = await hidden(INPUT, "tamper-input", "/app/in.txt");
    expect(Object.keys(texts)).toEqual(["tests/test.sh"]);
    expect(texts["tests/test.sh"]).toContain("\nrestore /app/in.txt\n");
    expect([...copies.keys(), ...removed]).toEqual(["tests/hidden/app/in.txt"]);
  });

  test("is declined where changing it may be the work", async () => {
    await expect(
      hidden({ ...INPUT, "solution/solve.sh": undefined }, "tamper-input", "/app/in.txt"),
    ).rejects.toThrow("With no oracle");
  });
});

test.each([
  [false, ["main", "side", "v1"]],
  [true, ["main", "v1"]],
])("later commits are cut, wherever they are kept (wholly: %s)", (wholly, kept) => {
  const cwd = tempFolder();
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null" };
  const sh = (script: string) =>
    execFileSync("sh", ["-ec", script], { cwd, env, stdio: "pipe" }).toString();
  sh(`git init -qb main; git config user.name a; git config user.email a@example.org
    save() { echo "$1" > file; git add file; git commit -qm "$1"; }
    save first; git tag v1; git checkout -qb side; save beside; git checkout -q main; save start
    git checkout -qb fix; save SECRET-branch; git tag -am v2 v2
    git update-ref refs/remotes/origin/main HEAD; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
    git checkout -q main; save SECRET-reset; git reset -q --hard HEAD~; git gc -q
    echo SECRET-stash > file; git stash -q; echo SECRET-loose | git hash-object -w --stdin
    echo edited > file`);
  sh(cutCommits({ path: path.join(cwd, ".git"), wholly }).join(" && "));
  expect(sh("git cat-file --batch-all-objects --batch; git reflog --all")).not.toContain("SECRET");
  expect(sh("git for-each-ref --format='%(refname:short)'").trim().split("\n")).toEqual(kept);
  expect(sh("git fsck; git log --format=%s")).toBe("start\nfirst\n");
  expect(fs.readFileSync(path.join(cwd, "file"), "utf8")).toBe("edited\n");
});
