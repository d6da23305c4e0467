import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { LineageGraph } from "../../../extension/core/evolve/lineage/graph";
import { requireParent } from "../../../extension/core/review/parent";
import { listTasks } from "../../../extension/core/task/listing";
import { planDeletion, renameTask } from "../../../extension/core/task/manage";
import { TaskTracker } from "../../../extension/core/task/tracker";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { FamilyTree, readFamilyTree } from "../../../extension/core/task/family";
import { taskFiles, tempFolder } from "../../support/workspace";

const CHILD = '[metadata.envwright]\nparent = "base"\n';

function withNamesakes(childPlace: string) {
  const root = tempFolder({
    ...taskFiles("one/base"),
    ...taskFiles("two/base"),
    ...taskFiles(childPlace, { "task.toml": CHILD }),
  });
  return { root, at: (place: string) => path.join(root, place) };
}

test.each([
  ["two/child", "two/base"],
  ["elsewhere/child", "one/base"],
])("trees, diffs, lineages and exports agree that %s descends from %s", async (child, parent) => {
  const { root, at } = withNamesakes(child);
  const workspace = await Workspace.open(root);
  expect(new FamilyTree(await listTasks(root)).parentOf(at(child))?.folder).toBe(at(parent));
  expect(await requireParent(workspace, at(child))).toBe(at(parent));
  expect((await LineageGraph.read(workspace)).lineTo(at(child))[1]?.folder).toBe(at(parent));
  const tree = await readFamilyTree(workspace, await TaskTracker.read(workspace));
  expect(tree.parentOf(at(child))?.folder).toBe(at(parent));
});

test("a namesake that is as near as the parent does not take the child with it", async () => {
  const { root, at } = withNamesakes("elsewhere/child");
  expect((await planDeletion(root, at("two/base"))).children).toEqual([]);
  await renameTask(await Workspace.open(root), at("two/base"), "other");
  expect(fs.readFileSync(at("elsewhere/child/task.toml"), "utf8")).toBe(CHILD);
});

test("a parent that was renamed and moved outside Envwright is found, and not its namesake", async () => {
  const { root, at } = withNamesakes("two/child");
  fs.writeFileSync(at("two/base/instruction.md"), "Something else.");
  const workspace = await Workspace.open(root);
  await (await TaskTracker.read(workspace)).save();
  fs.renameSync(at("two/base"), at("renamed"));
  expect(await requireParent(workspace, at("two/child"))).toBe(at("renamed"));
  expect((await LineageGraph.read(workspace)).lineTo(at("two/child"))[1]?.folder).toBe(
    at("renamed"),
  );
});
