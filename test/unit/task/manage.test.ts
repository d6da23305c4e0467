import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { lintTask } from "../../../extension/core/task/lint/lint";
import { listTasks } from "../../../extension/core/task/listing";
import {
  duplicateTask,
  planDeletion,
  renameTask,
  reparentChildren,
} from "../../../extension/core/task/manage";
import { loadTask } from "../../../extension/core/task/task";
import {
  createTask,
  type TemplateName,
  TEMPLATES,
} from "../../../extension/core/task/templates/templates";
import { hashFolder } from "../../../extension/core/files/tree";
import { runCli } from "../../support/cli";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { type Files, taskFiles, tempFolder } from "../../support/workspace";

const childOf = (parent: string): string => `[metadata.envwright]\nparent = "${parent}" # why\n`;
const harness = (task: string): string =>
  `{\n  "version": 1,\n  "task": "${task}",\n  "layers": [{ "stage": ["ls ../../tasks/a"] }, { "chain": "${task}" }]\n}\n`;

function family(more: Files = {}) {
  const root = tempFolder({
    ...taskFiles("tasks/a", { "task.toml": '# Mine\n[task]\nname = "org/a"\n' }),
    ...taskFiles("tasks/b", { "task.toml": childOf("a").replaceAll("\n", "\r\n") }),
    ...taskFiles("tasks/c", { "task.toml": childOf("b") }),
    "harnesses/h/harness.json": harness("../../tasks/a"),
    ...more,
  });
  const at = (file: string): string => path.join(root, file);
  return { root, at, read: (file: string) => fs.readFileSync(at(file), "utf8") };
}

describe("a new task", () => {
  test.each(Object.keys(TEMPLATES))("from the %s template has no finding", async (name) => {
    const folder = path.join(tempFolder(), "ma tâche");
    await createTask(folder, name as TemplateName);
    expect(await lintTask(folder)).toEqual([]);
  });

  test.each([
    ["tasks/a", "already-exists"],
    ["tasks/a/tests/inner", "inside-a-task"],
    ["tasks/.hidden", "invalid-name"],
    ["tasks/what?", "invalid-name"],
  ])("at %s is refused, and nothing changes", async (place, code) => {
    const { root, at } = family();
    const before = await hashFolder(root);
    await expect(createTask(at(place), "shell")).rejects.toMatchObject({ failure: { code } });
    expect(await hashFolder(root)).toBe(before);
  });
});

test("a duplicate keeps its parent, run bits and comments, and gets a package name of its own", async () => {
  const { at, read } = family();
  await duplicateTask(await Workspace.open(at(".")), at("tasks/b"), at("tasks/b2"));
  expect((await loadTask(at("tasks/b2"))).hash).toBe((await loadTask(at("tasks/b"))).hash);
  await duplicateTask(await Workspace.open(at(".")), at("tasks/a"), at("tasks/été 2"));
  expect(read("tasks/été 2/task.toml")).toContain('# Mine\n[task]\nname = "org/ete-2"\n');
  expect((await loadTask(at("tasks/été 2"))).config.metadata.envwright).toEqual({
    copy_of: { path: "tasks/a", hash: (await loadTask(at("tasks/a"))).hash },
  });
});

describe("a rename", () => {
  test("follows the task in children and harnesses, and changes nothing else", async () => {
    const { root, at, read } = family();
    await renameTask(await Workspace.open(root), at("tasks/a"), "z");
    expect(read("tasks/z/task.toml")).toBe('# Mine\n[task]\nname = "org/z"\n');
    expect(read("tasks/b/task.toml")).toBe(childOf("z").replaceAll("\n", "\r\n"));
    expect(read("tasks/c/task.toml")).toBe(childOf("b"));
    expect(read("harnesses/h/harness.json")).toBe(harness("../../tasks/z"));
  });

  test("does not depend on the workspace's settings", async () => {
    const { root, at } = family({ "envwright.toml": "[" });
    expect((await renameTask(Workspace.withoutSettings(root), at("tasks/c"), "z")).folder).toBe(
      at("tasks/z"),
    );
  });

  test("leaves the children of a namesake alone", async () => {
    const { root, at, read } = family({
      ...taskFiles("other/a"),
      ...taskFiles("other/d", { "task.toml": childOf("a") }),
    });
    await renameTask(await Workspace.open(root), at("tasks/a"), "z");
    expect(read("other/d/task.toml")).toBe(childOf("a"));
  });

  test.each<[string, Files, string]>([
    ["b", {}, "already-exists"],
    ["../z", {}, "invalid-name"],
  ])("to %s that cannot be made changes nothing", async (name, files, code) => {
    const { root, at } = family(files);
    const before = await hashFolder(root);
    await expect(renameTask(await Workspace.open(root), at("tasks/a"), name)).rejects.toMatchObject(
      {
        failure: { code },
      },
    );
    expect(await hashFolder(root)).toBe(before);
  });
});

describe("a deletion", () => {
  async function parentsAfterDeleting(name: string, more: Files = {}) {
    const { root, at } = family(more);
    const plan = await planDeletion(root, at(`tasks/${name}`));
    fs.rmSync(at(`tasks/${name}`), { recursive: true });
    await reparentChildren(plan);
    return (await listTasks(root)).map((task) => task.failure?.code ?? task.parent);
  }

  test("finds the children of a task that was renamed outside", async () => {
    const { root, at } = family({ "envwright.toml": "" });
    const { children } = await planDeletion(root, at("tasks/a"));
    fs.renameSync(at("tasks/a"), at("tasks/other"));
    expect(children).not.toEqual([]);
    expect((await planDeletion(root, at("tasks/other"))).children).toEqual(children);
  });

  test("names the harnesses that it would leave without a task", async () => {
    const { root, at } = family();
    expect((await planDeletion(root, at("tasks/a"))).harnesses).toEqual([
      at("harnesses/h/harness.json"),
    ]);
  });

  test("hands children to their grandparent", async () => {
    expect(await parentsAfterDeleting("b")).toEqual([undefined, "a"]);
  });

  test.each([
    childOf("a"),
    'metadata.envwright.parent = "a"',
    '[metadata]\nenvwright = { parent = "a", generation = 1 }',
    '[metadata]\nenvwright = { generation = 1, parent = "a" }',
    '[metadata]\nenvwright = { parent = "a" }',
  ])("of a root makes a root of %j", async (text) => {
    expect(await parentsAfterDeleting("a", { "tasks/b/task.toml": text })).toEqual([
      undefined,
      "b",
    ]);
  });
});

test("a listing shows a broken task at its line, and hides no other", async () => {
  const root = tempFolder({
    "a/task.toml": Buffer.from('\uFEFF[metadata]\r\ntags = ["é"]\r\n', "utf16le"),
    "b/task.toml": '\n[environment]\nmemory = "2GB"\n',
    "c/task.toml/file": "",
    "d/task.toml": "#".repeat(5 * 1024 ** 2),
    "e/task.toml": "",
    "e/environment/fixture/task.toml": "",
    ".envwright/proposals/1/task.toml": "",
  });
  const rows = (await listTasks(root)).map(({ name, tags, failure }) =>
    [name, ...tags, failure?.code, failure?.line].filter(Boolean).join(" "),
  );
  expect(rows).toEqual(["a é", "b invalid-setting 3", "c special-file", "d too-large", "e"]);
});

test("the command line creates, duplicates, renames and shows a task", async () => {
  const root = tempFolder();
  for (const args of ["new a", "duplicate tasks/a b", "rename tasks/b c"])
    expect((await runCli(root, args.split(" "))).status, args).toBe(0);
  expect(fs.readdirSync(path.join(root, "tasks"))).toEqual(["a", "c"]);
  expect((await runCli(root, ["show", "tasks/c", "--json"])).json().name).toMatch(/\bc$/);
  const again = await runCli(root, ["new", "a"]);
  expect([again.status, again.stderr]).toEqual([2, expect.stringContaining("already exists")]);
});
