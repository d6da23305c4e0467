// Faults of the machine. They are here because a full disk needs Linux and a mount namespace.
import { execFile } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../extension/core/sandbox/docker/connection";
import { CLI, runCli, startCli } from "../support/cli";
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
  onTestFinished(down);
  await once(server.listen(socket), "listening");
  return { down };
}

test("an engine that goes down makes errors, never zeros, and the job finishes afterwards", async () => {
  const root = tempFolder(taskFiles("blackout", SLOW));
  const engine = await engineBehindSwitch(path.join(root, "e.sock"));
  const args = ["run", "blackout", "--policy", "oracle", "-n", "4", "--jobs", "1", "--json"];
  const { finished } = startCli(root, args, { DOCKER_HOST: `unix://${root}/e.sock` });
  const results = () =>
    fs
      .readdirSync(root, { recursive: true })
      .filter((file) => /blackout__.*result\.json$/.test(String(file)));
  await vi.waitFor(() => expect(results()).toHaveLength(1), { timeout: 120_000 });
  await new Promise((resolve) => setTimeout(resolve, 700));
  engine.down();
  const { json, stdout } = await finished;
  expect(rewardsOf(json())).toEqual([1, null, null, null]);
  expect(stdout).toContain("No Docker engine answers");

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
