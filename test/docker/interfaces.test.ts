// The promise to scripts: each command's JSON fields and exit status. Fields may be added.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli";
import { type Answer, completion, modelServer } from "../support/model-server";
import { openClient, serveByCli } from "../support/openenv";
import { EVOLVING, roleOf } from "../support/rewriting";
import { type Files, taskFiles, tempFolder } from "../support/workspace";

const TEXT = expect.any(String);
const NUMBER = expect.any(Number);
const CHECKS = [
  "static",
  "build",
  "oracle",
  "nop",
  "repeat",
  "mutants",
  "leak",
  "tamper",
  "fairness",
  "programs",
  "examples",
];
const SOLUTION = "echo 42 > /app/answer.txt";

/** It rewrites for Forge and Evolution. For the Rigger, it allows one step. */
const scripted: Answer = (response, request) => {
  const [system, prompt] = request.messages.map(({ content }) => content);
  const role = roleOf(system!);
  const reply = role ? EVOLVING[role](prompt!, 1) : { rationale: "It dawdles.", maxSteps: 1 };
  completion({ content: JSON.stringify(reply) })(response, request);
};

async function openWorkspace(files: Files = {}) {
  const root = tempFolder({
    ...taskFiles("tasks/a"),
    "slow.json": JSON.stringify(["true", SOLUTION]),
    ...files,
  });
  const env = { OPENAI_BASE_URL: (await modelServer(scripted)).baseUrl, OPENAI_API_KEY: "" };
  /** Gives the one JSON document of a command that ends with `expected`. */
  async function cli(command: string, expected = 0) {
    const { status, stdout, stderr, json } = await runCli(
      root,
      [...command.split(" "), "--json"],
      env,
    );
    expect(status, `${command}\n${stdout}${stderr}`).toBe(expected);
    return json();
  }
  return { root, cli };
}

function oneProposal(status: string, more = {}) {
  return { proposals: [{ id: TEXT, folder: TEXT, status, ...more }] };
}

test("show, lint, plan and clean", async () => {
  const { cli } = await openWorkspace({
    "tasks/a/task.toml": "[agent]\ntimeout_sec = 60\n",
    ...taskFiles("broken", { "task.toml": "\n[agent\n" }),
    "rates.json": JSON.stringify([{ task: "a", passRate: 0.75, skills: ["git"] }]),
  });
  expect(await cli("show tasks/a")).toMatchObject({
    name: "a",
    agentTimeoutSec: 60,
    verifierTimeoutSec: null,
    cpus: null,
    memoryMb: null,
  });
  await cli("show tasks/missing", 2);
  const { tasks } = await cli("lint broken", 1);
  expect(tasks).toMatchObject([{ path: "broken" }]);
  expect(tasks[0].findings[0]).toMatchObject({
    rule: TEXT,
    severity: "fail",
    file: "task.toml",
    line: 2,
    message: TEXT,
  });
  expect(
    await cli("plan --rates rates.json --count 1 --cover git=1 --max-slack 0 --mask evol-depth"),
  ).toMatchObject({
    objective: 1,
    optimal: true,
    choices: [{ task: "a", projection: "increase", direction: "depth", predicted: 0.5, score: 1 }],
  });
  expect(await cli("clean")).toMatchObject({ removed: expect.any(Array) });
});

test("run, trace, forge, proposals, verify, schedule and export", async () => {
  const { root, cli } = await openWorkspace();
  const run = await cli("run tasks --policy nop -n 1 --jobs 1 --max-steps 5 --step-timeout 60");
  const trials = [{ reward: 0, error: null, steps: NUMBER, trajectory: TEXT }];
  expect(run).toMatchObject({
    job: TEXT,
    tasks: [{ path: "tasks/a", passRate: 0, interval: [0, NUMBER], trials }],
  });
  const { trajectory } = run.tasks[0].trials[0];
  const atif = JSON.parse(fs.readFileSync(path.resolve(root, trajectory), "utf8"));
  const trace = await cli(`trace ${trajectory}`);
  expect(trace.steps).toHaveLength(atif.steps.length);
  expect(trace.totals).toMatchObject({ promptTokens: null, completionTokens: null });

  const forged = await cli("forge tasks/a --policy nop --model m");
  expect(forged).toMatchObject(oneProposal("ready"));
  const { id } = forged.proposals[0];
  for (const command of ["list", `diff ${id}`, `validate ${id}`]) {
    expect(await cli(`proposals ${command}`)).toMatchObject(oneProposal("ready", { id }));
  }
  const child = "tasks/child-1";
  expect(await cli(`proposals accept ${id}`)).toMatchObject(
    oneProposal("accepted", { path: child }),
  );

  const checks = CHECKS.map((name) => ({ name, status: "pass", message: TEXT }));
  expect(await cli(`verify ${child} --jobs 2`)).toMatchObject({
    tasks: [{ path: child, verdict: "gold", checks }],
  });
  expect(await cli("verify tasks/a --checks static --no-cache")).toMatchObject({
    tasks: [{ verdict: "partial" }],
  });
  expect(await cli("schedule tasks/a --report 7/8")).toMatchObject({
    task: child,
    generation: 1,
    finished: false,
  });
  expect(await cli("export tasks --out dataset")).toMatchObject({
    exported: [child],
    skipped: [{ path: "tasks/a", reason: TEXT }],
  });
});

test("evolve and reject", async () => {
  const { cli } = await openWorkspace();
  const evolved = await cli("evolve tasks/a --model m --generations 1");
  expect(evolved).toMatchObject(oneProposal("ready"));
  const { id } = evolved.proposals[0];
  expect(await cli(`proposals reject ${id}`)).toMatchObject(oneProposal("rejected", { id }));
});

test("rig and serve", async () => {
  const { root, cli } = await openWorkspace();
  const rigged = await cli(
    "rig tasks/a --policy replay:slow.json --model m --band 0,0.2 --preset cheap",
  );
  expect(rigged).toMatchObject(oneProposal("ready"));

  const { url, stop } = await serveByCli(root, ["tasks", "--harness", rigged.proposals[0].folder]);
  const client = await openClient(url);
  expect(await client.reset()).toMatchObject({ done: false });
  expect(await client.submit()).toMatchObject({ reward: 0, done: true });
  await client.reset();
  expect(await client.run(SOLUTION)).toMatchObject({ reward: 1, done: true });
  expect((await stop()).status).toBe(0);
});
