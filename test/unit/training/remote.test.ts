import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { Runtime } from "../../../extension/core/environment/runtime";
import type { Model, ModelRequest } from "../../../extension/core/model/model";
import { modelPolicy } from "../../../extension/core/policy/model-policy";
import type { Policy } from "../../../extension/core/policy/policy";
import { replayPolicy } from "../../../extension/core/policy/scripted";
import { rig } from "../../../extension/core/rigger/rig";
import { runEpisode } from "../../../extension/core/rollout/episode";
import { inContainers } from "../../../extension/core/rollout/host";
import { turnByTurn } from "../../../extension/core/rollout/turn-by-turn";
import { lintTask } from "../../../extension/core/task/lint/lint";
import { loadTask } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { tempFolder, writeFiles } from "../../support/workspace";

const ACTION_SCHEMA = { type: "object", properties: { add: { type: "integer" } } };

/** A game on one seat: count to 10. Each point gives a tenth. Some actions cause faults. */
async function countingServer() {
  const http = createServer((request, response) => {
    const pages = { "/schema": { action: ACTION_SCHEMA }, "/metadata": { description: "Count." } };
    response.end(JSON.stringify(pages[request.url as keyof typeof pages]));
  });
  let isTaken = false;
  new WebSocketServer({ server: http }).on("connection", (socket) => {
    const send = (type: string, data: object) => socket.send(JSON.stringify({ type, data }));
    const fail = (code: string) => send("error", { code, message: "No" });
    if (isTaken) return (fail("CAPACITY_REACHED"), socket.close());
    isTaken = true;
    let [total, seed] = [0, 0];
    socket.on("message", (text) => {
      const { type, data } = JSON.parse(String(text));
      if (type === "close" || data.vanish) return ((isTaken = false), socket.close());
      if (data.crash) return fail("EXECUTION_ERROR");
      if (data.babble) return socket.send("<html>");
      if (data.quit) return send("observation", { observation: {}, reward: null, done: true });
      if (type === "reset") seed = data.seed;
      else if (typeof data.add !== "number") return fail("VALIDATION_ERROR");
      else total += data.add;
      const reward = type === "reset" ? null : data.add / 10;
      send("observation", { observation: { total, seed }, reward, done: total >= 10 });
    });
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const stop = () => http.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${(http.address() as AddressInfo).port}`, stop };
}

async function game(settings = "") {
  const server = await countingServer();
  const root = tempFolder({
    "envwright.toml": `[openenv.game]\nurl = "${server.url}"\n`,
    "tasks/game/task.toml": `[metadata.envwright.openenv]\nserver = "game"\n${settings}`,
    "tasks/game/instruction.md": "Count to 10.\n",
  });
  const host = inContainers(new Runtime(await Workspace.open(root)));
  const task = await loadTask(path.join(root, "tasks/game"));
  const play = async (policy: Policy) =>
    (await runEpisode(host, { task, policy }, silentOperation())).outcome;
  const replay = (...actions: Record<string, unknown>[]) =>
    play(replayPolicy({ name: "list", kind: "replay", hash: "" }, actions));
  return { server, root, host, task, play, replay };
}

function modelThat(reply: (request: ModelRequest) => string | { name: string; arguments: string }) {
  return {
    name: "scripted",
    kind: "endpoint",
    async complete(request: ModelRequest) {
      const said = reply(request);
      return typeof said === "string"
        ? { text: said, toolCalls: [], cutOff: false }
        : { text: "", toolCalls: [{ id: "call", ...said }], cutOff: false };
    },
  } as Model;
}

const AGENT = { name: "model:scripted", kind: "model", hash: "" } as const;

describe("a task on an OpenEnv server", () => {
  test.each([
    ["", 0.5],
    ['reward = "last"', 0.3],
    ["pass_at = 0.5", 1],
    ["submit = { add = 5 }", 1],
  ])("with '%s' scores %d", async (setting, reward) => {
    expect((await (await game(setting)).replay({ add: 2 }, { add: 3 })).reward).toBe(reward);
  });

  test("passes on ten tenths, waits for a seat, and takes an invalid action as a turn", async () => {
    const { replay } = await game();
    const ones = Array.from({ length: 10 }, () => ({ add: 1 }));
    const outcomes = await Promise.all([replay(...ones), replay({ jump: 1 }, ...ones), replay()]);
    expect(outcomes.map(({ reward, steps }) => `${reward}/${steps}`)).toEqual([
      "1/10",
      "1/11",
      "0/0",
    ]);
  });

  test.each([
    ["crash", "server-error"],
    ["vanish", "connection-lost"],
    ["babble", "bad-reply"],
    ["quit", "no-reward"],
  ])("whose server does %s has an error, not a zero", async (fault, code) => {
    const outcome = await (await game()).replay({ [fault]: true });
    expect(outcome).toMatchObject({ reward: null, failure: { code } });
  });

  test("ends when its time is up, though no submit makes the server end it", async () => {
    const { host, task } = await game("submit = { add = 0 }\n[agent]\ntimeout_sec = 0.01");
    const next = (_: unknown, signal: AbortSignal) =>
      once(signal, "abort").then(() => Promise.reject(new Error("Too late.")));
    const policy = { identity: AGENT, needsSolution: false, start: () => ({ next }) };
    const operation = silentOperation(AbortSignal.timeout(20_000));
    const { outcome } = await runEpisode(host, { task, policy }, operation);
    expect(outcome).toMatchObject({ reward: 0, ending: "timeout" });
  });

  test("says when its server is down, and when its table is wrong", async () => {
    const { server, replay, task } = await game();
    expect(await lintTask(task.folder)).toMatchObject([{ rule: "no-oracle", severity: "info" }]);
    server.stop();
    expect((await replay()).failure?.code).toBe("no-server");
    const misspelt = await game("pass = 1");
    expect((await misspelt.replay()).failure?.message).toContain('"pass"');
    expect((await lintTask(misspelt.task.folder))[0]?.severity).toBe("fail");
  });

  test("is played by the model agent, with tools or in text", async () => {
    const { play } = await game('show = ["total"]');
    const requests: ModelRequest[] = [];
    const calling = modelThat((request) => {
      requests.push(request);
      return { name: "act", arguments: '{"add": 5}' };
    });
    expect(await play(modelPolicy(AGENT, calling, {}))).toMatchObject({ reward: 1, steps: 2 });
    expect(requests[0]!.tools![0]).toMatchObject({ name: "act", parameters: ACTION_SCHEMA });
    expect(requests[1]!.messages.at(-1)!.content).toBe('{"total":5}');
    const writing = modelThat(() => 'Onward.\n```json\n{"add": 4}\n```');
    expect((await play(modelPolicy(AGENT, writing, { format: "text" }))).steps).toBe(3);
  });

  test("is eased by the model Rigger, with a Stage of structured actions", async () => {
    const { host, task } = await game("pass_at = 1");
    // It adds 4 or 2 in all, by turns, so a start at 6 lets it win half the time.
    let episodes = 0;
    const half = modelThat(({ messages }) =>
      messages.length > 2 ? "SUBMIT" : `{"add": ${episodes++ % 2 ? 4 : 2}}`,
    );
    const designer = modelThat(({ messages }) => {
      expect(messages[1]!.content).toContain('act {"add":');
      return JSON.stringify({ rationale: "A head start.", stage: ['{"add": 6}'] });
    });
    const request = {
      tasks: [task],
      policy: turnByTurn(modelPolicy(AGENT, half, {})),
      designer: { model: designer, spec: "scripted" },
      preset: "cheap" as const,
    };
    expect(await rig(host, request, silentOperation())).toMatchObject({
      errors: [],
      proposals: [{ status: "ready" }],
    });
  });
});

test("connect makes a task that runs in a Chain, with no engine", async () => {
  const { url } = await countingServer();
  const root = tempFolder({ "envwright.toml": "# mine\njobs = 2\n" });
  const cli = (...args: string[]) => runCli(root, args, { DOCKER_HOST: `unix://${root}/none` });
  expect((await cli("connect", url, "count")).status).toBe(0);
  expect(fs.readFileSync(path.join(root, "envwright.toml"), "utf8")).toMatch(/^# mine\n[^]*url =/);
  writeFiles(root, {
    "h/harness.json": '{"version": 1, "layers": [{"chain": "../tasks/count"}]}',
    "moves.json": '[{"add": 10}, {"add": 9}, {"add": 1}]',
  });
  const run = await cli("run", "tasks", "--harness", "h", "-p", "replay:moves.json", "--json");
  expect(run.json().tasks[0].trials).toMatchObject([{ reward: 1, steps: 3 }]);
  expect((await cli("connect", "not a url", "other")).stderr).toContain("is not the address");
});
