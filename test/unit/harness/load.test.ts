import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { loadHarness } from "../../../extension/core/harness/load";
import { writeFiles } from "../../support/workspace";
import { failureOf, harnessWorkspace } from "./toy";

const LAYERS = [{ stage: ["ls"] }, { contract: "hooks.ts" }, { chain: "../b" }];

test("reads a folder or its file, as Windows saves it", async () => {
  const root = harnessWorkspace(LAYERS, { "hooks.ts": "\n" }, { task: "..\\a", maxSteps: 5 });
  const plain = await loadHarness(path.join(root, "h"));
  expect(plain).toMatchObject({ name: "h", maxSteps: 5, taskFolder: path.join(root, "a") });
  const file = path.join(root, "h/harness.json");
  const text = fs.readFileSync(file, "utf8").replaceAll("\n", "\r\n").replaceAll("  ", "\t");
  fs.writeFileSync(file, Buffer.from(`\ufeff${text}`, "utf16le"));
  fs.writeFileSync(path.join(root, "h/hooks.ts"), "\ufeff\r\n");
  const saved = await loadHarness(file);
  expect(saved.hash).toBe(plain.hash);
  expect(saved.layers.map((layer) => layer.line)).toEqual([6, 11, 14]);
});

test("the hash follows hooks and chained tasks, but not the harness's place", async () => {
  const root = harnessWorkspace(LAYERS, { "hooks.ts": "" });
  const hash = async () => (await loadHarness(path.join(root, "h"))).hash;
  const hashes = [await hash()];
  for (const file of ["h/hooks.ts", "b/instruction.md"]) {
    writeFiles(root, { [file]: "// changed" });
    hashes.push(await hash());
  }
  expect(new Set(hashes).size).toBe(3);
  const draft = path.join(root, "deep/draft");
  fs.cpSync(path.join(root, "h"), draft, { recursive: true });
  expect((await loadHarness(draft, { placedAt: path.join(root, "next") })).hash).toBe(hashes[2]);
});

test.each([
  ['{"version": 1,\n"layers": [\n{"stage": []},\n]}', "not valid JSON", 3],
  ['{"version": 1\n"layers": []}', "not valid JSON", 2],
  ['{\n"version": 2, "layers": []}', "version", 2],
  ['{"version": 1, "layers": [],\n"max_steps": 3}', "max_steps", 2],
  ['{"version": 1, "layers": [\n{"stage": [\n5]}]}', "layers.0.stage.0: expected a command", 3],
  ['{"version": 1, "layers": [\n{"hooks": "x"}]}', 'one of "stage"', 2],
  ['{"version": 1, "layers": [\nnull]}', 'one of "stage"', 2],
  ['{"version": 1, "layers": [\n{"contract": "none.ts"}]}', "no hook file none.ts", 2],
  ['{"version": 1, "layers": [\n{"contract": "../a/task.toml"}]}', "outside", 2],
  ['{"version": 1, "layers": [\n{"contract": "link.ts"}]}', "outside", 2],
  ['{"version": 1, "layers": [\n{"chain": "../none"}]}', "../none cannot be read", 2],
  ['{"version": 1, "layers": [\n{"chain": "../b", "harness": "."}]}', "chains itself", 2],
])("%j is refused at its line", async (text, message, line) => {
  const root = harnessWorkspace([], { "harness.json": text });
  fs.symlinkSync("../a/task.toml", path.join(root, "h/link.ts"));
  expect(await failureOf(loadHarness(path.join(root, "h")))).toMatchObject({
    message: expect.stringContaining(message),
    file: path.join(root, "h/harness.json"),
    line,
  });
});

test.each([
  ['{"version": 1, "layers": [], "max_steps": 3}', 'Did you mean "maxSteps"?'],
  ['{"version": 1, "layers": [], "maxSteps": "3"}', "whose keys are version, description"],
  ["[]", "The file is one object"],
  ['{"version": 1, "layers": [5]}', "A layer is"],
])("the next step for %j is about what is wrong", async (text, remedy) => {
  const root = harnessWorkspace([], { "harness.json": text });
  expect((await failureOf(loadHarness(path.join(root, "h")))).remedy).toContain(remedy);
});
