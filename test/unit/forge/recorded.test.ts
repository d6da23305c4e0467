// The rules that need no container. test/slow/rewrites.test.ts replays the same runs in full.
import { parseModel } from "../../../extension/core/model/spec";
import { openDryShop } from "./no-containers";
import { expect, it } from "vitest";
import { forge } from "../../../extension/core/forge/batch/run";
import { acceptProposal } from "../../../extension/core/review/proposals/decide";
import { listProposals } from "../../../extension/core/review/proposals/store";
import { silentOperation } from "../../../extension/core/util/operation";
import {
  COMPONENT_RUNS,
  expectComponentsReplay,
  expectForgeReplay,
  FORGE_RUNS,
} from "../../support/rewrite-recordings";
import { copyFromRepository } from "../../support/workspace";

it.each(FORGE_RUNS)("a capable model's $action of $task keeps to the rules", async (run) => {
  await expectForgeReplay((await openDryShop({})).context.runtime, run);
});

// A repair prompt needs the containers' evidence.
it.each(COMPONENT_RUNS.filter(({ calls }) => calls === 1))(
  "its edit of $task by components keeps to the rules",
  async (run) => {
    await expectComponentsReplay((await openDryShop({})).context.runtime, run);
  },
);

it("the samples have two proposals that can be accepted, and a recording that gives a third", async () => {
  const { workspace, context } = await openDryShop({});
  copyFromRepository("samples", workspace.root);
  const waiting = (await listProposals(workspace)).proposals;
  expect(waiting).toMatchObject(Array(2).fill({ status: "ready", labels: ["model-written"] }));
  for (const { id } of waiting) await acceptProposal(workspace, id);
  const { proposals } = await forge(
    { ...context, model: parseModel("recorded:recordings/forge.jsonl", "user") },
    {
      folders: [workspace.resolve("tasks/access-log-incident")],
      plan: { action: "increase-depth" },
    },
    silentOperation(),
  );
  expect(proposals).toMatchObject([{ status: "ready" }]);
});
