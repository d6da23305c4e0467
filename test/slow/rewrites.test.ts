// A capable model's recorded rewrites, through the whole verification.
import { test } from "vitest";
import { Runtime } from "../../extension/core/environment/runtime";
import { Workspace } from "../../extension/core/workspace/workspace";
import {
  COMPONENT_RUNS,
  expectComponentsReplay,
  expectForgeReplay,
  expectLineageReplay,
  FORGE_RUNS,
} from "../support/rewrite-recordings";
import { tempFolder } from "../support/workspace";

async function emptyRuntime(): Promise<Runtime> {
  return new Runtime(await Workspace.open(tempFolder()));
}

test.each(FORGE_RUNS)("$action of $task gives a gold child", async (run) => {
  await expectForgeReplay(await emptyRuntime(), run);
});

test.each(COMPONENT_RUNS)("$task by components gives a gold child", async (run) => {
  await expectComponentsReplay(await emptyRuntime(), run);
});

test("the sample lineage comes out gold", async () => {
  await expectLineageReplay(await emptyRuntime());
});
