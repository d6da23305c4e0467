import { expect, test } from "vitest";
import { acceptProposal } from "../../../extension/core/review/proposals/decide";
import { validateProposal } from "../../../extension/core/review/proposals/validate";
import { addLayer, lintHarnessAt, openHarness } from "../../../extension/core/use-cases/harness";
import { silentOperation } from "../../../extension/core/util/operation";
import { otherTask, rigging } from "./support";

test("a proposed harness can be opened, linted and added to before it is accepted", async () => {
  const { run, workspace, task, proposers, context } = await rigging({
    ...otherTask("b"),
    ...otherTask("c"),
  });
  const { proposals } = await run("simulated:1", { target: { kind: "steps", band: [10, 12] } });
  const { id, folder } = proposals[0]!;
  expect((await openHarness(workspace, folder)).taskFolder).toBe(task.folder);
  expect(await lintHarnessAt(folder, { workspace, runHooks: false })).toEqual([]);

  await addLayer(workspace, folder, { id: "chain-task", values: { task: "tasks/c" } });
  await validateProposal(proposers, context, id, silentOperation());
  const { path } = await acceptProposal(workspace, id, { force: true });
  expect((await openHarness(workspace, path!)).layers).toMatchObject([
    { task: { name: "b" } },
    { task: { name: "c" } },
  ]);
});
