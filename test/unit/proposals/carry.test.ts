import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { carryText, Diff } from "../../../extension/core/review/proposals/carry";
import { tempFolder } from "../../support/workspace";

const text = (words: string) => words.replaceAll(" ", "\n") + "\n";

it.each([
  ["a change beside the task's own lines", "a b c", "a B c", "x a b y c", "x a B y c"],
  ["new lines after a line that differs", "a own c", "a own new c", "a mine c", "a mine new c"],
  ["new lines at both ends", "a b", "top a b end", "a own b", "top a own b end"],
  ["a removal", "a b c", "a c", "x y a b c", "x y a c"],
  ["no change of a line that differs", "a own c", "a OWN c", "a mine c", undefined],
  ["no change across the task's own line", "a b c d", "a X d", "a b own c d", undefined],
])("carries %s", (_, before, after, other, result) => {
  expect(carryText(text(before), text(after), text(other))).toBe(result && text(result));
});

it("joins no two lines where a file lacks its last line end", () => {
  expect(carryText("a\nb\n", "a\nb\nc\n", "a\nmine")).toBeUndefined();
});

it("carries added and removed files, run bits and bytes, and writes through no link", async () => {
  const before = tempFolder({ "t/run": "a\nb\n", "old/gone": "x" });
  const after = tempFolder({ "t/run": "a\nB\n", "t/new/file": "n" });
  fs.chmodSync(path.join(after, "t/run"), 0o755);
  const diff = await Diff.between(before, after);
  const own = Buffer.from("caf\xe9\na\nb\n", "latin1");
  const other = tempFolder({ "t/run": own, "old/gone": "x" });
  expect(await diff.applyTo(other)).toBeUndefined();
  expect(fs.readFileSync(path.join(other, "t/run"), "latin1")).toBe("caf\xe9\na\nB\n");
  expect(fs.statSync(path.join(other, "t/run")).mode & 0o100).toBeTruthy();
  expect(fs.readdirSync(other, { recursive: true }).sort()).toEqual([
    "t",
    "t/new",
    "t/new/file",
    "t/run",
  ]);

  expect(await diff.applyTo(tempFolder({ "t/run": "a\nb\n", "old/gone": "mine" }))).toBe(
    "old/gone",
  );
  const linked = tempFolder({ "real/run": "a\nb\n", "old/gone": "x" });
  fs.symlinkSync("real", path.join(linked, "t"));
  expect(await diff.applyTo(linked)).toBe("t/new/file");
  expect(fs.readdirSync(path.join(linked, "real"))).toEqual(["run"]);
});
