import fs from "node:fs";
import path from "node:path";
import Docker from "dockerode";
import { expect, onTestFinished, test, vi } from "vitest";
import { inContainers } from "../../extension/core/rollout/host";
import { runJob } from "../../extension/core/rollout/job";
import { openPolicy } from "../../extension/core/rollout/open-policy";
import { replayTo } from "../../extension/core/rollout/replay";
import { listJobs } from "../../extension/core/runs/jobs/jobs";
import { readTrajectoryView } from "../../extension/core/runs/views/trajectory-view";
import { LABELS } from "../../extension/core/sandbox/docker/owner";
import { silentOperation } from "../../extension/core/util/operation";
import { Workspace } from "../../extension/core/workspace/workspace";
import { runCli, startCli } from "../support/cli";
import { runtimeWithTask, startEpisode, thingsOwnedBy } from "../support/episode";
import { type Answer, completion, modelServer, refusal, toolCall } from "../support/model-server";
import { stored } from "../support/specs";
import {
  BASE_IMAGE,
  gradeBy,
  taskFiles,
  tempFolder,
  textOfFolder,
  writeFiles,
} from "../support/workspace";

const KEY = "sk-made-up-for-this-test";
const SOLVE = "echo 42 > /app/answer.txt";
const PATIENCE = { timeout: 120_000, interval: 100 };

const bash = (command: string, turn = 0) =>
  completion({ tool_calls: [toolCall("bash", { command })] }, 80 + 10 * turn);
const submit = completion({ tool_calls: [toolCall("submit")] }, 120);
const endpoint = (baseUrl: string) => ({ OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: KEY });

test("a model's episode survives its shell, holds no key, and plays back", async () => {
  const root = tempFolder(taskFiles("task"));
  const commands = [
    "cd /tmp; export N=42; env",
    "exit 3",
    "echo 'open",
    "echo $N > /app/answer.txt",
  ];
  const server = await modelServer(...commands.map(bash), submit);
  const args = ["run", "task", "--json", "--verbose", "--policy"];
  const live = await runCli(
    root,
    [...args, "model:m", "--record", "r.jsonl"],
    endpoint(server.baseUrl),
  );
  const [{ passRate, interval, trials }] = live.json().tasks;
  expect([live.status, passRate, interval]).toEqual([0, 1, [expect.closeTo(0.21, 2), 1]]);
  expect(trials).toMatchObject([{ reward: 1, error: null, steps: 5 }]);

  const view = (await runCli(root, ["trace", trials[0].trajectory, "--json"])).json();
  expect(view.totals).toMatchObject({ promptTokens: 500, completionTokens: 50 });
  expect(view.steps[1].output).toContain("N=42");
  expect(view.steps[2].exitCode).toBe(3);
  expect(view.steps[5].submits).toBe(true);
  expect(view.gradings[0].changes).toEqual([{ path: "/app/answer.txt", kind: "added" }]);
  expect(server.requests[0]!.authorization).toBe(`Bearer ${KEY}`);
  expect(textOfFolder(root) + live.stdout + live.stderr).not.toContain(KEY);

  // `env` prints the container's name, which is new in each episode.
  const played = (await runCli(root, [...args, "recorded:r.jsonl"])).json();
  expect(played.tasks[0].trials).toMatchObject([{ reward: 1, error: null, steps: 5 }]);
  const { steps } = await readTrajectoryView(played.tasks[0].trials[0].trajectory);
  expect(steps[2]!.marks).toMatchObject([{ message: expect.stringContaining("other output") }]);
});

test.each(["SIGINT", "SIGKILL"] as const)("a job ended by %s opens and resumes", async (signal) => {
  const root = tempFolder(taskFiles("task"));
  const hangs: Answer = () => undefined;
  const server = await modelServer(bash(SOLVE), submit, bash("ls"), hangs, bash(SOLVE), submit);
  const env = endpoint(server.baseUrl);
  const { child, finished } = startCli(
    root,
    ["run", "task", "-p", "model:m", "-n", "2", "-j", "1"],
    env,
  );
  await vi.waitFor(() => expect(server.requests).toHaveLength(4), PATIENCE);
  const workspace = await Workspace.open(root);
  expect(await listJobs(workspace)).toMatchObject([{ status: "running" }]);
  // Another command may neither take over nor delete a job that runs.
  const { name } = (await listJobs(workspace))[0]!;
  const rival = signal === "SIGINT" ? ["run", "--resume", name] : ["runs", "remove", name];
  expect(await runCli(root, rival, env)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("still running"),
  });
  child.kill(signal);
  const { stderr } = await finished;

  const job = (await listJobs(workspace))[0]!;
  if (signal === "SIGINT") expect(stderr).toContain(`envwright run --resume ${job.name}`);
  else await runCli(root, ["clean"]);
  expect(await thingsOwnedBy(child.pid)).toEqual([]);
  expect(job).toMatchObject({ status: "stopped", trials: [{ reward: 1 }, { finished: false }] });
  expect((await readTrajectoryView(job.trials[1]!.folder)).steps[1]!.command).toBe("ls");

  const { trials } = (await runCli(root, ["run", "--resume", job.name, "--json"], env)).json()
    .tasks[0];
  expect(trials).toMatchObject([{ reward: 1 }, { reward: 1 }]);
  expect(trials[0].trajectory).toContain(job.trials[0]!.name);
  expect(server.requests).toHaveLength(6);
});

test("a job outlives the reader of its progress, and leaves nothing", async () => {
  const root = tempFolder(taskFiles("task"));
  const args = ["run", "task", "-p", "oracle", "-n", "3", "-j", "2", "--json"];
  const { child, finished } = startCli(root, args);
  child.stderr.destroy();
  const { status, json } = await finished;
  expect(await thingsOwnedBy(child.pid)).toEqual([]);
  expect([status, json().tasks[0].wins]).toEqual([0, 3]);
});

test("a job whose terminal hangs up twice still removes its container", async () => {
  const root = tempFolder(taskFiles("task"));
  const server = await modelServer(() => undefined);
  const args = ["run", "task", "-p", "model:m"];
  const { child, finished } = startCli(root, args, endpoint(server.baseUrl));
  await vi.waitFor(() => expect(server.requests).toHaveLength(1), PATIENCE);
  const hangUps = setInterval(() => child.kill("SIGHUP"), 5);
  const { stderr } = await finished.finally(() => clearInterval(hangUps));
  expect(stderr).toContain("The job has stopped");
  expect(await thingsOwnedBy(child.pid)).toEqual([]);
});

test("clean spares a live episode, another host's container and a stranger's", async () => {
  const { run } = await startEpisode();
  const docker = new Docker();
  const others = await Promise.all(
    [{}, { [LABELS.owner]: "another-host/4194305" }].map(async (Labels) => {
      const container = await docker.createContainer({ Image: BASE_IMAGE, Cmd: ["true"], Labels });
      onTestFinished(() => container.remove({ force: true }));
      return container;
    }),
  );
  expect((await runCli(tempFolder(), ["clean"])).status).toBe(0);
  expect((await run("echo alive")).output).toBe("alive\n");
  await expect(Promise.all(others.map((other) => other.inspect()))).resolves.toHaveLength(2);
});

test("errors are counted apart, and retried alone", async () => {
  const root = tempFolder(taskFiles("task"));
  const server = await modelServer(submit, refusal(400, `no use for ${KEY}`), bash(SOLVE), submit);
  const env = endpoint(server.baseUrl);
  const first = await runCli(root, ["run", "task", "-p", "model:m", "-n", "2", "-j", "1"], env);
  expect(first.stdout).toMatch(
    /0\.00 \(0\/1,[^]*1 error from the model server in task: .*HTTP 400/,
  );
  expect(textOfFolder(root) + first.stdout + first.stderr).not.toContain(KEY);
  const retry = /Retry the errors: envwright (.*)/.exec(first.stdout)![1]!.split(" ");
  const second = (await runCli(root, [...retry, "--json"], env)).json();
  expect(second.tasks).toMatchObject([{ passRate: 0.5, count: 2, errors: 0 }]);
});

test("an adaptive run spends its rollouts where the rate is unclear, within the estimate", async () => {
  const root = tempFolder({
    ...taskFiles("easy"),
    ...taskFiles("middling", { "instruction.md": "Toss a coin.\n" }),
    "envwright.toml": "[prices]\nm = { input = 1000, output = 5000 }\n",
  });
  let tosses = 0;
  const server = await modelServer((response, request) => {
    const [, task, reply] = request.messages;
    const loses = !reply && task!.content.includes("coin") && tosses++ % 2 === 1;
    (reply ? submit : bash(loses ? "true" : SOLVE))(response, request);
  });
  const args = ["run", ".", "-p", "model:m", "--adaptive", "-n", "8", "-j", "4", "--json"];
  const run = (...more: string[]) => runCli(root, [...args, ...more], endpoint(server.baseUrl));

  const { json, stderr } = await run();
  expect(stderr).toMatch(/Up to 16 episodes may take about .* and \$.*a rough guess/);
  expect(json().tasks).toMatchObject([
    { count: 6, passRate: 1, placement: "above", costUsd: expect.closeTo(1.8) },
    { count: 8, passRate: 0.5, placement: "unsure" },
  ]);
  expect((await run("--estimate")).json().estimate).toMatchObject({
    tokens: 16 * 220,
    costUsd: expect.closeTo(16 * 0.3),
    text: expect.stringContaining("14 earlier episodes"),
  });
  expect(server.requests).toHaveLength(28);
});

test("a broken task, a failed build and a missing reward hold up no other task", async () => {
  const root = tempFolder({
    ...taskFiles("a-sound"),
    ...taskFiles("b-unbuilt", { "environment/Dockerfile": "NONSENSE\n" }),
    ...taskFiles("c-silent", { "tests/test.sh": "#!/bin/bash\n" }),
    ...taskFiles("d-broken", { "task.toml": "[agent" }),
  });
  const { status, json } = await runCli(root, ["run", ".", "-p", "oracle", "--json"]);
  const failed = (words: RegExp) => ({
    passRate: null,
    trials: [{ reward: null, error: expect.stringMatching(words) }],
  });
  expect(status).toBe(0);
  expect(json().tasks).toMatchObject([
    { passRate: 1 },
    failed(/Dockerfile/),
    failed(/reward/),
    failed(/task\.toml/),
  ]);
});

test("a timed-out agent is graded with no later call, unless its time is scaled", async () => {
  const { runtime, task } = await runtimeWithTask({ "task.toml": "[agent]\ntimeout_sec = 0.01\n" });
  async function run(agentTimeoutMultiplier: number, ...answers: Answer[]) {
    const { baseUrl, requests } = await modelServer(...answers);
    const policy = await openPolicy(stored("model:m"), runtime.workspace, {
      endpoint: { baseUrl },
    });
    const request = { tasks: [task], policy, limits: { agentTimeoutMultiplier } };
    const { trials } = await runJob(inContainers(runtime), request, silentOperation());
    return { ...trials[0], calls: requests.length };
  }
  expect(await run(10_000, bash(`sleep 0.1; ${SOLVE}`), submit)).toMatchObject({
    reward: 1,
    ending: "submitted",
  });
  expect(await run(300, bash(`${SOLVE}; sleep 60`), bash("rm answer.txt"))).toMatchObject({
    reward: 1,
    ending: "timeout",
    calls: 1,
  });
});

test("a trajectory opens a shell at any step, and is graded again by edited tests", async () => {
  const { runtime, task } = await runtimeWithTask();
  const { root } = runtime.workspace;
  writeFiles(root, { "list.json": JSON.stringify(["echo 7 > answer.txt", SOLVE]) });
  const run = await runCli(root, ["run", "task", "-p", "replay:list.json", "--json"]);
  const { trajectory } = run.json().tasks[0].trials[0];

  const request = { trajectory, task, step: 2 };
  const { environment } = await replayTo(inContainers(runtime), request, silentOperation());
  const seen = await environment
    .step({ command: "cat answer.txt" })
    .finally(() => environment.close());
  expect(seen.output).toBe("7\n");

  fs.writeFileSync(path.join(task.folder, "tests/test.sh"), gradeBy("grep 43 /app/answer.txt"));
  const again = await runCli(root, ["regrade", trajectory, "--json"]);
  expect(again.json()).toMatchObject({ before: 1, reward: 0 });
});

test("40 rollouts of one task at once all finish, and leave nothing", async () => {
  const root = tempFolder(taskFiles("task"));
  const args = [
    "run",
    "task",
    "-p",
    "simulated:0.5",
    "--seed",
    "1",
    "-n",
    "40",
    "-j",
    "40",
    "--json",
  ];
  const { child, finished } = startCli(root, args);
  const [result] = (await finished).json().tasks;
  expect(result).toMatchObject({ count: 40, errors: 0 });
  expect(Math.abs(result.passRate - 0.5)).toBeLessThan(0.2);
  expect(await thingsOwnedBy(child.pid)).toEqual([]);
});
