import path from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { loadHarness } from "../../../extension/core/harness/load";
import { listJobs } from "../../../extension/core/runs/jobs/jobs";
import { readRates } from "../../../extension/core/runs/rates/rates";
import { readTrajectoryView } from "../../../extension/core/runs/views/trajectory-view";
import { findTasks } from "../../../extension/core/task/discover";
import { loadTask } from "../../../extension/core/task/task";
import { refusalOf, requireToken } from "../../../extension/core/training/serve/guard";
import { type ServeRequest, startServer } from "../../../extension/core/training/serve/server";
import { EnvwrightError } from "../../../extension/core/errors/errors";
import { silentOperation } from "../../../extension/core/util/operation";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { lineageFiles } from "../../support/lineage";
import { memoryHost, type MemoryOptions } from "../../support/memory-environment";
import { openClient } from "../../support/openenv";
import {
  CHEAT,
  CHEATING,
  DOUBT,
  DOUBTFUL,
  HANGING,
  LOSS,
  REMARKING,
  UNLUCKY,
} from "../../support/remarks";
import { type Files, tempFolder } from "../../support/workspace";

const SOLUTION = "echo $((6 * 7)) > /app/answer.txt";
const TOKEN = "a-token-of-some-length";

type Options = Partial<ServeRequest> & MemoryOptions & { files?: Files; jobs?: number };

async function serving({ files = {}, jobs, ...options }: Options = {}) {
  const root = tempFolder({ ...lineageFiles({ a: null, b: "a" }), ...files });
  const workspace = await Workspace.open(root);
  const tasks = await Promise.all((await findTasks(root)).map(loadTask));
  const harness = files["h/harness.json"] ? await loadHarness(path.join(root, "h")) : undefined;
  const host = memoryHost(workspace, options, jobs);
  const server = await startServer(
    host,
    { tasks, harness, port: 0, ...options },
    silentOperation(),
  );
  onTestFinished(async () => void (await server.stop()));
  const trials = async () => (await listJobs(workspace)).flatMap((job) => job.trials);
  return { ...server, workspace, tasks, host, trials, connect: () => openClient(server.url) };
}

describe("an episode", () => {
  test("is played to its reward, and recorded like any run", async () => {
    const { connect, stop, workspace, tasks } = await serving({ policy: "model:mine" });
    const client = await connect();
    expect(await client.reset({ task: "b", episode_id: "mine" })).toEqual({
      observation: {
        output: expect.stringContaining("This is b"),
        exit_code: null,
        task: "b",
        leg: 0,
      },
      reward: null,
      done: false,
    });
    expect((await client.run(SOLUTION)).observation.exit_code).toBe(0);
    expect(await client.submit()).toMatchObject({ reward: 1, done: true });
    const state = await client.send("state");
    expect(state).toMatchObject({ episode_id: "mine", step_count: 2, done: true });
    expect(await client.run("ls")).toMatchObject({ cause: "episode-over" });
    await client.reset({ task: "tasks/b" });
    expect(await client.submit()).toMatchObject({ reward: 0, done: true });
    await stop();

    expect(await listJobs(workspace)).toMatchObject([{ status: "finished", plannedTrials: 2 }]);
    expect(await readRates(workspace, tasks)).toMatchObject([
      { task: { name: "b" }, policy: { name: "model:mine" }, count: 2, passRate: 0.5 },
    ]);
    const { steps } = await readTrajectoryView(workspace.resolve(state.trial));
    expect(steps.map((step) => step.command)).toEqual([undefined, SOLUTION, undefined]);
  });

  test("in a harness shows its blocks, and ends with its last step", async () => {
    const { connect } = await serving({
      files: {
        "h/harness.json": '{"version": 1, "maxSteps": 2, "layers": [{"contract": "h.js"}]}',
        "h/h.js": 'export const filterAction = (a) => (a.submit ? { block: "not yet" } : a);',
      },
    });
    const client = await connect();
    await client.reset();
    expect(await client.submit()).toMatchObject({
      observation: { output: "Blocked: not yet" },
      done: false,
    });
    expect(await client.run(SOLUTION)).toMatchObject({
      observation: { output: `ran ${SOLUTION}`, ending: "max-steps" },
      reward: 1,
      done: true,
    });
  });

  test("whose time ran out answers the next action with its grade, and does not run it", async () => {
    const { connect, trials } = await serving({ legMs: 50 });
    const client = await connect();
    await client.reset();
    await vi.waitFor(
      async () => expect(await trials()).toMatchObject([{ finished: true }]),
      10_000,
    );
    expect(await client.run(SOLUTION)).toMatchObject({
      observation: { ending: "timeout" },
      reward: 0,
    });
  });

  test("that breaks is an error, not a zero, and the connection lives on", async () => {
    const answer = () => {
      throw new EnvwrightError("container-stopped", "It stopped.", "Retry.", { detail: "secret" });
    };
    const client = await (await serving({ answer })).connect();
    await client.reset();
    expect(await client.run("ls")).toEqual({
      code: "EXECUTION_ERROR",
      cause: "container-stopped",
      caused_by: "task",
      message: "It stopped. Retry. This is an error from the task.",
    });
    expect((await client.reset()).done).toBe(false);
  });

  test("ends with its cheat, doubt or loss as metadata, and the server counts it", async () => {
    const { connect, tally, url } = await serving(REMARKING);
    const client = await connect();
    const play = async (command: string) => {
      await client.reset({ task: "a" });
      await client.run(SOLUTION);
      await client.run(command);
      return client.submit();
    };
    const ended = (reward: number, metadata?: object) => ({
      observation: {
        output: "",
        exit_code: null,
        task: "a",
        leg: 0,
        ending: "submitted",
        metadata,
      },
      reward,
      done: true,
    });
    expect(await play("ls")).toEqual(ended(1));
    expect(await play(CHEATING)).toEqual(ended(0, { cheat: CHEAT }));
    expect(await play(DOUBTFUL)).toEqual(ended(1, { doubt: DOUBT }));
    const { code, message } = LOSS;
    expect(await play(HANGING)).toEqual(ended(0, { loss: { code, cause: "agent", message } }));
    await client.reset();
    expect(await client.run(UNLUCKY)).toMatchObject({ cause: "disk-full", caused_by: "machine" });
    // A step after the end is the client's own mistake.
    expect(await client.submit()).not.toHaveProperty("caused_by");
    const errorCauses = { machine: 1 };
    expect(tally).toEqual({ episodes: 5, cheats: 1, doubts: 1, errors: 1, errorCauses });
    expect(await (await fetch(`${url}/schema`)).json()).toHaveProperty(
      "observation.properties.metadata.properties.cheat",
    );
  });

  test("is cleared away and counted apart, however it is abandoned", async () => {
    const { connect, stop, host, trials } = await serving();
    const [vanishing, resetting] = [await connect(), await connect()];
    await vanishing.reset();
    vanishing.socket.terminate();
    await vi.waitFor(() => expect(host.opened[0]!.isClosed).toBe(true), 10_000);
    await resetting.reset();
    await resetting.reset();
    await stop();
    expect(host.opened.map(({ isClosed }) => isClosed)).toEqual([true, true, true]);
    expect(
      (await trials()).map(({ reward, failure }) => [reward, failure?.message]).sort(),
    ).toEqual(
      ["its client asked for another", "its client left", "the server stopped"].map((why) => [
        null,
        `The episode was abandoned: ${why}.`,
      ]),
    );
  });
});

describe("the choice of task", () => {
  test("goes round, unless a seed fixes it", async () => {
    const client = await (await serving()).connect();
    const drawn = [];
    for (const data of [{}, {}, {}, { seed: 7 }, { seed: 7 }]) {
      drawn.push((await client.reset(data)).observation.task);
    }
    expect(drawn).toEqual(["a", "b", "a", "b", "b"]);
  });

  test("follows the schedule, which takes the rewards", async () => {
    const files = { "envwright.toml": "[schedule]\nbatch_size = 2\n" };
    const client = await (await serving({ isScheduled: true, files })).connect();
    const drawn = [];
    for (const command of ["true", SOLUTION, SOLUTION, SOLUTION, SOLUTION, SOLUTION]) {
      drawn.push((await client.reset()).observation.task);
      await client.run(command);
      await client.submit();
    }
    expect(drawn.join("")).toBe("aaaabb");
    expect(await client.reset()).toMatchObject({ cause: "schedule-finished" });
  });
});

describe("the limits", () => {
  test("a bad message gets its code, and costs no turn", async () => {
    const client = await (await serving()).connect();
    expect((await client.run("ls")).cause).toBe("not-started");
    await client.reset();
    const replies = [
      await client.raw("{"),
      await client.raw("[]"),
      await client.send("dance"),
      await client.send("step", { command: 7 }),
      await client.send("step"),
      await client.reset({ task: "../b" }),
    ];
    expect(replies.map(({ code }) => code.split("_")[0]).join()).toBe(
      "INVALID,VALIDATION,UNKNOWN,VALIDATION,VALIDATION,VALIDATION",
    );
    expect(await client.send("state")).toMatchObject({ step_count: 0, done: false });
  });

  test("one client too many is turned away, until another has left", async () => {
    const { connect } = await serving({ jobs: 1 });
    const first = await connect();
    await first.reset();
    const second = await connect();
    expect((await second.next()).code).toBe("CAPACITY_REACHED");
    await second.closed;
    first.socket.send('{"type": "close"}');
    await first.closed;
    expect((await (await connect()).reset()).done).toBe(false);
  });

  test("a message that is too large, or silence, ends the connection", async () => {
    const large = await (await serving({ maxMessageKb: 1 })).connect();
    large.socket.send("x".repeat(2000));
    expect(await large.closed).toBe(1009);
    const idle = await (await serving({ idleTimeoutSec: 0.2 })).connect();
    expect(await idle.next()).toMatchObject({
      code: "SESSION_ERROR",
      message: expect.stringContaining("idle"),
    });
    await idle.closed;
  });
});

describe("access", () => {
  test("beyond loopback needs a token", () => {
    expect(() => requireToken("127.0.0.1", undefined)).not.toThrow();
    for (const address of ["0.0.0.0", "::", "", "127.0.0.1.example"]) {
      expect(() => requireToken(address, "short")).toThrow(/needs a token/);
      expect(() => requireToken(address, TOKEN)).not.toThrow();
    }
  });

  test("with a token needs it, in a header or as a password", async () => {
    const { url } = await serving({ token: TOKEN });
    await expect(openClient(url)).rejects.toThrow("401");
    await expect(openClient(url, { headers: { authorization: "Bearer no" } })).rejects.toThrow(
      "401",
    );
    await openClient(url, { headers: { authorization: `Bearer ${TOKEN}` } });
    await openClient(url.replace("//", `//me:${TOKEN}@`));
    expect((await fetch(`${url}/tasks`)).status).toBe(401);
    expect((await fetch(`${url}/health`)).status).toBe(200);
  });

  test("is refused to a page of another origin, even under a name that it controls", async () => {
    const { url } = await serving();
    await expect(openClient(url, { origin: "https://page.invalid" })).rejects.toThrow("403");
    const headers = { origin: "null" };
    expect((await fetch(`${url}/reset`, { method: "POST", headers })).status).toBe(403);
    await openClient(url, { origin: url });
    const rebound = { host: "page.invalid:80", origin: "http://page.invalid:80" };
    expect(refusalOf(rebound, undefined)?.status).toBe(403);
  });
});

test("an HTTP call has an episode of its own, which is not recorded", async () => {
  const { url, host, trials } = await serving({ maxMessageKb: 1 });
  const post = (route: string, body: unknown) =>
    fetch(url + route, { method: "POST", body: JSON.stringify(body) });
  expect(await (await post("/reset", { task: "b" })).json()).toMatchObject({ done: false });
  expect(await (await post("/step", { action: { submit: true } })).json()).toMatchObject({
    reward: 0,
  });
  expect((await post("/step", { action: {} })).status).toBe(422);
  expect((await post("/step", { action: { command: "x".repeat(2000) } })).status).toBe(413);
  expect(host.opened.map(({ isClosed }) => isClosed)).toEqual([true, true, true]);
  expect(await trials()).toEqual([]);
});
