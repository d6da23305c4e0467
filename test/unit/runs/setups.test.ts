import fs from "node:fs";
import path from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { readMeasured } from "../../../extension/core/propose/measure/rates";
import { gatherSeeds } from "../../../extension/core/forge/plan/seeds";
import { loadHarness } from "../../../extension/core/harness/load";
import { Budget } from "../../../extension/core/propose/budget";
import { RolloutSampler } from "../../../extension/core/rigger/measure/sampler";
import { type JobRequest, resumeJob, runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { policyNameOf, ratesOfPolicy } from "../../../extension/core/runs/rates/choose-policy";
import { type Job, readJob } from "../../../extension/core/runs/jobs/jobs";
import { readRates } from "../../../extension/core/runs/rates/rates";
import { resumeAction } from "../../../extension/core/runs/jobs/resume-action";
import { silentOperation } from "../../../extension/core/util/operation";
import { policiesOf } from "../../../extension/core/use-cases/policy-choices";
import { runCli } from "../../support/cli";
import { memoryWorkspace } from "../../support/memory-environment";
import { completion, modelServer, refusal, toolCall } from "../../support/model-server";
import { editRecords, storedText } from "../../support/records";
import { stored, typed } from "../../support/specs";
import type { Files } from "../../support/workspace";

afterEach(() => void vi.unstubAllEnvs());

const SUBMITS = completion({ tool_calls: [toolCall("submit")] });
const on = ({ baseUrl }: { baseUrl: string }) => ({ endpoint: { baseUrl } });
const labelOn = ({ baseUrl }: { baseUrl: string }) => `model:m [endpoint=${new URL(baseUrl).host}]`;

async function setUp(files?: Files) {
  vi.stubEnv("OPENAI_BASE_URL", "");
  vi.stubEnv("OPENAI_API_KEY", "");
  const setting = await memoryWorkspace(files);
  const { workspace, task, host } = setting;
  const rates = () => readRates(workspace, [task]);
  return {
    ...setting,
    rates,
    counts: async () =>
      Object.fromEntries((await rates()).map(({ policy, count }) => [policy.name, count])),
    async run(spec: string, request: Partial<JobRequest> = {}, access = {}) {
      const policy = await openPolicy(typed(spec), workspace, access);
      return runJob(host, { tasks: [task], policy, ...request }, silentOperation());
    },
  };
}

async function onTwoEndpoints(spec = "model:m", files?: Files) {
  const setting = await setUp(files);
  const [a, b] = [await modelServer(SUBMITS), await modelServer(SUBMITS)];
  await setting.run(spec, { trials: 2 }, on(a));
  await setting.run(spec, { trials: 3 }, on(b));
  return { ...setting, a, b };
}

function dropSetups(job: Job, rename = (name: string) => name): void {
  editRecords(job.folder, (key, value) =>
    key === "policy" ? { ...value, name: rename(value.name), setup: undefined } : value,
  );
}

describe("two endpoints with one model name", () => {
  it("have a rate each, which its label selects", async () => {
    const { a, b, counts, rates, root } = await onTwoEndpoints();
    expect(await counts()).toEqual({ [labelOn(a)]: 2, [labelOn(b)]: 3 });
    expect(policiesOf(await rates())).toHaveLength(2);
    const shown = async (policy: string) =>
      (await runCli(root, ["rates", "--json", "--policy", policy])).json().rates;
    expect(await shown(labelOn(b))).toMatchObject([{ policy: labelOn(b), count: 3 }]);
    expect(await shown("model:m")).toHaveLength(2);
  });

  it("give a plan the one that is set up, or else ask", async () => {
    const { a, b, workspace, task } = await onTwoEndpoints();
    const planned = async (policy?: string) =>
      (await gatherSeeds(workspace, { folders: [task.folder], policy }, silentOperation())).seeds[0]
        ?.measured?.trials;
    await expect(planned("model:m")).rejects.toMatchObject({
      failure: { remedy: expect.stringContaining(`'${labelOn(a)}'`) },
    });
    expect(await planned(labelOn(a))).toBe(2);
    expect(await policyNameOf("model:m", workspace, on(a))).toBe(labelOn(a));
    vi.stubEnv("OPENAI_BASE_URL", `${b.baseUrl}/`);
    expect([await planned("model:m"), await planned()]).toEqual([3, 3]);
  });

  it("do not lend each other rollouts in Forge or the Rigger", async () => {
    const { run, workspace, task, host } = await setUp();
    const [a, b] = [await modelServer(SUBMITS), await modelServer(SUBMITS)];
    await run("model:m", { trials: 2 }, on(a));
    const reused = async (server: typeof a) => {
      const policy = await openPolicy(stored("model:m"), workspace, on(server));
      const operation = silentOperation();
      const sampler = new RolloutSampler({
        host,
        task,
        policy,
        seed: 0,
        budget: new Budget(),
        operation,
      });
      const rateOf = await readMeasured(workspace, [task], policy.identity);
      return [(await sampler.existingRollouts()).length, rateOf(task)?.trials];
    };
    expect([await reused(a), await reused(b)]).toEqual([
      [2, 2],
      [0, undefined],
    ]);
  });

  it("pool under a name that the user gave", async () => {
    const files = { "envwright.toml": '[policies.mine]\nuse = "model:m"' };
    const { counts, run, a } = await onTwoEndpoints("mine", files);
    await run("mine", { limits: { maxSteps: 3 } }, on(a));
    expect(await counts()).toEqual({ mine: 6 });
  });

  it("cannot share a job, unless the first gave no result", async () => {
    const { run, host, counts } = await setUp();
    const down = await modelServer(refusal(400, "no"));
    const [a, b] = [await modelServer(SUBMITS, refusal(400, "no")), await modelServer(SUBMITS)];
    const { folder } = await run("model:m", { trials: 2 }, on(down));
    const retry = (server: typeof a) =>
      resumeJob(host, { folder, retryErrors: true, access: on(server) }, silentOperation());
    await retry(a);
    await expect(retry(b)).rejects.toMatchObject({ failure: { code: "job-outdated" } });
    expect(await counts()).toEqual({ "model:m": 1 });
  });

  it("are stored without a key or a query", async () => {
    const { run, root } = await setUp();
    const { baseUrl } = await modelServer(SUBMITS);
    const endpoint = { baseUrl: `${baseUrl}/my-own-key?code=hunter2`, apiKey: "my-own-key" };
    const { plan } = await run("model:m", {}, { endpoint });
    expect(plan?.policy.setup).toContain(new URL(baseUrl).host);
    expect(storedText(root)).not.toMatch(/my-own-key|hunter2/);
  });
});

describe("budgets", () => {
  it("keep rates apart, and the plain name means those of the settings", async () => {
    const { run, counts, rates, workspace } = await setUp();
    await run("oracle", { limits: { maxSteps: 2 } });
    expect(await counts()).toEqual({ oracle: 1 });
    await run("oracle", { trials: 2, limits: { agentTimeoutMultiplier: 1 } });
    await run("oracle", { limits: { stepTimeoutSec: 120 } });
    expect(await counts()).toEqual({ "oracle [max-steps=2]": 1, "oracle [max-steps=none]": 3 });
    const { rates: chosen } = await ratesOfPolicy(workspace, await rates(), "oracle");
    expect(chosen).toMatchObject([{ passRate: 1 }]);
  });

  it("come from a label that is run, and its endpoint has to be set up", async () => {
    const { run } = await setUp();
    const { trials } = await run("simulated:1 [max-steps=2]");
    expect(trials).toMatchObject([{ ending: "max-steps", steps: 2 }]);
    await expect(
      run("model:m [endpoint=elsewhere:8000]", {}, on(await modelServer(SUBMITS))),
    ).rejects.toMatchObject({ failure: { code: "other-setup" } });
  });

  it("leave out a harness's own limit of steps", async () => {
    const { run, rates, root } = await setUp({
      "envwright.toml": "[run]\nmax_steps = 50",
      "h/harness.json": '{"version": 1, "maxSteps": 30, "layers": []}',
    });
    const [harness, access] = [await loadHarness(`${root}/h`), on(await modelServer(SUBMITS))];
    await run("model:m", {}, access);
    expect((await run("model:m", { harness }, access)).plan?.limits.maxSteps).toBe(30);
    expect((await rates()).map(({ policy }) => policy.name)).toEqual(["model:m", "model:m"]);
    await run("model:m", { harness, limits: { maxSteps: 50 } }, access);
    expect(await rates()).toHaveLength(3);
  });
});

describe("a job that names no set-up", () => {
  it("is current, with the budgets of its plan and an unknown endpoint", async () => {
    const { run, counts, workspace } = await setUp();
    const server = await modelServer(SUBMITS);
    dropSetups(await run("oracle"));
    dropSetups(await run("oracle", { limits: { maxSteps: 2 } }));
    dropSetups(await run("model:m", { trials: 2 }, on(server)));
    await run("oracle");
    expect(await policyNameOf("model:m", workspace, on(server))).toBe("model:m");
    await run("model:m", {}, on(server));
    expect(await counts()).toEqual({
      "model:m [endpoint=unknown]": 2,
      [labelOn(server)]: 1,
      "oracle [max-steps=2]": 1,
      "oracle [max-steps=none]": 2,
    });
  });
});

it("counts a model whose name holds the placeholder key", async () => {
  const { run, counts } = await setUp();
  vi.stubEnv("OPENAI_BASE_URL", (await modelServer(SUBMITS)).baseUrl);
  vi.stubEnv("OPENAI_API_KEY", "lmstudio");
  await run("model:lmstudio-community/qwen3");
  expect(await counts()).toEqual({ "model:lmstudio-community/qwen3": 1 });
});

describe("a command with a key", () => {
  it.each([false, true])("resumes once it is typed again (older job: %s)", async (isOlder) => {
    const { run, root, host, workspace, counts, rates } = await setUp();
    const script = path.join(root, "reply.sh");
    const spec = `command:sh ${script} --api-key hunter2`;
    const job = await run(spec);
    expect(job.trials[0]?.failure?.code).toBe("model-command");
    expect(storedText(root)).not.toContain("hunter2");
    if (isOlder) {
      dropSetups(job, () => spec);
      editRecords(job.folder, (key, value) =>
        key === "policy" ? { ...value, model: spec } : value,
      );
      expect(JSON.stringify((await rates()).map(({ policy }) => policy))).not.toContain("hunter2");
    }
    const hidden = spec.replace("hunter2", "[key]");
    expect(resumeAction(await readJob(job.folder)).policy).toContain(hidden);
    await expect(run(hidden)).rejects.toMatchObject({ failure: { code: "key-not-stored" } });

    fs.writeFileSync(script, "echo Nothing to do.");
    const policy = await openPolicy(typed(spec), workspace);
    await resumeJob(host, { folder: job.folder, retryErrors: true, policy }, silentOperation());
    await run(spec);
    expect(await counts()).toEqual({ [hidden]: 2 });
  });
});
