import { execFileSync, spawn } from "node:child_process";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { type Job, listJobs } from "../../extension/core/runs/jobs/jobs";
import { TRAJECTORY_FILE } from "../../extension/core/runs/trajectory/write";
import { Workspace } from "../../extension/core/workspace/workspace";
import { runCli, startCli } from "../support/cli";
import { completion, modelServer, refusal, toolCall } from "../support/model-server";
import { PEER_ENV, peer } from "../support/peers";
import { copyFromRepository, taskFiles, tempFolder } from "../support/workspace";
import { runHarbor } from "./harbor";

const PATIENCE = { timeout: 300_000, interval: 200 };
const call = (command: string, id: string) => toolCall("bash", { command }, id);

/** A workspace with a job for each way in which we write a trajectory. */
async function workspaceOfJobs(): Promise<{ root: string; jobs: Job[] }> {
  const root = tempFolder({
    ...taskFiles("task"),
    "harness/harness.json": '{"version": 1, "layers": [{"stage": ["ls"]}, {"chain": "../task"}]}',
    "envwright.toml": "[prices]\nm = { input = 1, output = 2 }\n",
  });
  copyFromRepository("test/cases/sound/stock-reorder", path.join(root, "parts"));
  const server = await modelServer(
    completion(
      { content: null, reasoning: "Hm.", tool_calls: [call("exit 3", "a"), call("ls", "b")] },
      90,
    ),
    completion({ content: "No command, and cut" }, undefined, "length"),
    completion({ tool_calls: [toolCall("submit")] }, 120),
    refusal(400, "refused"),
    completion({ tool_calls: [call("head -c 99999 /dev/urandom", "c")] }, 90),
    () => undefined,
  );
  const env = { OPENAI_BASE_URL: server.baseUrl };
  await runCli(root, ["run", "task", "parts", "-p", "oracle"]);
  await runCli(root, ["run", "task", "-p", "simulated:1", "--harness", "harness"]);
  await runCli(root, ["run", "task", "-p", "model:m", "-n", "2", "-j", "1"], env);
  const stopped = startCli(root, ["run", "task", "-p", "model:m"], env);
  await vi.waitFor(() => expect(server.requests).toHaveLength(6), PATIENCE);
  stopped.child.kill("SIGINT");
  await stopped.finished;
  return { root, jobs: await listJobs(await Workspace.open(root)) };
}

function validatorErrors(files: string[]): string[][] {
  const script = path.join(import.meta.dirname, "python/validate_trajectories.py");
  return JSON.parse(execFileSync(peer("python"), [script, ...files], { env: PEER_ENV }).toString());
}

/** Starts `harbor view`, and gives a function that reads its API. */
async function harborView(jobsFolder: string) {
  const args = ["view", jobsFolder, "--jobs", "--no-build", "--host", "127.0.0.1"];
  const viewer = spawn(peer("harbor"), args, { env: { ...PEER_ENV, PYTHONUNBUFFERED: "1" } });
  onTestFinished(() => void viewer.kill());
  let log = "";
  for (const stream of [viewer.stdout, viewer.stderr]) stream.on("data", (text) => (log += text));
  await vi.waitFor(() => expect(log).toMatch(/running on http/), PATIENCE);
  const address = /running on (http:\/\/127\.0\.0\.1:\d+)/.exec(log)![1];
  return async (route: string) => {
    const response = await fetch(`${address}/api/${route}`);
    expect(response.status, route).toBe(200);
    return JSON.parse(await response.text());
  };
}

test("Harbor validates our trajectories, and its viewer shows our jobs", async () => {
  const { root, jobs } = await workspaceOfJobs();
  const trials = jobs.flatMap((job) => job.trials);
  expect(trials.map(({ reward }) => reward)).toEqual(expect.arrayContaining([null, 0, 1]));
  expect(jobs.filter(({ status }) => status === "stopped")).toHaveLength(1);
  expect(trials.length).toBeGreaterThanOrEqual(6);

  const files = trials.map((trial) => path.join(trial.folder, TRAJECTORY_FILE));
  const [ofNoTrajectory, ...errors] = validatorErrors([`${jobs[0]!.folder}/config.json`, ...files]);
  expect(ofNoTrajectory).not.toEqual([]);
  expect(errors.flat()).toEqual([]);

  const get = await harborView(path.join(root, ".envwright/jobs"));
  const { items } = await get("jobs");
  expect(items).toHaveLength(jobs.length);
  for (const { name, trials: own, plannedTrials } of jobs) {
    expect(items).toContainEqual(expect.objectContaining({ name, n_total_trials: plannedTrials }));
    for (const trial of own.filter(({ finished }) => finished)) {
      const route = `jobs/${name}/trials/${trial.name}`;
      const { verifier_result: verdict, exception_info: exception } = await get(route);
      expect(verdict?.rewards.reward ?? null).toBe(trial.reward);
      expect(exception?.exception_type).toBe(trial.failure?.code);
      expect((await get(`${route}/trajectory`)).steps.length).toBeGreaterThan(0);
    }
  }

  const stepNames: string[][] = [];
  for (const { folder, name } of trials.filter(({ finished }) => finished)) {
    const route = `jobs/${path.basename(path.dirname(folder))}/trials/${name}`;
    const steps: { step_name: string }[] = (await get(route)).step_results ?? [];
    if (steps.length) stepNames.push(steps.map(({ step_name }) => step_name));
    for (const { step_name: step, ...result } of steps) {
      expect(result).toMatchObject({ verifier_result: { rewards: { reward: 1 } } });
      const file = path.join(folder, "steps", step, TRAJECTORY_FILE);
      expect(validatorErrors([file])).toEqual([[]]);
      const [instruction, action] = (await get(`${route}/trajectory?step=${step}`)).steps;
      expect([instruction.source, action.source]).toEqual(["user", "agent"]);
      expect(instruction.message).not.toBe("");
      expect((await get(`${route}/verifier-output?step=${step}`)).stdout).not.toBeNull();
    }
  }
  expect(stepNames.sort()).toEqual([
    ["1-task", "2-task"],
    ["levels", "reorder"],
  ]);
});

test("a job that Harbor ran counts toward the task of the same content", async () => {
  const root = tempFolder({ ...taskFiles("task"), ...taskFiles("other", { "notes.md": "" }) });
  const job = await runHarbor([path.join(root, "task")], ["oracle", "nop"], tempFolder());
  expect((await runCli(root, ["runs", "import", job])).status).toBe(0);
  expect((await runCli(root, ["rates", "--json"])).json().rates).toMatchObject([
    { path: "other", state: "unmeasured" },
    { path: "task", policy: "harbor:nop", passRate: 0, count: 1 },
    { path: "task", policy: "harbor:oracle", passRate: 1, count: 1 },
  ]);
});
