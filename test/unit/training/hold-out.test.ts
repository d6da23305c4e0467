import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Runtime } from "../../../extension/core/environment/runtime";
import { runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { findTasks } from "../../../extension/core/task/discover";
import { duplicateTask, renameTask } from "../../../extension/core/task/manage";
import { loadTask } from "../../../extension/core/task/task";
import { exportChats, exportDataset } from "../../../extension/core/use-cases/export";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { distinctInstructions, distinctText, lineageFiles } from "../../support/lineage";
import { memoryHost } from "../../support/memory-environment";
import { typed } from "../../support/specs";
import { storeVerdict } from "../../support/verdicts";
import { tempFolder, writeFiles } from "../../support/workspace";

/** With these shares, every new family falls on that side. */
const [TRAIN, HELD_OUT] = [1e-9, 1 - 1e-9];

async function setUp(parents: Record<string, string | null>) {
  const root = path.join(tempFolder(), "workspace");
  const add = (more: typeof parents) =>
    writeFiles(root, { ...lineageFiles(more), ...distinctInstructions(Object.keys(more)) });
  add(parents);
  const workspace = await Workspace.open(root);
  const at = (name: string) => path.join(root, "tasks", name);
  return {
    ...{ root, workspace, at, add },
    instruct: (name: string, text: string) => writeFiles(at(name), { "instruction.md": text }),
    /** Leaves what a clone has. */
    clone: () => fs.rmSync(path.join(root, ".envwright"), { recursive: true }),
    /** Each task's side, or why it has none. */
    async sides(holdOut: number, paths = [root], out = path.join(tempFolder(), "dataset")) {
      for (const folder of await findTasks(root)) await storeVerdict(workspace, folder);
      const input = { paths, out, holdOut, replaces: true };
      const { tasks, skipped } = await exportDataset(
        new Runtime(workspace),
        input,
        silentOperation(),
      );
      return Object.fromEntries([
        ...tasks.map(({ source, split }) => [path.basename(source.path), split]),
        ...skipped.map((each) => [path.basename(each.path), each.reason]),
      ]);
    },
  };
}

const all = (side: string, ...names: string[]) =>
  Object.fromEntries(names.map((name) => [name, side]));

test("a family keeps its side in a clone, after a rename, a duplicate and the loss of a generation", async () => {
  const { workspace, at, add, instruct, clone, sides } = await setUp({
    a: null,
    b: "a",
    c: "b",
    x: null,
  });
  expect(await sides(HELD_OUT, [at("c"), at("x")])).toEqual(all("held-out", "c", "x"));
  fs.renameSync(at("a"), at("z"));
  fs.rmSync(at("b"), { recursive: true });
  await renameTask(workspace, at("x"), "y");
  await duplicateTask(workspace, at("y"), at("copy"));
  instruct("copy", distinctText("rewritten"));
  add({ "of-a": "a", "of-b": "b", stranger: null });
  clone();
  expect(await sides(TRAIN)).toEqual({
    ...all("held-out", "z", "c", "y", "copy", "of-a", "of-b"),
    stranger: "train",
  });
});

test("a near duplicate joins its like, also one that is gone", async () => {
  const { at, add, instruct, clone, sides } = await setUp({ a: null, b: null, near: null });
  instruct("near", `${distinctText("a")} Please.`);
  await sides(HELD_OUT, [at("a"), at("b")]);
  fs.rmSync(at("b"), { recursive: true });
  add({ late: null });
  instruct("late", `${distinctText("b")} Please.`);
  clone();
  expect(await sides(TRAIN)).toEqual(all("held-out", "a", "near", "late"));
});

test("a newcomer that would join both sides is skipped, and so is a task edited to do so", async () => {
  const { at, add, instruct, sides } = await setUp({ a: null, b: null, c: null });
  await sides(HELD_OUT, [at("a")]);
  await sides(TRAIN);
  add({ bridge: "a", sibling: "a" });
  instruct("bridge", `${distinctText("b")} Please.`);
  instruct("c", `${distinctText("a")} Please.`);
  expect(await sides(TRAIN)).toEqual({
    ...all("held-out", "a", "sibling"),
    b: "train",
    bridge: expect.stringMatching(/both sides(?=.*tasks\/a \(held-out\))(?=.*tasks\/b \(train\))/),
    c: expect.stringContaining("both sides"),
  });
});

test.each(["the folder that is replaced", "another folder"])(
  "the sides in a manifest of the last release hold for an export to %s",
  async (where) => {
    const { root, at, clone, sides } = await setUp({ a: null, b: "a", c: "b" });
    const old = path.join(root, "../old");
    await sides(HELD_OUT, [at("c")], old);
    const file = path.join(old, "manifest.json");
    const { checksum, ...manifest } = JSON.parse(fs.readFileSync(file, "utf8"));
    for (const entry of manifest.tasks) {
      entry.source.hash = entry.hash = entry.filesHash;
      delete entry.filesHash;
    }
    fs.writeFileSync(file, JSON.stringify(manifest));
    fs.rmSync(path.join(root, "reviews"), { recursive: true });
    fs.rmSync(at("b"), { recursive: true });
    fs.renameSync(at("c"), at("z"));
    clone();
    const out = where === "another folder" ? undefined : old;
    expect(await sides(TRAIN, [root], out)).toEqual(all("held-out", "a", "z"));
  },
);

test("export-chat and export agree, whichever comes first", async () => {
  const { root, workspace, at, sides } = await setUp({ a: null, b: null });
  await sides(HELD_OUT, [at("a")]);
  const tasks = [await loadTask(at("a")), await loadTask(at("b"))];
  const policy = await openPolicy(typed("oracle"), workspace, {});
  await runJob(memoryHost(workspace), { tasks, policy }, silentOperation());
  const out = path.join(tempFolder(), "chats.jsonl");
  const input = { paths: [root], out, holdOut: TRAIN, policy: "oracle", minReward: 0 };
  const written = await exportChats(workspace, input, silentOperation());
  expect(written).toEqual({ conversations: 1, leftOut: { "held out": 1 } });
  expect(await sides(HELD_OUT)).toEqual({ a: "held-out", b: "train" });
});

test("a merge conflict in the record of sides loses neither half, and other damage stops the export", async () => {
  const { root, sides } = await setUp({ a: null, b: null });
  await sides(HELD_OUT);
  const file = path.join(root, "reviews/hold-out.jsonl");
  const [ours, theirs] = fs.readFileSync(file, "utf8").split("\n");
  fs.writeFileSync(file, `<<<<<<< HEAD\n${ours}\n=======\n${theirs}\n>>>>>>> theirs\n`);
  expect(await sides(TRAIN)).toEqual({ a: "held-out", b: "held-out" });
  fs.appendFileSync(file, "{\n");
  await expect(sides(TRAIN)).rejects.toThrow("not valid JSON");
});
