import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { loadHarness } from "../../../extension/core/harness/load";
import { acceptProposal, undoDecision } from "../../../extension/core/review/proposals/decide";
import { createProposal, readProposal } from "../../../extension/core/review/proposals/store";
import { hashTask } from "../../../extension/core/task/hash";
import { renameTask } from "../../../extension/core/task/manage";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { passValidation, refusedAs, tomlOf, workspaceWithSeed } from "../../support/proposals";
import {
  copyFromRepository,
  type Files,
  taskFiles,
  tempFolder,
  writeFiles,
} from "../../support/workspace";

const childToml = (name: string, parent: string) =>
  tomlOf(name, `\n[metadata.envwright]\nparent = "${parent}"\n`);
const CHILD = taskFiles(".", {
  "task.toml": childToml("child", "seed"),
  "instruction.md": "Harder.\n",
});
const layers = [{ chain: "../../tasks/other" }];
const HARNESS = {
  "harness.json": JSON.stringify({ version: 1, task: "../../tasks/seed", layers }, null, 2),
};

async function setUp(target: string, files: Files) {
  const { root, workspace, seed } = await workspaceWithSeed(
    taskFiles("tasks/other", { "instruction.md": "Other.\n" }),
  );
  const proposal = await createProposal(workspace, {
    proposer: "test",
    title: "A proposal",
    reasons: [],
    author: { kind: "rules" },
    tokens: 0,
    attempts: [],
    parent: { folder: seed, hash: (await hashTask(seed)).hash },
    target,
    files: tempFolder(files),
    judgement: { checks: [], blockers: [], cautions: [] },
  });
  const at = (file: string) => path.join(root, file);
  const move = (from: string, to: string) => fs.renameSync(at(from), at(to));
  const read = (file: string) => fs.readFileSync(at(file), "utf8");
  const rename = async (how: string, from: string, name: string) =>
    how === "inside"
      ? void (await renameTask(workspace, at(from), name))
      : move(from, `${path.dirname(from)}/${name}`);
  return { workspace, proposal, id: proposal.id, at, move, read, rename };
}

describe.each(["inside", "outside"])("after a rename %s Envwright", (how) => {
  it("a child stays ready, and names its parent's new name", async () => {
    const { workspace, id, read, rename } = await setUp("tasks/child", CHILD);
    await rename(how, "tasks/seed", "sprout");
    expect(await readProposal(workspace, id)).toMatchObject({
      status: "ready",
      parent: { path: "tasks/sprout" },
    });
    await acceptProposal(workspace, id);
    expect(read("tasks/child/task.toml")).toBe(childToml("child", "sprout"));
  });

  it("an accepted child is undone, and accepted again, under the new names", async () => {
    const { workspace, id, at, read, rename } = await setUp("tasks/child", CHILD);
    await acceptProposal(workspace, id);
    await rename(how, "tasks/seed", "sprout");
    await rename(how, "tasks/child", "kid");
    expect(await readProposal(workspace, id)).toMatchObject({ path: "tasks/kid" });
    expect(await undoDecision(workspace, id)).toMatchObject({ status: "ready" });
    expect(fs.readdirSync(at("tasks"))).toEqual(["other", "sprout"]);
    await acceptProposal(workspace, id);
    expect(read("tasks/kid/task.toml")).toBe(
      childToml(how === "inside" ? "kid" : "child", "sprout"),
    );
  });

  it("a harness leads to its task and its chained task, also after an undo", async () => {
    const { workspace, id, at, read, rename } = await setUp("harnesses/rigged", HARNESS);
    await rename(how, "tasks/seed", "sprout");
    await rename(how, "tasks/other", "next");
    await acceptProposal(workspace, id);
    expect(JSON.parse(read("harnesses/rigged/harness.json"))).toMatchObject({
      task: "../../tasks/sprout",
      layers: [{ chain: "../../tasks/next" }],
    });
    await rename(how, "tasks/sprout", "tree");
    await undoDecision(workspace, id);
    await acceptProposal(workspace, id);
    expect(read("harnesses/rigged/harness.json")).toContain('"../../tasks/tree"');
    await loadHarness(at("harnesses/rigged"));
  });
});

it("a child's target moves with its parent's batch", async () => {
  const { workspace, id, at, move } = await setUp("tasks/child", CHILD);
  move("tasks", "batch");
  expect(await acceptProposal(workspace, id)).toMatchObject({ path: "batch/child" });
  expect(fs.existsSync(at("tasks"))).toBe(false);
});

it("an accepted harness is found after a move", async () => {
  const { workspace, id, at, move } = await setUp("harnesses/rigged", HARNESS);
  await acceptProposal(workspace, id);
  move("harnesses/rigged", "harnesses/easy");
  expect(await readProposal(workspace, id)).toMatchObject({ path: "harnesses/easy" });
  await undoDecision(workspace, id);
  expect(fs.readdirSync(at("harnesses"))).toEqual([]);
});

it("undo keeps a child that was edited and then moved", async () => {
  const { workspace, id, at, move } = await setUp("tasks/child", CHILD);
  await acceptProposal(workspace, id);
  fs.appendFileSync(at("tasks/child/task.toml"), "# Mine.\n");
  move("tasks/child", "tasks/kid");
  await refusedAs(undoDecision(workspace, id), "edited-since-accepted");
});

it("a proposal of version 0.1 follows a rename, is validated with no caution, and is accepted", async () => {
  const root = tempFolder();
  copyFromRepository("test/fixtures/workspace", root);
  const workspace = await Workspace.open(root);
  await renameTask(workspace, path.join(root, "tasks/error-summary"), "errors");
  const draft = await readProposal(workspace, "b999548e");
  expect(draft).toMatchObject({ status: "draft", parent: { path: "tasks/errors" } });
  writeFiles(draft.folder, { "instruction.md": "Harder.\n" });
  expect(await passValidation(workspace, draft)).toMatchObject({
    status: "ready",
    validation: { cautions: [] },
  });
  const { target } = await acceptProposal(workspace, draft.id);
  expect(fs.readFileSync(path.join(root, target, "task.toml"), "utf8")).toContain(
    'parent = "errors"',
  );
});
