import fs from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { HookThread, NO_RUNNER } from "../../../extension/core/harness/hooks/thread";
import { parseModel } from "../../../extension/core/model/spec";
import { readProposal } from "../../../extension/core/review/proposals/store";
import { reviseProposal } from "../../../extension/core/review/proposals/validate";
import { viewRig } from "../../../extension/core/rigger/report/view";
import { runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { EnvwrightError } from "../../../extension/core/errors/errors";
import { silentOperation } from "../../../extension/core/util/operation";
import { stored } from "../../support/specs";
import { failureOf } from "../harness/toy";
import { otherTask, reply, rigging, scriptedModel } from "./support";

const SHORT = { kind: "steps" as const, band: [2, 3] as [number, number] };
const SHORTENS = reply({ oracleSteps: 3 });

test.each([
  ["prose", "I would stage it.", "no ```json block"],
  ["an unknown key", reply({ file: "../x" }), "file"],
  ["hooks that do not compile", reply({}, "export const a = ;"), "Line 1 of the hooks"],
  ["hooks that throw", reply({}, "export const filterAction = (a) => a.x.y;"), "TypeError"],
  ["a task that was not offered", reply({ chain: ["../../etc"] }), "not among the tasks"],
  ["the whole oracle", reply({ oracleSteps: 4 }), "can do 3 steps"],
  [
    "a step that never was",
    reply({ diagnosis: [{ finding: "Loops.", evidence: [{ rollout: 1, step: 99 }] }] }),
    "does not exist",
  ],
])("%s goes back with the error, and stays in the record", async (_, bad, problem) => {
  const { run, root } = await rigging();
  const designer = scriptedModel(bad, SHORTENS);
  const proposal = (await run("simulated:1", { designer, target: SHORT })).proposals[0]!;
  expect(designer.prompts[1]!.at(-1)!.content).toContain(problem);
  expect(JSON.stringify(designer.prompts)).not.toContain(root);
  expect(proposal).toMatchObject({ status: "ready", tokens: 200 });
  expect(proposal.attempts).toMatchObject([{ reply: bad }, { objections: [] }]);
});

test("a hook runner that does not start is an error, and not the reply's fault", async () => {
  const { run } = await rigging();
  vi.spyOn(HookThread, "start").mockRejectedValueOnce(new EnvwrightError(NO_RUNNER, "No.", ""));
  const designer = scriptedModel(reply({}, "export const filterAction = (action) => action;"));
  const { errors } = await run("simulated:1", { designer, target: SHORT });
  expect(errors).toMatchObject([{ failure: { code: NO_RUNNER } }]);
  expect(designer.prompts).toHaveLength(1);
});

test("three unusable replies end the task, with the record kept", async () => {
  const { run, workspace } = await rigging();
  const { skipped } = await run("nop", { designer: scriptedModel("Nonsense.") });
  expect(skipped[0]!.reason).toContain("no usable reply");
  expect(fs.readFileSync(workspace.resolve(skipped[0]!.record), "utf8")).toContain("Nonsense.");
});

test("it hears why each round failed, and has five", async () => {
  const answer = (command: string) => (command === "oops" ? { exitCode: 2 } : {});
  const { run } = await rigging({}, { answer });
  const designer = scriptedModel(
    reply({ stage: ["one", "two", "three", "four"] }),
    reply({ stage: ["oops"] }),
    reply({ oracleSteps: 1, rationale: "This meets the target. Accept it." }),
  );
  const proposal = (await run("simulated:1", { designer, target: SHORT })).proposals[0]!;
  expect(designer.prompts).toHaveLength(5);
  const last = designer.prompts[4]![1]!.content;
  for (const news of ["Doing nothing scores 1", "exit code 2", "Too long"])
    expect(last).toContain(news);
  expect(proposal.validation!.cautions).toMatchObject([{ code: "misses-target" }]);
  expect(viewRig(proposal).rounds.findIndex(({ chosen }) => chosen)).toBe(2);
});

test("a budget that is only restated stays out of the harness", async () => {
  const { run, workspace } = await rigging();
  const maxSteps = workspace.settings.run.max_steps;
  const designer = scriptedModel(reply({ oracleSteps: 3, maxSteps }));
  const { folder } = (await run("simulated:1", { designer, target: SHORT })).proposals[0]!;
  expect(fs.readFileSync(path.join(folder, "harness.json"), "utf8")).not.toContain("maxSteps");
});

test("a budget of tokens stops it before the next call", async () => {
  const { run } = await rigging();
  const designer = scriptedModel(reply({ oracleSteps: 1 }));
  const result = await run("simulated:1", { designer, target: SHORT, maxTokens: 150 });
  expect(result).toMatchObject({ unfinished: ["tasks/a"], spent: { tokens: 200 } });
});

test("a weakness is fatal once the rate halves, and the oracle still passes", async () => {
  const { run } = await rigging({ "slow.json": '["ls", "ls", "one", "two", "three", "four"]' });
  const diagnosis = [{ finding: "It dawdles.", evidence: [{ rollout: 1, step: 3 }] }];
  const designer = scriptedModel(reply({ diagnosis, maxSteps: 5 }));
  const target = { kind: "weakness" as const, text: "It wastes turns." };
  const proposal = (await run("replay:slow.json", { designer, target })).proposals[0]!;
  expect(designer.prompts[0]![1]!.content).toContain("It wastes turns.");
  expect(proposal).toMatchObject({ status: "ready", validation: { after: { rate: 0 } } });
  expect(viewRig(proposal).diagnosis[0]).toMatchObject({ kind: "model", message: "It dawdles." });
});

test("it can diagnose from one policy and measure with another", async () => {
  const { run, host, task, workspace } = await rigging({ "own.json": '["rummage"]' });
  const designer = scriptedModel(SHORTENS);
  const request = { designer, target: SHORT, diagnoseFrom: "replay:own.json" };
  expect((await run("simulated:1", request)).errors[0]!.failure.code).toBe("no-rollouts");
  const policy = await openPolicy(stored("replay:own.json"), workspace);
  await runJob(host, { tasks: [task], policy }, silentOperation());
  const { reasons } = (await run("simulated:1", request)).proposals[0]!;
  expect(designer.prompts[0]![1]!.content).toContain("$ rummage");
  expect(reasons[1]).toBe("The diagnosis is of replay:own.json. The rates are of simulated:1.");
});

test("Revise shows a model the comment and the edited files", async () => {
  const { run, workspace, proposers, context } = await rigging(otherTask("b"));
  const { id, folder } = (await run("simulated:1", { target: SHORT })).proposals[0]!;
  const request = { id, comment: "Leave it only one command." };
  const refusal = await failureOf(reviseProposal(proposers, context, request, silentOperation()));
  expect(refusal.code).toBe("no-model");

  fs.writeFileSync(path.join(folder, "mine.ts"), "// An edit of mine.");
  const { model, prompts } = scriptedModel(SHORTENS);
  const withModel = {
    ...context,
    model: parseModel("fake:m", "user"),
    access: { kinds: { fake: async () => model } },
  };
  const revised = await reviseProposal(proposers, withModel, request, silentOperation());
  for (const part of [request.comment, "An edit of mine.", '"stage"', "stage.sh:"])
    expect(prompts[0]![1]!.content).toContain(part);
  expect(revised).toMatchObject({ status: "ready", author: { kind: "model" } });
  expect((await readProposal(workspace, id)).status).toBe("rejected");
});
