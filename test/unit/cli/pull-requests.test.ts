import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { createProgram } from "../../../extension/cli/program";
import { runCli } from "../../support/cli";
import { commitAll } from "../../support/git";
import { type Files, taskFiles, tempFolder, writeFiles } from "../../support/workspace";

const STOPS_EARLY =
  '#!/bin/bash\nset -e\n[ "$(cat /app/answer.txt)" = 42 ]\necho 1 > /logs/verifier/reward.txt\n';

function task(name: string, changes: Files = {}) {
  const settings = 'schema_version = "1.1"\n\n[agent]\ntimeout_sec = 120.0\n';
  const instruction = `Write the product of 6 and 7 to /app/answer.txt. This is ${name}.\n`;
  return taskFiles(name, { "task.toml": settings, "instruction.md": instruction, ...changes });
}

/** A repository whose workspace is one of its folders. */
function repository(...names: string[]) {
  const top = tempFolder({ "README.md": "Our tasks\n", "set/envwright.toml": "" });
  const root = path.join(top, "set");
  for (const name of names) writeFiles(root, task(name));
  commitAll(top);
  const run = (...args: string[]) => runCli(root, ["verify", "--checks", "static", ...args]);
  const verified = async (...args: string[]) => {
    const result = await run("--json", ...args);
    expect(result.status, result.stdout + result.stderr).toBe(0);
    return result.json().tasks.map((each: { path: string }) => each.path);
  };
  const remove = (file: string) => fs.rmSync(path.join(root, file), { recursive: true });
  return { top, root, run, verified, remove };
}

test("--changed takes the tasks that differ, committed or not, and passes over deleted ones", async () => {
  const names = ["same", "édité", "gone", "no-oracle", "moved", "waived", "approved", "run-bit"];
  const { top, root, run, verified, remove } = repository(...names.map((name) => `tasks/${name}`));
  expect((await run("--changed", "HEAD", "--strict")).stdout).toContain("no task to verify");

  writeFiles(root, { "tasks/édité/environment/fixture/task.toml": "", "../README.md": "More\n" });
  remove("tasks/gone");
  remove("tasks/no-oracle/solution");
  commitAll(top);
  fs.renameSync(path.join(root, "tasks/moved"), path.join(root, "tasks/here"));
  fs.chmodSync(path.join(root, "tasks/run-bit/solution/solve.sh"), 0o644);
  writeFiles(root, task("incoming/new"));
  writeFiles(root, { "reviews/tasks/waived.waivers.json": '{"version": 1, "waivers": []}' });
  await runCli(root, ["review", "reject", "tasks/approved", "--note", "No."]);

  const uncommitted = ["incoming/new", "tasks/here", "tasks/run-bit", "tasks/waived"];
  expect(await verified("--changed", "HEAD")).toEqual(uncommitted);
  expect((await verified("--changed", "HEAD^")).sort()).toEqual(
    [...uncommitted, "tasks/no-oracle", "tasks/édité"].sort(),
  );
  expect(await verified("--changed", "HEAD^", "incoming", "tasks/gone")).toEqual(["incoming/new"]);
});

test("--changed names what git cannot tell, and takes a change that deletes the last task", async () => {
  const { run, verified, remove } = repository("tasks/only");
  for (const revision of ["no-such-branch", "--output=x"]) {
    const { status, stderr } = await run(`--changed=${revision}`);
    expect([status, stderr]).toEqual([2, expect.stringContaining("does not know the revision")]);
  }
  expect((await run("--changed", "HEAD", "tsaks")).stderr).toContain("tsaks does not exist");
  remove("tasks");
  expect(await verified("--changed", "HEAD")).toEqual([]);

  const outside = await runCli(tempFolder(task("a")), ["verify", "--changed", "HEAD"]);
  expect([outside.status, outside.stderr]).toEqual([2, expect.stringContaining("in a repository")]);
});

test("a path to a changed file means its task", async () => {
  const { root, run, verified, remove } = repository("a", "b", "c", "gone");
  writeFiles(root, { "a/environment/fixture/task.toml": "" });
  remove("gone");
  remove("b/solution");
  const list = ["a/environment/fixture/task.toml", "b/solution/solve.sh", "gone/task.toml"];
  expect(await verified(...list, "../README.md")).toEqual(["a", "b"]);
  expect(await verified("gone/task.toml", "../README.md")).toEqual([]);
  expect(await verified("c/tests")).toEqual(["c"]);
  expect((await run("../README.md")).status).toBe(2);
  expect((await run("a", "c/typo.sh")).stderr).toContain("c/typo.sh does not exist");
});

test("annotations name the line, and a task's text starts no command of its own", async () => {
  const name = "a,b: 100%\n::error::planted";
  const root = tempFolder(task("plain", { "tests/test.sh": STOPS_EARLY }));
  fs.renameSync(path.join(root, "plain"), path.join(root, name));
  const annotations = async (...flags: string[]) => {
    await runCli(root, ["verify", "--checks", "static", "--annotations", "out", ...flags]);
    return fs.readFileSync(path.join(root, "out"), "utf8").trimEnd().split("\n");
  };
  const file = `${root}/a%2Cb%3A 100%25%0A%3A%3Aerror%3A%3Aplanted/tests/test.sh`;
  const lines = await annotations();
  expect(lines.filter((line) => !line.startsWith("::warning file="))).toEqual([]);
  expect(lines).toContainEqual(
    expect.stringContaining(`file=${file},line=3,title=broken%3A set-e-before-reward::`),
  );
  expect((await annotations("--strict"))[0]).toMatch(/^::error file=/);
});

test("the skill is installed on request, names real commands, and loses no edit", async () => {
  const root = tempFolder({ "envwright.toml": "" });
  const { files } = (await runCli(root, ["install-skill", "--json"])).json();
  const read = (file: string) => fs.readFileSync(path.join(root, file), "utf8");
  const [skill, copy] = files.map(read);
  expect(copy).toBe(skill);
  expect(parse(skill.split("---\n")[1])).toMatchObject({
    name: path.basename(path.dirname(files[0])),
  });
  const commands = (await createProgram()).commands.map((command) => command.name());
  const named = [...skill.matchAll(/`envwright ([a-z-]+)/g)].map(([, name]) => name);
  expect(named).toContain("verify");
  expect(commands).toEqual(expect.arrayContaining(named));

  writeFiles(root, { [files[1]]: "Our own rules.\n" });
  const refused = await runCli(root, ["install-skill"]);
  expect([refused.status, read(files[1])]).toEqual([2, "Our own rules.\n"]);
  expect(refused.stderr).toContain("--replace");
  await runCli(root, ["install-skill", "--replace"]);
  expect(read(files[1])).toBe(skill);
});
