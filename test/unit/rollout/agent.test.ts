// An agent that brings its own sandbox and its own grading, and never opens the host's environments.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { readRewards } from "../../../extension/core/environment/rewards";
import { EnvwrightError } from "../../../extension/core/errors/errors";
import type { Agent } from "../../../extension/core/rollout/agent";
import { episodeOf } from "../../../extension/core/rollout/episode";
import { type JobRequest, resumeJob, runJob } from "../../../extension/core/rollout/job";
import { listJobs, readJob } from "../../../extension/core/runs/jobs/jobs";
import { readRates } from "../../../extension/core/runs/rates/rates";
import { readTrajectoryView } from "../../../extension/core/runs/views/trajectory-view";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { memoryHost, memoryWorkspace } from "../../support/memory-environment";
import { type Files, tempFolder, writeFiles } from "../../support/workspace";

const SOLVE = "echo 42 > answer";
const TESTS = (json: string) =>
  `if grep -qs 42 answer; then r=1; else r=0; fi\necho "${json}" > reward.json\n`;

/** Runs the next command of `commands` in a new folder, and then the task's test script there. */
function folderAgent(commands: string[]): Agent {
  let episodes = 0;
  return {
    identity: { name: "folder-agent", kind: "model", hash: "1" },
    needsSolution: false,
    async check(_, { harness }) {
      if (harness) throw new EnvwrightError("no-harness", "It takes no harness.", "Leave it out.");
    },
    async run({ workspace }, { task, addStep }, { signal }) {
      const command = commands[episodes++ % commands.length]!;
      const cwd = tempFolder({});
      const sh = (...args: string[]) => promisify(execFile)("sh", args, { cwd, signal });
      const call = { tool_call_id: "c", function_name: "shell", arguments: { command } };
      await addStep({ source: "user", message: "Write the answer." });
      await addStep({ source: "agent", message: "", tool_calls: [call] });
      await sh("-c", command);
      const { stdout: output } = await sh(path.join(task.folder, "tests/test.sh"));
      const content = fs.readFileSync(path.join(cwd, "reward.json"));
      const verifierFiles = [{ path: "reward.json", kind: "file" as const, mode: 0o644, content }];
      const read = readRewards(verifierFiles, workspace.settings.reward_key);
      if ("failure" in read) throw EnvwrightError.from(read.failure);
      const facts = { exitCode: 0, tests: [], agentTimedOut: false, artifacts: [] };
      const leg = { task: task.name, output, verifierFiles, ...read, ...facts };
      const spending = { promptTokens: 10, completionTokens: 2, costUsd: null };
      return episodeOf(
        { reward: read.rewards.reward!, rewards: read.rewards, stepGrades: [leg] },
        { ending: "finished", steps: 1, seconds: 1, ...spending },
      );
    },
  };
}

async function setUp(commands: string[], files: Files = {}) {
  const tests = { "tasks/a/tests/test.sh": TESTS('{\\"reward\\": $r}') };
  const { root, workspace, task } = await memoryWorkspace({ ...tests, ...files });
  const noEngine = () => Promise.reject(new Error("The host has no engine."));
  const hostIn = (place: Workspace) => ({ ...memoryHost(place, {}, 1), check: noEngine });
  const [host, policy] = [hostIn(workspace), folderAgent(commands)];
  return {
    root,
    workspace,
    host,
    run: (request: Partial<JobRequest>, operation = silentOperation()) =>
      runJob(host, { tasks: [task], policy, ...request }, operation),
    resume: async (folder: string) =>
      resumeJob(hostIn(await Workspace.open(root)), { folder, policy }, silentOperation()),
    rate: async () => (await readRates(await Workspace.open(root), [task]))[0],
  };
}

it("stores its trials and trajectories, shows its steps live, and has a rate", async () => {
  const { run, rate, host } = await setUp([SOLVE, "true", SOLVE, "exit 3"]);
  const live: string[] = [];
  const job = await run({
    trials: 4,
    onStep: ({ index }, step) => void (index === 0 && live.push(step.command ?? step.source)),
  });
  expect(live).toEqual(["user", SOLVE]);
  expect(host.opened).toEqual([]);
  expect((await readJob(job.folder)).trials.map(({ reward }) => reward)).toEqual([1, 0, 1, null]);
  expect(await rate()).toMatchObject({
    policy: { name: "folder-agent" },
    wins: 2,
    count: 3,
    errors: 1,
  });

  const view = await readTrajectoryView(job.trials[0]!.folder);
  expect(view).toMatchObject({ reward: 1, warnings: [], gradings: [{ rewards: { reward: 1 } }] });
  expect(view.steps.map(({ number }) => number)).toEqual([1, 2]);
  const failed = await readTrajectoryView(job.trials[3]!.folder);
  expect(failed.steps.at(-1)?.message).toContain("exit 3");
});

it("keeps no result of a cancelled episode, and runs only the missing ones on a resume", async () => {
  const { run, resume, rate, workspace } = await setUp([SOLVE]);
  const stop = new AbortController();
  const onStep: JobRequest["onStep"] = ({ index }) => void (index === 2 && stop.abort());
  await expect(
    run({ trials: 4, onStep }, { ...silentOperation(), signal: stop.signal }),
  ).rejects.toThrow();
  const [stopped] = await listJobs(workspace);
  expect(stopped!.status).toBe("stopped");
  expect(stopped!.trials.map(({ finished }) => finished)).toEqual([true, true, false]);

  const { trials } = await resume(stopped!.folder);
  expect(trials.slice(0, 2)).toEqual(stopped!.trials.slice(0, 2));
  expect(await rate()).toMatchObject({ wins: 4, count: 4, errors: 0 });
});

it("can refuse a job before anything is stored", async () => {
  const { run, workspace, root } = await setUp([SOLVE]);
  const harness = { folder: path.join(root, "h"), name: "h", hash: "" } as JobRequest["harness"];
  await expect(run({ harness })).rejects.toMatchObject({ failure: { code: "no-harness" } });
  expect(await listJobs(workspace)).toEqual([]);
});

it.each([
  ['{\\"a\\": $r, \\"b\\": 0}', true],
  ['{\\"a\\": $r}', false],
  ['{\\"reward\\": $r, \\"a\\": 0, \\"b\\": 0}', false],
])("of %s, a change of reward_key outdates the trials: %s", async (json, isStale) => {
  const files = { "envwright.toml": 'reward_key = "a"', "tasks/a/tests/test.sh": TESTS(json) };
  const { run, resume, rate, root } = await setUp([SOLVE], files);
  const { folder } = await run({ trials: 1 });
  writeFiles(root, { "envwright.toml": 'reward_key = "b"' });
  expect((await rate())?.count).toBe(isStale ? 0 : 1);
  const resumed = await resume(folder).then(
    ({ status }) => status,
    ({ failure }) => failure.code,
  );
  expect(resumed).toBe(isStale ? "job-outdated" : "finished");
  writeFiles(root, { "envwright.toml": 'reward_key = "a"' });
  expect((await rate())?.wins).toBe(1);
});
