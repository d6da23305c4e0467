import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import type { StepGrade } from "../../../extension/core/environment/grade";
import { readTrajectory } from "../../../extension/core/runs/trajectory/read";
import { readTrial } from "../../../extension/core/runs/jobs/trials";
import { TrialWriter } from "../../../extension/core/runs/jobs/write-trial";
import { toAtifStep } from "../../../extension/core/runs/trajectory/steps";
import { tempFolder } from "../../support/workspace";

const EMPTY = { exitCode: 0, tests: [], flags: [], verifierFiles: [], artifacts: [] };

/** An agent submits each leg at once, for 100 prompt tokens. */
async function written(...some: Partial<StepGrade>[]) {
  const writer = new TrialWriter(tempFolder(), {
    version: 1,
    task: { path: "a", name: "a", hash: "" },
    policy: { name: "model:m", kind: "model", hash: "" },
    ...{ index: 0, seed: 0, startedAt: "" },
  });
  await writer.add(toAtifStep({ source: "user", startedAt: 0, message: "Task 0." }, 0));
  const call = { usage: { promptTokens: 100, completionTokens: 1 } };
  const stepGrades: StepGrade[] = [];
  for (const [leg, own] of some.entries()) {
    const submit = { asked: { submit: true }, shown: `Task ${leg + 1}.`, leg, call };
    await writer.add(
      toAtifStep({ source: "agent", startedAt: 0, message: `Reply ${leg}.`, ...submit }, 0),
    );
    const usual = { task: "a", output: `Log ${leg}.`, agentTimedOut: false, ...EMPTY };
    stepGrades.push({ ...usual, rewards: { reward: 1 }, ...own });
  }
  const cheat = stepGrades.find((stepGrade) => stepGrade.cheat)?.cheat;
  const reward = cheat ? 0 : 1;
  const unknown = { promptTokens: null, completionTokens: null, costUsd: null };
  await writer.finish(
    { reward, cheat, ending: "submitted", steps: stepGrades.length, seconds: 1, ...unknown },
    { reward, rewards: { reward, score: 1 }, cheat, stepGrades },
  );
  await writer.close();
  const read = (file: string) => fs.readFileSync(path.join(writer.folder, file), "utf8");
  return { folder: writer.folder, read, result: JSON.parse(read("result.json")) };
}

test("each step of a task has its result, its log and its part of the trajectory", async () => {
  const { folder, read, result } = await written(
    { stepName: "set up" },
    { stepName: "report", rewards: { reward: 0.5 } },
  );
  expect(result.step_results).toMatchObject([
    { step_name: "set up", agent_result: { n_input_tokens: 100 } },
    { step_name: "report", verifier_result: { rewards: { reward: 0.5 } } },
  ]);
  expect(read("steps/report/verifier/test-stdout.txt")).toBe("Log 1.");
  expect(await readTrajectory(path.join(folder, "steps/report"))).toMatchObject({
    steps: [{ source: "user", message: "Task 1." }, { message: "Reply 1." }],
    warnings: [],
  });
  expect((await readTrajectory(folder)).steps).toHaveLength(3);
});

test.each([
  [[{}], undefined],
  [[{ stepName: "first" }], ["first"]],
  [
    [{}, {}],
    ["1-a", "2-a"],
  ],
  [[{ stepName: "../.." }], ["1--"]],
])("the legs %j are the steps %j", async (legs, names) => {
  const { result } = await written(...legs);
  expect(result.step_results?.map((step: { step_name: string }) => step.step_name)).toEqual(names);
});

test("Harbor sees a cheat as 0 under every key, and our record keeps what the tests wrote", async () => {
  const cheat = { message: "It wrote the reward.", evidence: [], testsReward: 1 };
  const { folder, result } = await written({ stepName: "one" }, { stepName: "two", cheat });
  expect(result.verifier_result).toEqual({ rewards: { reward: 0 } });
  expect(result.step_results[1].verifier_result).toEqual({ rewards: { reward: 0 } });
  expect(await readTrial(folder)).toMatchObject({ reward: 0, cheat: { testsReward: 1 } });
});
