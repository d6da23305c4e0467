import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { deleteTask, effectsOfDeleting } from "../../../extension/core/use-cases/authoring";
import { runCli } from "../../support/cli";
import { tb1Files } from "../../support/terminal-bench";
import { taskFiles, tempFolder } from "../../support/workspace";

test("from a subfolder, new tasks go to the workspace's tasks/, and paths print as typed there", async () => {
  const root = tempFolder({ "envwright.toml": "", ...tb1Files("notes/old") });
  const notes = path.join(root, "notes");
  expect((await runCli(notes, ["new", "a"])).stdout).toContain('"envwright verify ../tasks/a"');
  expect((await runCli(notes, ["import", "old", "--json"])).json().imported).toMatchObject([
    { path: "tasks/old" },
  ]);
  fs.rmSync(path.join(root, "tasks/a/instruction.md"));
  expect((await runCli(notes, ["lint", "../tasks/a"])).stdout).toContain(
    " ../tasks/a/instruction.md",
  );
});

test("a failure's action is worded on standard error and in --json", async () => {
  const { stderr, json } = await runCli(tempFolder(), ["lint", "--json"]);
  expect(stderr).toContain('"envwright new NAME"');
  expect(json().error.remedy).toContain('"envwright new NAME"');
});

test("children get another parent only once their parent is gone", async () => {
  const childOf = (parent: string) => `[metadata.envwright]\nparent = "${parent}"\n`;
  const root = tempFolder({
    ...taskFiles("a", { "task.toml": '[task]\nname = "org/a"\n' }),
    ...taskFiles("b", { "task.toml": childOf("a") }),
    ...taskFiles("c", { "task.toml": childOf("b") }),
  });
  const [a, b, c] = ["a", "b", "c"].map((name) => path.join(root, name)) as [
    string,
    string,
    string,
  ];
  const config = () => fs.readFileSync(path.join(c, "task.toml"), "utf8");
  expect((await effectsOfDeleting(root, [a, b])).children).toEqual([c]);
  await expect(deleteTask(root, b, () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  expect(config()).toBe(childOf("b"));
  expect(await deleteTask(root, b, (gone) => fs.promises.rm(gone, { recursive: true }))).toEqual([
    c,
  ]);
  expect(config()).toBe(childOf("a"));
});
