import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { openParquet } from "../../../extension/core/datasets/parquet/read";
import { Runtime } from "../../../extension/core/environment/runtime";
import { hashTask } from "../../../extension/core/task/hash";
import { lossesInSkyRl, packDraft } from "../../../extension/core/training/export/parquet";
import { type DatasetInput, exportDataset } from "../../../extension/core/use-cases/export";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { addOddFiles, importInto, writeRows } from "../../support/datasets";
import { tb1Files } from "../../support/terminal-bench";
import { storeVerdict } from "../../support/verdicts";
import { taskFiles, tempFolder } from "../../support/workspace";

/** Every task is gold but "unverified", and "odd" has a program, a link and an empty folder. */
async function workspaceOf(...names: string[]) {
  const all = [...names, "odd", "unverified"];
  const each = all.map((name) =>
    taskFiles(`tasks/${name}`, { "instruction.md": `${name} `.repeat(9) }),
  );
  const [root, outside] = [tempFolder(Object.assign({}, ...each)), tempFolder()];
  addOddFiles(path.join(root, "tasks/odd"));
  const workspace = await Workspace.open(root);
  for (const name of all.slice(0, -1))
    await storeVerdict(workspace, path.join(root, "tasks", name));
  const run = (out: string, input: Partial<DatasetInput> = {}) =>
    exportDataset(
      new Runtime(workspace),
      { paths: [], out: path.join(outside, out), ...input },
      silentOperation(),
    );
  return { root, outside, run };
}

test("a parquet export passes the same gate, has the same manifest, and imports to the same hashes", async () => {
  const { root, outside, run } = await workspaceOf("plain");
  const { skipped, warnings } = await run("set.parquet");
  expect(skipped).toEqual((await run("folder")).skipped);
  expect(skipped).toMatchObject([{ path: "tasks/unverified" }]);
  expect(warnings).toMatchObject([
    {
      path: "tasks/odd",
      message: expect.stringContaining("SkyRL drops the link environment/alias"),
    },
    { path: "tasks/odd", message: expect.stringContaining("the run bit of environment/tool") },
  ]);
  expect(fs.readdirSync(outside)).toEqual(["folder", "set.parquet"]);

  const { metadata } = await openParquet(path.join(outside, "set.parquet"));
  const comparable = (text = "") =>
    JSON.parse(text, (key, value) => (/^(createdAt|checksum|warnings)$/.test(key) ? 0 : value));
  expect(comparable(metadata.key_value_metadata?.[0]?.value)).toEqual(
    comparable(fs.readFileSync(path.join(outside, "folder/manifest.json"), "utf8")),
  );
  expect((await importInto(outside, "set.parquet")).imported).toEqual(["odd", "plain"]);
  expect(await hashTask(path.join(outside, "tasks/odd"))).toEqual(
    await hashTask(path.join(root, "tasks/odd")),
  );
});

test("the sides of a hold-out stay apart in the file, and when it is imported", async () => {
  const { outside, run } = await workspaceOf(..."abcdefgh");
  const { tasks } = await run("set.parquet", { holdOut: 0.5 });
  expect(new Set(tasks.map(({ split }) => split)).size).toBe(2);
  expect((await importInto(outside, "set.parquet")).imported).toEqual(
    tasks.map(({ folder }) => folder).sort(),
  );
});

test("only an earlier export is replaced, and only when asked", async () => {
  const { outside, run } = await workspaceOf();
  await run("set.parquet");
  await expect(run("set.parquet")).rejects.toThrow(/holds an earlier export/);
  expect((await run("set.parquet", { replaces: true })).tasks).toHaveLength(1);
  writeRows(path.join(outside, "set.parquet"), [["theirs", null]]);
  await expect(run("set.parquet", { replaces: true })).rejects.toThrow(/no export wrote/);
});

test("what a parquet file or SkyRL would lose is named", async () => {
  const draft = tempFolder({
    ...taskFiles("steps", { "instruction.md": undefined }),
    "hooks/a.py": "",
  });
  expect(await lossesInSkyRl(path.join(draft, "steps"))).toEqual([
    expect.stringContaining("no instruction.md"),
  ]);
  await expect(packDraft(draft, [], silentOperation())).rejects.toThrow(
    /needs hooks beside its tasks/,
  );
});

test("a script that is only handed to a shell needs no run bit, so our own graders get no warning", async () => {
  const root = tempFolder({
    ...tb1Files("old"),
    ...taskFiles("own", {
      "tests/test.sh": '. "$(dirname "$0")/sourced.sh"\nbash -e /tests/handed.sh\n/tests/run.sh\n',
      ...{ "tests/sourced.sh": "", "tests/handed.sh": "", "tests/run.sh": "" },
    }),
  });
  expect(await lossesInSkyRl(path.join(root, "own"))).toEqual([
    expect.stringContaining("tests/run.sh when"),
  ]);
  await importInto(root, "old");
  expect(await lossesInSkyRl(path.join(root, "tasks/old"))).toEqual([]);
});
