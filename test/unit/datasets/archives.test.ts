import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { parquetWriteFile } from "hyparquet-writer";
import { describe, expect, onTestFinished, test } from "vitest";
import { SOURCE_LIMITS } from "../../../extension/core/datasets/limits";
import { hashText, TREE_LIMITS } from "../../../extension/core/files/tree";
import { hashTask } from "../../../extension/core/task/hash";
import {
  addOddFiles,
  importInto,
  type TarEntry,
  tarOf,
  tasksNamed,
  writeRows,
} from "../../support/datasets";
import { tb1Files } from "../../support/terminal-bench";
import { taskFiles, tempFolder } from "../../support/workspace";

function lower<Limits extends object>(limits: Limits, changes: Partial<Limits>): void {
  const before = { ...limits };
  Object.assign(limits, changes);
  onTestFinished(() => void Object.assign(limits, before));
}

describe("a tar file", () => {
  test.each(["tar", "tar.gz", "tar.xz", "tar.bz2", "tar.zst"])(
    "named .%s gives the tasks that were packed, and converts an old one",
    async (ending) => {
      const root = tempFolder({ ...tasksNamed("set", "a"), ...tb1Files("set/old") });
      addOddFiles(path.join(root, "set/a"));
      execFileSync("tar", ["-caf", `set.${ending}`, "./set"], { cwd: root });
      const result = await importInto(root, `set.${ending}`);
      expect(result.imported).toEqual(["a", "old"]);
      const bytes = fs.readFileSync(path.join(root, `set.${ending}`));
      expect(result.source.revision).toBe(`sha256:${hashText(bytes)}`);
      expect(await hashTask(path.join(root, "tasks/a"))).toEqual(
        await hashTask(path.join(root, "set/a")),
      );
      expect(fs.existsSync(path.join(root, "tasks/old/task.toml"))).toBe(true);

      fs.writeFileSync(
        path.join(root, "cut"),
        bytes.subarray(0, ending === "tar" ? 700 : bytes.length / 2),
      );
      await expect(importInto(root, "cut", { out: "other" })).rejects.toThrow(/damaged/);
      expect(fs.existsSync(path.join(root, "other"))).toBe(false);
    },
  );

  test("that is one task is named after the file, and macOS's extra files are left out", async () => {
    const extra = { "._task.toml": Buffer.from("0005160700020000", "hex"), "._mine": "text" };
    const root = tempFolder({ "one.tgz": gzipSync(await tarOf({ ...taskFiles("."), ...extra })) });
    expect((await importInto(root, "one.tgz")).imported).toEqual(["one"]);
    expect(
      fs.readdirSync(path.join(root, "tasks/one")).filter((name) => name.startsWith("._")),
    ).toEqual(["._mine"]);
  });

  test("fills a hard link from a task that is not imported", async () => {
    const link: TarEntry = { name: "y/b/copy", type: "link", linkname: "x/a/instruction.md" };
    const root = tempFolder({
      set: await tarOf({ ...tasksNamed("x", "a"), ...tasksNamed("y", "b") }, link),
    });
    expect((await importInto(root, "set", { subfolder: "y" })).imported).toEqual(["b"]);
    expect(fs.readFileSync(path.join(root, "tasks/b/copy"), "utf8")).toBe("a");
  });

  test.each<TarEntry>([
    { name: "../outside" },
    { name: "a/../../outside" },
    { name: "a\\..\\..\\outside" },
    { name: "/outside" },
    { name: "a/copy", type: "link", linkname: "../outside" },
  ])("with the entry %j is refused before anything is written", async (entry) => {
    const root = tempFolder({ set: await tarOf(tasksNamed(".", "a"), entry) });
    await expect(importInto(root, "set")).rejects.toThrow(/leads out of the source/);
    expect(fs.readdirSync(root)).toEqual(["set"]);
  });

  test("loses only the tasks whose links or files are unsafe", async () => {
    const outside = tempFolder();
    const link = (name: string, linkname: string): TarEntry => ({
      name,
      type: "symlink",
      linkname,
    });
    const names = ["absolute", "up", "chain", "circle", "through", "pipe", "sound"];
    const set = await tarOf(
      tasksNamed(".", ...names),
      link("absolute/l", outside),
      link("up/l", "../sound/task.toml"),
      ...[link("chain/here", "."), link("chain/l", "here/../missing")],
      link("circle/l", "l"),
      ...[link("through/l", outside), { name: "through/l/planted", text: "x" }],
      { name: "pipe/p", type: "fifo" },
      { name: "sound/setuid", mode: 0o4755 },
      { name: "sound/.git/config" },
    );
    const root = tempFolder({ set });
    const { imported, skipped } = await importInto(root, "set");
    expect(imported).toEqual(["sound"]);
    expect(Object.keys(skipped).sort()).toEqual(names.slice(0, -1).sort());
    expect(skipped).toMatchObject({ chain: "link-leaves-folder", pipe: "special-file" });
    expect(fs.readdirSync(outside)).toEqual([]);
    expect(fs.statSync(path.join(root, "tasks/sound/setuid")).mode & 0o4100).toBe(0o100);
    expect(fs.existsSync(path.join(root, "tasks/sound/.git"))).toBe(false);
  });

  test("skips a task past the limits, and is refused whole past its own", async () => {
    const root = tempFolder({
      set: await tarOf({ ...tasksNamed(".", "a", "b"), "a/big": "x".repeat(9000) }),
    });
    lower(TREE_LIMITS, { fileBytes: 1000 });
    expect(await importInto(root, "set")).toMatchObject({
      imported: ["b"],
      skipped: { a: "too-large" },
    });
    lower(SOURCE_LIMITS, { bytes: 5000 });
    await expect(importInto(root, "set")).rejects.toThrow(/The source holds more than/);
  });
});

describe("a parquet file", () => {
  test("gives each row's task, however it was packed, and skips a bad row", async () => {
    const root = tempFolder();
    const plain = await tarOf(taskFiles("."));
    writeRows(path.join(root, "set.parquet"), [
      ["plain", plain],
      ["group/zipped", gzipSync(plain)],
      ["wrapped", await tarOf(taskFiles("wrapped"))],
      ["old", await tarOf(tb1Files("."))],
      ["../outside", plain],
      [null, plain],
      ["empty", null],
      ["garbage", Buffer.alloc(2000, "x")],
      ["escapes", await tarOf(taskFiles("."), { name: "../outside" })],
      ["no-task", await tarOf({ "a.txt": "" })],
      ["plain", await tarOf(tasksNamed(".", "second"))],
    ]);
    const { imported, skipped } = await importInto(root, "set.parquet");
    expect(imported).toEqual(["old", "plain", "plain-row-11", "wrapped", "zipped"]);
    expect(skipped).toEqual({
      ...{ "row-5": "unsafe-path", "row-6": "invalid-name", empty: "invalid-archive" },
      ...{ garbage: "invalid-archive", escapes: "unsafe-path", "no-task": "no-tasks" },
    });
    expect(fs.readdirSync(root).sort()).toEqual(["set.parquet", "tasks"]);
  });

  test("gives the sample that a folder of the same tasks gives, and unpacks no other row", async () => {
    const names = Array.from({ length: 30 }, (_, index) => `t${index}`);
    const root = tempFolder(tasksNamed("set", ...names));
    const sample = async (source: string, out: string, size: number, seed?: number) =>
      (await importInto(root, source, { out, sample: size, seed })).imported;
    const five = await sample("set", "five", 5);
    expect(five).toHaveLength(5);
    expect(await sample("set", "nine", 9)).toEqual(expect.arrayContaining(five));
    expect(await sample("set", "seeded", 5, 1)).not.toEqual(five);

    const rows = names.map(async (name): Promise<[string, Buffer]> => [
      name,
      five.includes(name) ? await tarOf(tasksNamed(".", name)) : Buffer.alloc(9000, name),
    ]);
    writeRows(path.join(root, "set.parquet"), await Promise.all(rows));
    expect(await importInto(root, "set.parquet", { sample: 5 })).toMatchObject({ imported: five });
    expect((await importInto(root, "set.parquet", { sample: 5 })).skipped).toEqual({});
    for (const name of five)
      expect(fs.readFileSync(path.join(root, "tasks", name, "instruction.md"), "utf8")).toBe(name);
  });

  test("with other columns, cut short or with too large a page, is refused with the reason", async () => {
    const root = tempFolder({ "cut.parquet": "PAR1 and no more" });
    parquetWriteFile({
      filename: path.join(root, "chats.parquet"),
      columnData: [{ name: "prompt", data: ["a"] }],
    });
    await expect(importInto(root, "chats.parquet")).rejects.toThrow(/path and task_binary.*prompt/);
    await expect(importInto(root, "cut.parquet")).rejects.toThrow(/not a parquet file/);
    writeRows(path.join(root, "set.parquet"), [["a", await tarOf(taskFiles("."))]]);
    lower(SOURCE_LIMITS, { pageBytes: 1000 });
    await expect(importInto(root, "set.parquet")).rejects.toThrow(/a parquet page of more than/);
  });
});
