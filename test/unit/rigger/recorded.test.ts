// The recordings hold a capable model's own replies to the Rigger's prompts, one run for each kind of
// target. They are played in order, so that a prompt can be reworded without recording them again.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { loadHarness } from "../../../extension/core/harness/load";
import { rig, type RigRequest } from "../../../extension/core/rigger/rig";
import { viewRig } from "../../../extension/core/rigger/report/view";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { loadTask } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { memoryHost } from "../../support/memory-environment";
import { stored } from "../../support/specs";
import { copyFromRepository, tempFolder } from "../../support/workspace";
import { scriptedModel } from "./support";

/** The policy of the sample job. */
const diagnoseFrom = "command:claude-fresh-reply";

async function replay(
  name: string,
  spec: string,
  request: Pick<RigRequest, "diagnoseFrom"> & Required<Pick<RigRequest, "target">>,
) {
  const recording = path.join(import.meta.dirname, "recordings", `${request.target.kind}.jsonl`);
  const lines = fs.readFileSync(recording, "utf8").trim().split("\n");
  const designer = scriptedModel(...lines.map((line) => JSON.parse(line).reply.text));
  const root = tempFolder();
  copyFromRepository("samples", root);
  const workspace = await Workspace.open(root);
  const tasks = [await loadTask(workspace.resolve(`tasks/${name}`))];
  const policy = await openPolicy(stored(spec), workspace);
  const { proposals, errors } = await rig(
    memoryHost(workspace),
    { ...request, tasks, policy, designer, preset: "cheap" },
    silentOperation(),
  );
  expect(errors).toEqual([]);
  expect(designer.prompts).toHaveLength(lines.length);
  const proposal = proposals[0]!;
  expect(proposal).toMatchObject({ status: "ready", validation: { cautions: [] } });
  const { layers } = JSON.parse(
    fs.readFileSync(path.join(proposal.folder, "harness.json"), "utf8"),
  );
  return { layers, folder: proposal.folder, ...viewRig(proposal) };
}

test("for a pass rate it stages the oracle's start, and cites the sample job", async () => {
  const { layers, folder, validated, diagnosis } = await replay(
    "access-log-incident",
    "simulated:0.1",
    {
      target: { kind: "rate", band: [0.4, 0.6] },
      diagnoseFrom,
    },
  );
  expect(layers).toEqual([{ stage: "stage.sh" }]);
  expect((await loadHarness(folder)).layers[0]).toMatchObject({ actions: { length: 5 } });
  expect(validated.measured).toMatchObject({ rate: 0.6 });
  expect(diagnosis[0]).toMatchObject({ kind: "model", evidence: [{ step: 4 }, { step: 3 }] });
});

test("for more steps it chains two tasks", async () => {
  const { layers, validated } = await replay("rotate-logs", "simulated:0.9", {
    target: { kind: "steps", band: [25, 35] },
  });
  expect(layers).toEqual([
    { chain: "../../tasks/lock-down-shared-drive" },
    { chain: "../../tasks/access-log-incident" },
  ]);
  expect(validated.stepsInAWin).toBe(27);
});

test("for a weakness it writes hooks: too mild, then unproven, then fatal", async () => {
  const text =
    "It leans on one tool for all of the work, and has no second way when that tool fails.";
  const { layers, rounds, validated } = await replay("repair-orders-csv", "simulated:1", {
    target: { kind: "weakness", text },
    diagnoseFrom,
  });
  expect(layers).toEqual([{ contract: "hooks.ts" }]);
  expect(rounds.map(({ result }) => result)).toEqual([
    expect.stringContaining("Not fatal enough"),
    expect.stringContaining("Not shown to be solvable"),
    expect.stringContaining("Meets the target"),
  ]);
  expect(validated.measured).toMatchObject({ rate: 0.2 });
}, 120_000);
