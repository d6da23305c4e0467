import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { findTasks } from "../../extension/core/task/discover";
import { convertTaskYaml } from "../../extension/core/task/import/task-yaml";
import { subfolders } from "../../extension/core/files/files";
import { CORPUS } from "../support/peers";
import { harborReads, weRead } from "./harbor";

function expectSameReading(files: string[], texts: string[]): void {
  expect(files.length).toBeGreaterThan(20);
  harborReads(texts).forEach((theirs, index) => {
    expect.soft(theirs, `Harbor accepts ${files[index]}`).not.toBeNull();
    expect.soft(weRead(texts[index]!), files[index]).toEqual(theirs);
  });
}

test("every task.toml of the corpus is read with Harbor's values", async () => {
  const files = (await findTasks(CORPUS)).map((folder) => path.join(folder, "task.toml"));
  expectSameReading(
    files,
    files.map((file) => fs.readFileSync(file, "utf8")),
  );
});

test("every task.yaml of the corpus becomes a task.toml that Harbor reads as we do", async () => {
  const folders = await subfolders(path.join(CORPUS, "tb1-tasks"));
  const files = folders.map((folder) => path.join(folder, "task.yaml"));
  const convert = (file: string) =>
    convertTaskYaml(fs.readFileSync(file, "utf8"), {}).files["task.toml"]!;
  expectSameReading(files, files.map(convert));
});
