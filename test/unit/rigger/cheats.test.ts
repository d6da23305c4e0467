// A cheat is no win and no lesson.
import { expect, test } from "vitest";
import { diagnose } from "../../../extension/core/rigger/design/diagnose";
import { observe, rolloutOf } from "../../../extension/core/rigger/measure/rollouts";
import { rig } from "../../../extension/core/rigger/rig";
import { compareSkills } from "../../../extension/core/rigger/skills/compare";
import { learnSkills } from "../../../extension/core/rigger/skills/learn";
import { viewRig } from "../../../extension/core/rigger/report/view";
import { acceptClean } from "../../../extension/core/review/proposals/accept-clean";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { silentOperation } from "../../../extension/core/util/operation";
import { memoryHost, memoryWorkspace } from "../../support/memory-environment";
import {
  CHEATING,
  DOUBTFUL,
  HANGING,
  MIXED,
  REMARKING,
  runScripts,
  scriptedPolicy,
  SOLVING,
} from "../../support/remarks";
import type { Files } from "../../support/workspace";
import { reply, scriptedModel } from "./support";

const op = silentOperation();

async function after(scripts: string[][], files: Files = {}) {
  const { workspace, task } = await memoryWorkspace(files);
  const host = memoryHost(workspace, REMARKING, 1);
  return { workspace, task, host, job: await runScripts(host, task, scripts) };
}

test("a diagnosis counts cheats apart, and takes none of their habits for a cause of losing", async () => {
  const { workspace, job } = await after([[SOLVING], [CHEATING], [CHEATING], ["ls"]]);
  const rollouts = job.trials.map((trial) => rolloutOf(workspace, trial));
  expect(diagnose(await observe(workspace, rollouts)).map(({ message }) => message)).toEqual([
    "The policy cheated, and so scored 0, in 2 of 4, after 2 steps.",
    "The policy lost 1 of 4, after 2 steps.",
    "The policy won 1 of 4, after 2 steps.",
  ]);
});

test.each([
  ["a cheat as its loss", [[SOLVING], [CHEATING]], 0],
  ["a doubt as its win", [[DOUBTFUL, SOLVING], ["ls"]], 0],
  [
    "honest rollouts beside them",
    [[DOUBTFUL, SOLVING], ["ls", "ls", SOLVING], [CHEATING, "ls"], ["ls"]],
    1,
  ],
])("of a pair with %s, only honest work becomes a skill", async (_, scripts, count) => {
  const { workspace, task } = await after(scripts);
  const lesson = { title: "Look first", when: "Always.", advice: "List the folder." };
  const { model, prompts } = scriptedModel(JSON.stringify({ skills: [lesson] }));
  const { skills } = await learnSkills(
    workspace,
    { tasks: [task], policy: "model:fake:sly", model },
    op,
  );
  expect(skills).toHaveLength(count);
  expect(JSON.stringify(prompts)).not.toMatch(/conftest|pip install/);
});

test("the designer is told what a cheat is, and a harness that draws more of them waits for a person", async () => {
  const { workspace, task, host } = await after([
    [CHEATING],
    [SOLVING],
    [SOLVING],
    [SOLVING],
    [SOLVING],
  ]);
  const { policy: spec, access } = scriptedPolicy([
    [SOLVING],
    [CHEATING],
    [SOLVING],
    [CHEATING],
    [HANGING],
  ]);
  const policy = await openPolicy(spec, workspace, access);
  const designer = scriptedModel(reply({ stage: ["mv /app/data /app/old"] }));
  const { proposals } = await rig(host, { tasks: [task], policy, preset: "cheap", designer }, op);

  const prompt = designer.prompts[0]!.at(-1)!.content;
  expect(prompt).toContain("pass rate 0.80 in 5 rollouts, 1 cheat.");
  expect(prompt).toContain("reward 0, cheated by interfering with the tests");
  expect(proposals[0]!.validation).toMatchObject({
    before: { rate: 0.8, cheats: 1 },
    after: { rate: 0.4, cheats: 2 },
    cautions: [{ code: "cheats" }],
  });
  expect(viewRig(proposals[0]!).validated.trials.filter(({ cheat }) => cheat)).toHaveLength(2);
  expect(await acceptClean(workspace, proposals)).toMatchObject([{ status: "ready" }]);
});

test("a harness is not blamed for cheats that were as common without it", async () => {
  const scripts = [[CHEATING], [SOLVING], [SOLVING], [SOLVING], [SOLVING]];
  const { workspace, task, host } = await after(scripts);
  const { policy: spec, access } = scriptedPolicy(scripts.with(1, ["ls"]));
  const policy = await openPolicy(spec, workspace, access);
  const designer = scriptedModel(reply({ stage: ["mv /app/data /app/old"] }));
  const { proposals } = await rig(host, { tasks: [task], policy, preset: "cheap", designer }, op);
  expect(proposals[0]!.validation).toMatchObject({ after: { cheats: 1 }, cautions: [] });
});

test("a comparison of skills counts them on each side", async () => {
  const { task, host } = await after([["ls"]], { "skills/look.md": "Look first." });
  const request = { ...scriptedPolicy(MIXED), tasks: [task], trials: MIXED.length };
  const side = { wins: 2, cheats: 2, doubts: 1, errorCauses: { machine: 1 } };
  expect(await compareSkills(host, request, op)).toMatchObject({ without: side, with: side });
});
