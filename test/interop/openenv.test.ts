import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import type { AtifStep } from "../../extension/core/runs/trajectory/atif";
import { runCli } from "../support/cli";
import { printedBlock } from "../support/manual";
import { serveByCli } from "../support/openenv";
import { openEnvPeer, PEER_ENV } from "../support/peers";
import { copyFromRepository, taskFiles, tempFolder, writeFiles } from "../support/workspace";

const script = (name: string) => path.join(import.meta.dirname, "python", name);
const harness = (...layers: object[]) => JSON.stringify({ version: 1, layers });

async function runPeer(program: string, args: string[], env: NodeJS.ProcessEnv = {}) {
  const options = { env: { ...PEER_ENV, ...env } };
  return (await promisify(execFile)(openEnvPeer(program), args, options)).stdout;
}

test("OpenEnv's client plays a harnessed episode to reward 1, which then counts as a run", async () => {
  const root = tempFolder({
    ...taskFiles("tasks/a"),
    "h/harness.json": harness({ stage: ["echo 7 > /app/seven"] }, { contract: "hooks.js" }),
    "h/hooks.js": `export const filterAction = (action) => /42/.test(action.command) ? { block: "Work it out." } : action;`,
  });
  const env = { ENVWRIGHT_TOKEN: "a-token-for-this-test" };
  const { url, stop } = await serveByCli(root, ["tasks", "--harness", "h"], env);
  const actions = [
    { command: "echo 42 > answer.txt" },
    { command: "echo $((6 * $(cat seven))) | tee answer.txt" },
    { submit: true },
  ];
  const played = await runPeer(
    "python",
    [script("play_episode.py"), url, JSON.stringify(actions)],
    env,
  );
  expect(JSON.parse(played)).toMatchObject({
    results: [
      { observation: { output: expect.stringContaining("6 and 7") }, reward: null, done: false },
      { observation: { output: expect.stringContaining("Work it out.") }, done: false },
      { observation: { output: "42\n", exit_code: 0 }, done: false },
      { reward: 1, done: true },
    ],
    state: { step_count: 3, done: true },
  });
  await stop();
  const { rates } = (await runCli(root, ["rates", "--json"])).json();
  expect(rates).toContainEqual(expect.objectContaining({ policy: "trainer", passRate: 1 }));
  const chat = await runCli(root, ["export-chat", "--out", "chat.jsonl", "--json"]);
  expect(chat.json().conversations).toBe(1);
});

test("the manual's loop runs as printed, on a server that OpenEnv validates", async () => {
  const root = tempFolder({ "loop.py": printedBlock("training.md", "python") });
  copyFromRepository("samples/tasks/rotate-logs", path.join(root, "tasks/rotate-logs"));
  const { url } = await serveByCli(root, ["tasks"]);
  const printed = await runPeer("python", [path.join(root, "loop.py"), url]);
  expect(printed).toMatch(/^(tasks\/)?rotate-logs 0(\.0)?$/m);
  const report = await runPeer("openenv", ["validate", "--url", url, "--json"]);
  expect(JSON.parse(report).passed).toBe(true);
});

test("a server that is built with OpenEnv is wrapped in a Stage and a Contract", async () => {
  const server = spawn(openEnvPeer("python"), [script("counting_server.py")], {
    env: PEER_ENV,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "close");
  onTestFinished(async () => void (await (server.kill(), ended)));
  const [line] = await Promise.race([once(server.stdout, "data"), ended]);
  const root = tempFolder();
  expect((await runCli(root, ["connect", String(line).trim(), "count"])).status).toBe(0);
  writeFiles(root, {
    "h/harness.json": harness({ stage: [{ add: 6 }] }, { contract: "hooks.js" }),
    "h/hooks.js": `export const filterAction = (action) => action.add > 3 ? { block: "At most 3." } : action;`,
    "moves.json": JSON.stringify([{ add: 5 }, { add: "many" }, { add: 3 }, { add: 1 }]),
  });
  const run = async (...args: string[]) =>
    (
      await runCli(root, ["run", "tasks/count", "--policy", "replay:moves.json", "--json", ...args])
    ).json().tasks[0];

  expect((await run()).passRate).toBe(0);
  // The server has one seat, so the second episode has to wait for it.
  const { trials } = await run("--harness", "h", "-n", "2");
  expect(trials).toMatchObject([{ reward: 1 }, { reward: 1 }]);
  const { steps } = JSON.parse(fs.readFileSync(path.resolve(root, trials[0].trajectory), "utf8"));
  expect(steps[0].message).toContain('{"total":6}');
  expect(steps.slice(1).map((step: AtifStep) => step.observation!.results[0]!.content)).toEqual([
    expect.stringContaining("At most 3."),
    expect.stringContaining("not valid: add"),
    '{"total":9}',
    '{"total":10}',
  ]);
});
