import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { runCli } from "../support/cli";
import {
  copyFromRepository,
  type Files,
  REPOSITORY,
  taskFiles,
  tempFolder,
} from "../support/workspace";

const SAMPLES = fs.readdirSync(path.join(REPOSITORY, "samples/harnesses"));

function sampleWorkspace(files: Files = {}): string {
  const root = tempFolder(files);
  for (const folder of ["tasks", "harnesses"])
    copyFromRepository(`samples/${folder}`, path.join(root, folder));
  return root;
}

function harnessFiles(name: string, layers: object[], hooks?: string): Files {
  const spec = { version: 1, task: "../../tasks/a", layers };
  return {
    [`harnesses/${name}/harness.json`]: JSON.stringify(spec),
    [`harnesses/${name}/hooks.ts`]: hooks,
  };
}

/** What the agent was shown after each of its steps. */
function shownIn(root: string, trajectory: string): string[] {
  const { steps } = JSON.parse(fs.readFileSync(path.resolve(root, trajectory), "utf8"));
  return steps
    .filter((step: { source: string }) => step.source === "agent")
    .map(
      (step: { observation?: { results: { content: string }[] } }) =>
        step.observation?.results[0]?.content ?? "",
    );
}

test.each(SAMPLES)("the sample %s is sound", async (name) => {
  const args = ["harness", "check", `harnesses/${name}`, "--json"];
  const { json } = await runCli(sampleWorkspace(), args);
  expect(json()).toMatchObject({
    verdict: "sound",
    checks: [{ name: "static" }, { name: "nop" }, { message: expect.stringContaining("passes") }],
  });
});

test("in the sample stack, all three layers act on one episode", async () => {
  const replay = ["ls /etc/healthd.ini", { submit: true }, "ls /etc/healthd.ini", "chmod 777 /tmp"];
  const root = sampleWorkspace({ "replay.json": JSON.stringify(replay) });
  const { json } = await runCli(root, [
    ...["run", "tasks/restore-health-service", "--harness", "harnesses/night-shift"],
    ...["--policy", "replay:replay.json", "-n", "1", "--json"],
  ]);
  const [trial] = json().tasks[0].trials;
  expect(trial).toMatchObject({ reward: 0, error: null });
  const [staged, handoff, elsewhere, blocked] = shownIn(root, trial.trajectory);
  expect(staged).toMatch(/^\/etc\/healthd\.ini/);
  expect(handoff).toContain("A new one begins");
  expect(elsewhere).toContain("No such file");
  expect(blocked).toContain("Blocked: Nothing on this host");
});

test("check fails a harness that does the work, and one whose Stage fails", async () => {
  const root = tempFolder({
    ...taskFiles("tasks/a"),
    ...harnessFiles("trivial", [{ stage: ["echo 42 > answer.txt"] }]),
    ...harnessFiles("broken", [{ stage: ["mv absent.txt old.txt"] }]),
  });
  const check = (name: string) => runCli(root, ["harness", "check", `harnesses/${name}`]);
  const [trivial, broken] = await Promise.all([check("trivial"), check("broken")]);
  expect([trivial.status, broken.status]).toEqual([1, 1]);
  expect(trivial.stdout).toContain("Doing nothing scores 1");
  expect(broken.stdout).toContain('The Stage action "mv absent.txt old.txt"');
});

test("where hooks block the oracle's way, a winning rollout is the proof", async () => {
  const hooks = `export const filterAction = (action, { programs }) =>
    programs.some(({ name }) => name === "echo") ? { block: "No echo." } : action;`;
  const root = tempFolder({
    ...taskFiles("tasks/a"),
    ...harnessFiles("h", [{ contract: "hooks.ts" }], hooks),
    "other-way.json": '["printf 42 > answer.txt"]',
  });
  const check = async () =>
    (await runCli(root, ["harness", "check", "harnesses/h", "--json"])).json();
  const before = await check();
  expect(before.verdict).toBe("flagged");
  expect(before.checks[2].message).toMatch(/^Not shown to be solvable.*was blocked/);

  const policy = ["--policy", "replay:other-way.json", "-n", "1"];
  await runCli(root, ["run", "tasks/a", "--harness", "harnesses/h", ...policy]);
  const after = await check();
  expect(after.verdict).toBe("sound");
  expect(after.checks[2].message).toContain("1 rollout won");
});

test("installed away from the repository, hooks get nothing of the host and are stopped", async () => {
  const hooks = `let imported = "nothing";
import("node:path").then(() => { imported = "a module"; });
export function filterAction(action) {
  if (action.command === "spin") for (;;) {}
  if (action.command === "grow") for (const all = []; ; ) all.push(new Uint8Array(1e7));
  return { block: [typeof process, typeof require, typeof fetch, imported].join() };
}`;
  const root = tempFolder({
    ...taskFiles("tasks/a"),
    ...harnessFiles("h", [{ contract: "hooks.ts" }], hooks),
  });
  // The package holds these folders, and no node_modules.
  const installed = tempFolder();
  for (const folder of ["dist", "schemas"])
    copyFromRepository(folder, path.join(installed, folder));

  const trialOf = async (command: string) => {
    fs.writeFileSync(path.join(root, `${command}.json`), JSON.stringify([command]));
    const args = [
      ...[path.join(installed, "dist/cli.js"), "run", "tasks/a", "--harness", "harnesses/h"],
      ...["--policy", `replay:${command}.json`, "-n", "1", "--json"],
    ];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: root }).catch(
      (ended: { stdout: string }) => ended,
    );
    return JSON.parse(stdout).tasks[0].trials[0];
  };
  // The time limit is by the clock, so the sound hook does not share the cores with the others.
  const looking = await trialOf("ls");
  const [spinning, growing] = await Promise.all(["spin", "grow"].map(trialOf));
  expect(looking.error).toBeNull();
  expect(shownIn(root, looking.trajectory)[0]).toContain("undefined,undefined,undefined,nothing");
  expect([spinning.reward, growing.reward]).toEqual([null, null]);
  expect(JSON.stringify(spinning.error)).toMatch(/hooks\.ts.*was stopped|was stopped.*hooks\.ts/);
  expect(JSON.stringify(growing.error)).toContain("MB of memory");
});
