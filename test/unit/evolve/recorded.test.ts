// The rules that need no container. test/slow/rewrites.test.ts replays the same run in full.
import { openDryShop } from "../forge/no-containers";
import { expect, it } from "vitest";
import { readLineages } from "../../../extension/core/evolve/lineage/read";
import { expectLineageReplay } from "../../support/rewrite-recordings";
import { copyFromRepository } from "../../support/workspace";

it("a capable model's replies give the sample lineage", async () => {
  await expectLineageReplay((await openDryShop({})).context.runtime);
});

it("the sample lineage has each direction once, and is labelled", async () => {
  const { workspace } = await openDryShop({});
  copyFromRepository("samples", workspace.root);
  const folder = workspace.resolve("tasks/repair-orders-csv");
  const { nodes, flags } = (await readLineages(workspace, { folder })).lineages[0]!;
  expect(flags).toEqual([]);
  expect(nodes.slice(1)).toMatchObject(
    ["scenario", "skill", "length"].map((name) => ({
      change: { name },
      labels: ["model-written"],
    })),
  );
});
