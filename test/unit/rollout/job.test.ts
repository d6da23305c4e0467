import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { loadHarness } from "../../../extension/core/harness/load";
import { estimateCost } from "../../../extension/core/rollout/estimate";
import { type JobRequest, resumeJob, runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { regrade, replayTo } from "../../../extension/core/rollout/replay";
import { frontierRows } from "../../../extension/core/runs/views/frontier";
import { listJobs, readJob } from "../../../extension/core/runs/jobs/jobs";
import { readLanes } from "../../../extension/core/runs/views/lanes";
import { ratesOfPolicy } from "../../../extension/core/runs/rates/choose-policy";
import { readRates } from "../../../extension/core/runs/rates/rates";
import { readTrajectoryView } from "../../../extension/core/runs/views/trajectory-view";
import { loadTask } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { type MemoryOptions, memoryWorkspace } from "../../support/memory-environment";
import { stored } from "../../support/specs";
import { type Files, writeFiles } from "../../support/workspace";

const STAGE = (...stage: string[]) => JSON.stringify({ version: 1, layers: [{ stage }] });

async function setUp(files?: Files, options?: MemoryOptions) {
  const setting = await memoryWorkspace(files, options);
  const { root, workspace, task, host } = setting;
  return {
    ...setting,
    async run(spec: string, request: Partial<JobRequest> = {}, operation = silentOperation()) {
      const policy = await openPolicy(stored(spec), workspace);
      return runJob(host, { tasks: [task], policy, ...request }, operation);
    },
    rates: async (place = "tasks/a") =>
      readRates(await Workspace.open(root), [await loadTask(path.join(root, place))]),
  };
}

describe("a job", () => {
  it("has a valid trajectory on disk after every step, and reads back as it ran", async () => {
    const { run, host } = await setUp({}, { answer: () => ({ output: "é😀\n" }) });
    const seen: number[][] = [];
    const job = await run("simulated:1", {
      onStep(trial, step) {
        const text = fs.readFileSync(path.join(trial.folder, "agent/trajectory.json"), "utf8");
        seen.push([step.number, JSON.parse(text).steps.length]);
      },
    });
    expect(seen).toEqual([1, 2, 3, 4, 5, 6, 7].map((number) => [number, number]));
    expect(host.opened[0]!.isClosed).toBe(true);
    expect(await readJob(job.folder)).toEqual(job);
    fs.rmSync(path.join(job.folder, "envwright-cache.json"));
    expect(await readJob(job.folder)).toEqual(job);
  });

  it("opens and resumes after a cancel, with the results of an unbroken run", async () => {
    const controller = new AbortController();
    const { run, host, workspace } = await setUp();
    const request = { trials: 12, seed: 3 };
    const onStep: JobRequest["onStep"] = (trial) => void (trial.index === 6 && controller.abort());
    await expect(
      run("simulated:0.5", { ...request, onStep }, silentOperation(controller.signal)),
    ).rejects.toThrow();
    expect(host.opened.every((environment) => environment.isClosed)).toBe(true);

    const [stopped] = await listJobs(workspace);
    expect(stopped!.status).toBe("stopped");
    const cut = stopped!.trials.find((trial) => trial.index === 6)!;
    expect(cut).toMatchObject({ finished: false, reward: null });
    expect((await readTrajectoryView(cut.folder)).steps).toHaveLength(1);

    const resumed = await resumeJob(host, { folder: stopped!.folder }, silentOperation());
    const whole = await run("simulated:0.5", request);
    expect(resumed.trials.map(({ reward }) => reward)).toEqual(
      whole.trials.map(({ reward }) => reward),
    );
    expect((await readJob(resumed.folder)).trials).toHaveLength(12);
  });

  it("retries only its errors, and not after the task has changed", async () => {
    let failures = 2;
    const answer = () => (failures-- > 0 ? Promise.reject(new Error("gone")) : {});
    const { run, host, root } = await setUp({}, { answer });
    const { folder, trials } = await run("oracle", { trials: 5 });
    expect(trials.filter((trial) => trial.failure)).toHaveLength(2);
    const retry = () => resumeJob(host, { folder, retryErrors: true }, silentOperation());

    writeFiles(root, { "tasks/a/new.txt": "" });
    await expect(retry()).rejects.toMatchObject({ failure: { code: "job-outdated" } });
    fs.rmSync(path.join(root, "tasks/a/new.txt"));
    expect((await retry()).trials.map(({ reward }) => reward)).toEqual([1, 1, 1, 1, 1]);
    expect(host.opened).toHaveLength(7);
  });

  it("cannot be resumed while it runs", async () => {
    let attempt: Promise<unknown> | undefined;
    const { run, host } = await setUp(
      {},
      { answer: async () => ({ output: String(await attempt) }) },
    );
    await run("oracle", {
      onJob({ folder }) {
        attempt = resumeJob(host, { folder }, silentOperation()).catch(
          (error) => error.failure.code,
        );
      },
    });
    expect(await attempt).toBe("job-running");
  });

  it("spends rollouts only until the rate is clear", async () => {
    const { run } = await setUp();
    const sure = await run("simulated:1", { band: [0.4, 0.6] });
    expect(sure).toMatchObject({ plannedTrials: 6, status: "finished" });
    const close = await run("simulated:0.5", { band: [0.4, 0.6], seed: 1 });
    expect(close.trials.length).toBeGreaterThan(20);
  });

  it("estimates the cost of a model only", async () => {
    const { workspace, task } = await setUp({
      "envwright.toml": "[prices]\nm = { input = 1, output = 1 }",
    });
    const estimate = async (spec: string) => {
      const policy = await openPolicy(stored(spec), workspace, {
        endpoint: { baseUrl: "http://127.0.0.1" },
      });
      return estimateCost(workspace, {
        tasks: [task],
        policy,
        trials: 100,
        limits: { maxSteps: 1 },
      });
    };
    expect(await estimate("model:m")).toMatchObject({
      isLarge: true,
      tokens: 100_000,
      costUsd: 0.1,
    });
    expect(await estimate("oracle")).toBeUndefined();
  });
});

describe("rates", () => {
  it("count a seed once, and fresh seeds again", async () => {
    const { run, rates } = await setUp();
    await run("simulated:0.5", { trials: 4, seed: 1 });
    await run("simulated:.50", { trials: 5, seed: 1 });
    expect(await rates()).toMatchObject([{ count: 5 }]);
    await run("simulated:0.5", { trials: 3 });
    expect(await rates()).toMatchObject([{ count: 8 }]);
  });

  it("keep policies and harnesses apart, and go stale with an edit of either or of the task", async () => {
    const settings = (rate: number) => ({
      "envwright.toml": `[policies.p]\nuse = "simulated:${rate}"`,
    });
    const { run, rates, root, workspace, task } = await setUp({
      ...settings(1),
      "harnesses/h/harness.json": STAGE("one"),
    });
    await run("nop");
    await run("nop", { harness: await loadHarness(path.join(root, "harnesses/h")) });
    await run("p");
    const summary = async () =>
      frontierRows(workspace, [task], await rates()).map((row) =>
        [row.policyLabel, row.harness, row.state, row.passRate].join(),
      );
    expect(await summary()).toEqual([
      "nop,,current,0",
      "nop,h,current,0",
      "p (simulated),,current,1",
    ]);
    writeFiles(root, { ...settings(0), "harnesses/h/harness.json": STAGE("two") });
    expect(await summary()).toEqual(["nop,,current,0", "nop,h,stale,", "p (simulated),,stale,"]);
    writeFiles(root, { "tasks/a/instruction.md": "Other." });
    expect((await summary())[0]).toBe("nop,,stale,");
  });

  it("follow a task that moved or was a proposal, but not a copy", async () => {
    const { run, rates, root } = await setUp();
    const copy = (to: string) =>
      fs.cpSync(path.join(root, "tasks/a"), path.join(root, to), { recursive: true });
    await run("oracle");
    copy("tasks/b");
    expect(await rates("tasks/b")).toEqual([]);
    copy(".envwright/proposals/1/files");
    await run("nop", { tasks: [await loadTask(path.join(root, ".envwright/proposals/1/files"))] });
    fs.renameSync(path.join(root, "tasks/a"), path.join(root, "tasks/c"));
    expect(await rates("tasks/c")).toMatchObject([{ passRate: 0 }, { passRate: 1 }]);
  });

  it("never take a simulated policy for the model by default", async () => {
    const { run, rates, workspace } = await setUp();
    await run("simulated:1");
    await expect(ratesOfPolicy(workspace, await rates())).rejects.toThrow("No model policy");
    expect((await ratesOfPolicy(workspace, await rates(), "simulated:1.0")).rates).toHaveLength(1);
  });

  it("give lanes", async () => {
    const { run, rates } = await setUp({}, { answer: () => ({ exitCode: 1 }) });
    await run("simulated:0");
    expect(await readLanes(await rates())).toMatchObject([
      { group: "simulated:0", isStale: false, steps: [{ status: "failed" }, { status: "submit" }] },
    ]);
  });
});

describe("replaying", () => {
  it("grades again against the edited task, in the same harness, apart from the policy's rate", async () => {
    const { run, host, root, rates } = await setUp({ "h/harness.json": STAGE("one") });
    const job = await run("simulated:1", { harness: await loadHarness(path.join(root, "h")) });
    const again = () => regrade(host, { trajectory: job.trials[0]!.folder }, silentOperation());
    expect((await again()).trial.reward).toBe(1);
    fs.appendFileSync(path.join(root, "tasks/a/solution/solve.sh"), "five\n");
    expect(await again()).toMatchObject({ earlier: { reward: 1 }, trial: { reward: 0 } });
    expect(await rates()).toMatchObject([{ policy: { kind: "replay" }, count: 1 }, { count: 0 }]);
  });

  it.each([
    [3, ["cd /app", "one"]],
    [7, ["cd /app", "one", "two", "three", "four"]],
  ])("stops after step %i with the episode open", async (step, commands) => {
    const { run, host } = await setUp();
    const trajectory = (await run("simulated:1")).trials[0]!.folder;
    const { plain } = await replayTo(host, { trajectory, step }, silentOperation());
    expect(plain).toMatchObject({ commands, isClosed: false });
    expect(plain.origins).toHaveLength(commands.length);
  });
});
