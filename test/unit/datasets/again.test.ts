import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../../support/cli";
import { commitAll, importInto, tasksNamed } from "../../support/datasets";
import { tempFolder, writeFiles } from "../../support/workspace";

const remove = (root: string, name: string) =>
  fs.rmSync(path.join(root, name), { recursive: true });
const instruction = (root: string, name: string) =>
  fs.readFileSync(path.join(root, "tasks", name, "instruction.md"), "utf8");

test.each(["set", "set#main"])(
  "importing %s again brings what changed, and loses no edit",
  async (source) => {
    const root = tempFolder(
      tasksNamed("set", "same", "changed", "edited", "both", "deleted", "gone"),
    );
    commitAll(path.join(root, "set"));
    await importInto(root, source);
    writeFiles(root, {
      ...tasksNamed("set", "new"),
      "set/changed/instruction.md": "theirs",
      "set/both/instruction.md": "theirs",
      "tasks/edited/instruction.md": "mine",
      "tasks/both/README.md": "mine",
      "tasks/changed/tests/__pycache__/a.pyc": "no edit",
    });
    remove(root, "set/gone");
    remove(root, "tasks/deleted");
    commitAll(path.join(root, "set"));
    const untouched = fs.statSync(path.join(root, "tasks/same")).ino;
    const kept = [
      { folder: "both", local: "edited", changedUpstream: true },
      { folder: "deleted", local: "deleted", changedUpstream: false },
      { folder: "edited", local: "edited", changedUpstream: false },
    ];
    expect(await importInto(root, source)).toMatchObject({
      ...{ imported: ["new"], updated: ["changed"], unchanged: 1, kept, gone: ["gone"] },
    });
    expect(["changed", "edited", "both", "gone"].map((name) => instruction(root, name))).toEqual([
      ...["theirs", "mine", "both", "gone"],
    ]);
    expect(fs.statSync(path.join(root, "tasks/same")).ino).toBe(untouched);
    expect(await importInto(root, source, { replaces: true })).toMatchObject({
      imported: [],
      updated: [],
      kept,
    });

    remove(root, "tasks/both/README.md");
    expect(await importInto(root, source, { restores: true })).toMatchObject({
      ...{ imported: ["deleted"], updated: ["both"], kept: kept.slice(2) },
    });
  },
);

test("a sample leaves the rest of the source out, and still updates what came earlier", async () => {
  const root = tempFolder(tasksNamed("set", ..."abcdefgh"));
  const [first] = (await importInto(root, "set", { sample: 1 })).imported;
  writeFiles(root, { [`set/${first}/instruction.md`]: "theirs" });
  const again = await importInto(root, "set", { sample: 1, seed: 2 });
  expect(again).toMatchObject({ imported: [expect.any(String)], updated: [first], gone: [] });
});

test("another source replaces a task only when asked, and never an edited one", async () => {
  const root = tempFolder({ ...tasksNamed("v1", "a", "b"), ...tasksNamed("v2", "a", "b") });
  await importInto(root, "v1");
  writeFiles(root, { "v2/a/new": "", "v2/b/new": "", "tasks/b/instruction.md": "mine" });
  expect((await importInto(root, "v2")).skipped).toEqual({
    a: "already-exists",
    b: "already-exists",
  });
  expect(await importInto(root, "v2", { replaces: true })).toMatchObject({
    updated: ["a"],
    kept: [{ folder: "b" }],
  });
  expect(instruction(root, "b")).toBe("mine");
});

test("two parts of one source do not take each other's tasks for their own", async () => {
  const root = tempFolder({
    ...tasksNamed("set/x", "a", "b"),
    ...tasksNamed("set/y", "a"),
    "set/y/a/more": "",
  });
  await importInto(root, "set", { subfolder: "x" });
  expect(await importInto(root, "set", { subfolder: "y" })).toMatchObject({
    ...{ updated: [], gone: [], skipped: { a: "already-exists" } },
  });
});

test("namesakes all arrive, and a task keeps its folder when a namesake joins it", async () => {
  const root = tempFolder(tasksNamed("set/x", "a"));
  await importInto(root, "set");
  writeFiles(root, { ...tasksNamed("set/y", "a"), "set/y/a/more": "" });
  expect(await importInto(root, "set")).toMatchObject({
    imported: [expect.stringMatching(/^a-\w{6}$/)],
    unchanged: 1,
  });
});

test("a cancelled import goes on where it stopped, and an emptied folder is filled again", async () => {
  const root = tempFolder(tasksNamed("set", "a", "b", "c"));
  const stop = new AbortController();
  const report = (event: object) => "done" in event && event.done === 1 && stop.abort();
  await expect(importInto(root, "set", {}, { signal: stop.signal, report })).rejects.toThrow(
    /abort/,
  );
  expect(fs.readdirSync(path.join(root, "tasks"))).toEqual([".envwright-import.jsonl", "a"]);
  expect(await importInto(root, "set")).toMatchObject({ imported: ["b", "c"], unchanged: 1 });
  for (const name of "abc") remove(root, `tasks/${name}`);
  expect((await importInto(root, "set")).imported).toHaveLength(3);
});

test("the command says what it kept and what is gone, and does not import its own copies", async () => {
  const root = tempFolder(tasksNamed("set", "a", "b"));
  await importInto(root, ".");
  writeFiles(root, { "tasks/a/instruction.md": "mine" });
  remove(root, "set/b");
  const { stdout, status } = await runCli(root, ["import", "."]);
  expect(stdout).toMatch(/^kept +tasks\/a\n.*edited here.*\ngone +tasks\/b\n/);
  expect(stdout).toContain("0 tasks imported, 1 kept, 1 gone upstream, 0 skipped.");
  expect(status).toBe(0);
});
