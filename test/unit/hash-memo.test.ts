import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { HashMemo } from "../../extension/core/task/hash-memo";
import { hashTask } from "../../extension/core/task/hash";
import { cacheFile } from "../../extension/core/files/user-cache";
import { tempFolder } from "../support/workspace";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** Makes every file count as old, and waits out the file system's tick, as real age would. */
async function letSettle() {
  vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  await sleep(25);
}

const EDITS: Record<string, (at: (file: string) => string) => void> = {
  "an edit that keeps the size and the time": (at) => {
    const { atime, mtime } = fs.statSync(at("task/deep/a"));
    fs.writeFileSync(at("task/deep/a"), "2");
    fs.utimesSync(at("task/deep/a"), atime, mtime);
  },
  "a new file": (at) => fs.writeFileSync(at("task/deep/b"), ""),
  "a deletion": (at) => fs.rmSync(at("task/deep/a")),
  "a run bit": (at) => fs.chmodSync(at("task/deep/a"), 0o755),
  "a link to another folder": (at) => {
    fs.unlinkSync(at("link"));
    fs.symlinkSync("other", at("link"));
  },
};

test.each(Object.keys(EDITS))("a remembered hash gives way to %s", async (name) => {
  const root = tempFolder({ "task/deep/a": "1", "other/deep/a": "3" });
  const at = (file: string) => path.join(root, file);
  fs.symlinkSync("task", at("link"));
  await letSettle();
  const memo = await HashMemo.open(root);
  const before = await memo.hashOf(at("link"));
  EDITS[name]?.(at);
  const after = await memo.hashOf(at("link"));
  expect(after).not.toEqual(before);
  expect(after).toEqual(await hashTask(at("link")));
});

test("the next process takes settled hashes from the file, and outlives its damage", async () => {
  vi.stubEnv("XDG_CACHE_HOME", tempFolder());
  const names = Array.from({ length: 200 }, (_, index) => `t${index}`);
  const root = tempFolder(Object.fromEntries(names.map((name) => [`${name}/a`, name])));
  const file = cacheFile("hashes", root);
  await letSettle();
  const first = await HashMemo.open(root);
  for (const name of names) await first.hashOf(path.join(root, name));
  await first.save();

  const { hash: real } = await hashTask(path.join(root, "t0"));
  const readAgain = async () =>
    (await (await HashMemo.read(file)).hashOf(path.join(root, "t0"))).hash;
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(real, "from the file"));
  expect(await readAgain()).toBe("from the file");
  fs.writeFileSync(file, "[[1,");
  expect(await readAgain()).toBe(real);
});
