// Faults of the machine. They are here because a full disk needs Linux and a mount namespace.
import { execFile } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { inContainers } from "../../extension/core/rollout/host";
import { connect } from "../../extension/core/sandbox/docker/connection";
import { silentOperation } from "../../extension/core/util/operation";
import { CLI, runCli, startCli } from "../support/cli";
import { failureOf, runtimeWithTask } from "../support/episode";
import { taskFiles, tempFolder } from "../support/workspace";

const COMMAND = [process.execPath, CLI];
const SLOW = { "solution/solve.sh": "#!/bin/bash\nsleep 1\necho 42 > /app/answer.txt\n" };

const rewardsOf = (result: { tasks: { trials: { reward: number | null }[] }[] }) =>
  result.tasks[0]!.trials.map(({ reward }) => reward);

/** The real engine behind a socket that can go away. Other tests share the engine itself. */
async function engineBehindSwitch(socket: string) {
  const engine = (await connect()).address.replace("unix://", "");
  const clients = new Set<net.Socket>();
  const server = net.createServer({ allowHalfOpen: true }, (client) => {
    const upstream = net.connect({ path: engine, allowHalfOpen: true });
    clients.add(client);
    client.on("error", () => undefined).on("close", () => upstream.destroy());
    upstream.on("error", () => client.destroy());
    client.pipe(upstream).pipe(client);
  });
  const down = () => {
    server.close();
    clients.forEach((client) => client.destroy());
  };
  const up = () => once(server.listen(socket), "listening");
  onTestFinished(down);
  await up();
  return { down, up };
}

/** Starts four trials, one at a time, and takes the engine away after the first. */
async function runIntoBlackout() {
  const root = tempFolder(taskFiles("blackout", SLOW));
  const engine = await engineBehindSwitch(path.join(root, "e.sock"));
  const args = ["run", "blackout", "--policy", "oracle", "-n", "4", "--jobs", "1", "--json"];
  const { child, finished } = startCli(root, args, { DOCKER_HOST: `unix://${root}/e.sock` });
  const results = () =>
    fs
      .readdirSync(root, { recursive: true })
      .filter((file) => /blackout__.*result\.json$/.test(String(file)));
  await vi.waitFor(() => expect(results()).toHaveLength(1), { timeout: 120_000 });
  await new Promise((resolve) => setTimeout(resolve, 700));
  let said = "";
  child.stderr.on("data", (text) => (said += text));
  engine.down();
  await vi.waitFor(() => expect(said).toContain("Waiting up to"), { timeout: 120_000 });
  return { root, engine, child, finished };
}

test("an engine that has answered is asked again, so that its loss is blamed on no task", async () => {
  const socket = path.join(tempFolder({}), "e.sock");
  const engine = await engineBehindSwitch(socket);
  const { runtime, task } = await runtimeWithTask();
  vi.stubEnv("DOCKER_HOST", `unix://${socket}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const host = inContainers(runtime);
  await host.check([task]);
  engine.down();
  expect((await failureOf(host.check([task]))).code).toBe("no-engine");
  expect((await failureOf(runtime.prepare(task, silentOperation()))).code).toBe("no-engine");
  await engine.up();
  await host.check([task]);
  await runtime.prepare(task, silentOperation());
});

test("an engine that restarts costs only the trial that was running", async () => {
  const { root, engine, finished } = await runIntoBlackout();
  await engine.up();
  const { json, status } = await finished;
  expect(rewardsOf(json())).toEqual([1, null, 1, 1]);
  expect(status).toBe(0);
  await runCli(root, ["clean"]);
});

test("the wait for an engine can be cancelled", async () => {
  const { root, child, finished } = await runIntoBlackout();
  child.kill("SIGINT");
  expect((await finished).json().error.code).toBe("cancelled");
  await runCli(root, ["clean"]);
});

test("an engine that stays down makes errors, never zeros, and the job finishes afterwards", async () => {
  const { root, finished } = await runIntoBlackout();
  const { json, stdout, status } = await finished;
  expect(rewardsOf(json())).toEqual([1, null, null, null]);
  expect(stdout).toContain("No Docker engine answers");
  expect(status).toBe(2);

  const [job] = fs.readdirSync(path.join(root, ".envwright/jobs"));
  const resumed = await runCli(root, ["run", "--resume", job!, "--retry-errors", "--json"]);
  expect(rewardsOf(resumed.json())).toEqual([1, 1, 1, 1]);
  await runCli(root, ["clean"]);
  const { docker } = await connect();
  expect(
    await docker.listContainers({ all: true, filters: { name: ["envwright-blackout"] } }),
  ).toEqual([]);
});

test("a full disk is named, loses no finished trial, and the job finishes once there is room", async () => {
  const root = tempFolder(taskFiles("task"));
  const script = `set -e; mkdir .envwright; mount -t tmpfs -o size=128k disk .envwright
    "$@" run task --policy oracle -n 12 --jobs 1 > full.txt 2>&1 || echo "status $?" >> full.txt
    "$@" rates --json > kept.json
    mount -o remount,size=8m .envwright
    "$@" run --resume "$(ls .envwright/jobs)" --retry-errors --json > resumed.json`;
  await promisify(execFile)("unshare", ["-rm", "sh", "-c", script, "sh", ...COMMAND], {
    cwd: root,
  });
  const read = (name: string) => fs.readFileSync(path.join(root, name), "utf8");
  expect(read("full.txt")).toMatch(/no space left[^]*Free some disk space[^]*status 2/);
  expect(JSON.parse(read("kept.json")).rates[0].count).toBeGreaterThan(0);
  expect(rewardsOf(JSON.parse(read("resumed.json")))).toEqual(Array(12).fill(1));
});

test("a trial whose artifact is cut off by the disk does not count as finished", async () => {
  const solve = "echo 42 > /app/answer.txt; head -c 4000000 /dev/zero > /logs/artifacts/big";
  const root = tempFolder(taskFiles("task", { "solution/solve.sh": `#!/bin/bash\n${solve}\n` }));
  const script = 'ulimit -f 2000; "$@" run task --policy oracle -n 1 2>&1 || echo "status $?"';
  const { stdout } = await promisify(execFile)("sh", ["-c", script, "sh", ...COMMAND], {
    cwd: root,
  });
  expect(stdout).toMatch(/file too large[^]*Raise the limit[^]*status 2/);
  const { stdout: rates } = await runCli(root, ["rates", "--json"]);
  expect(JSON.parse(rates).rates).toMatchObject([{ count: 0, state: "unmeasured" }]);
});
