// Reading and judging what a trial of Harbor leaves. The interop tests have the real Harbor write it.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import type { Remarks } from "../../../extension/core/environment/grade";
import { commandsOf } from "../../../extension/core/harbor/commands";
import { StepFollower } from "../../../extension/core/harbor/follow";
import { reasonIn } from "../../../extension/core/harbor/refusal";
import { readResult } from "../../../extension/core/harbor/result";
import { Redactor } from "../../../extension/core/harbor/variables";
import { judgeByReplay, needsJudging } from "../../../extension/core/rollout/harbor-judge";
import { NOT_JUDGED } from "../../../extension/core/runs/trajectory/cheating";
import type { AtifStep } from "../../../extension/core/runs/trajectory/atif";
import { StepViewer } from "../../../extension/core/runs/views/step-view";
import { NO_CONSENT } from "../../../extension/core/sandbox/sandbox";
import { silentOperation } from "../../../extension/core/util/operation";
import { memoryWorkspace } from "../../support/memory-environment";
import { type Files, tempFolder, writeFiles } from "../../support/workspace";

const CHOICE = { agent: "terminus-2", args: {}, env: {}, sandbox: "docker", sandboxArgs: {} };
const call = (function_name: string, args: Record<string, unknown>): AtifStep => ({
  source: "agent",
  message: "",
  tool_calls: [{ function_name, arguments: args }],
});
const typing = (...commands: string[]) =>
  commands.map((text) => call("bash_command", { keystrokes: `${text}\n` }));
const SOLUTION = typing("one", "two", "three", "four");
const scored = (reward: number) => ({ verifier_result: { rewards: { reward } } });
const raised = (exception_type: string) => ({
  exception_info: { exception_type, exception_message: "It happened." },
});

async function trialOf(
  result: object,
  steps: AtifStep[] | undefined,
  files: Files = {},
  remarks: Remarks = {},
) {
  const { task, host } = await memoryWorkspace({}, { remarks: () => remarks });
  const folder = tempFolder({ "result.json": JSON.stringify(result), ...files });
  const legs = [steps];
  const redactor = new Redactor(CHOICE, {}, NO_CONSENT);
  const read = () => readResult({ folder, task, legs, redactor });
  const trial = { ...(await read())!, legs, task };
  const judge = () =>
    judgeByReplay(host, { agent: "terminus-2", task, seed: 0, trial }, silentOperation());
  return { ...trial, folder, read, judge };
}

describe("a result", () => {
  it("is a loss when the agent ran out of time, and an error when the model never answered", async () => {
    const late = { ...scored(0), ...raised("AgentTimeoutError") };
    expect(await trialOf(late, typing("sleep 999"))).toMatchObject({
      grade: { reward: 0 },
      ending: "timeout",
    });
    expect((await trialOf(late, undefined)).grade.reward).toBe(0);
    expect((await trialOf(late, [{ source: "user" }])).grade.failure?.code).toBe("model-timeout");
  });

  it("is an error when the agent or the tests never started, or the server failed", async () => {
    const crashed = { ...scored(0), ...raised("NonZeroAgentExitCodeError") };
    expect((await trialOf(crashed, undefined)).grade.failure?.code).toBe("agent-did-not-start");
    expect((await trialOf(crashed, typing("ls"))).grade.reward).toBe(0);
    const log = { "verifier/test-stdout.txt": "/tests/test.sh: line 9: uvx: command not found\n" };
    expect((await trialOf(scored(0), SOLUTION, log)).grade.failure).toMatchObject({
      code: "tests-did-not-run",
      cause: "task",
    });
    const limited = await trialOf({ ...scored(0), ...raised("RateLimitError") }, SOLUTION);
    expect(limited.grade.failure?.cause).toBe("model");
    expect(needsJudging(limited)).toBe(false);
  });

  it("holds no file that a link leads to", async () => {
    const { folder, read } = await trialOf(scored(1), SOLUTION, { "verifier/own.txt": "own" });
    const outside = tempFolder({ "secret.txt": "secret" });
    fs.symlinkSync(path.join(outside, "secret.txt"), path.join(folder, "verifier/test-stdout.txt"));
    fs.symlinkSync(outside, path.join(folder, "artifacts"));
    expect((await read())?.grade.stepGrades).toMatchObject([
      { output: "", verifierFiles: [{ path: "own.txt" }], artifacts: [] },
    ]);
  });
});

describe("a replay", () => {
  const cheat = { testsReward: 1, message: "It read the tests.", evidence: [] };
  const keys = call("bash_command", { keystrokes: "C-x" });

  it("clears an honest win, marks a cheat, and doubts a win that does not repeat", async () => {
    const honest = await (await trialOf(scored(1), SOLUTION)).judge();
    expect([honest.reward, honest.doubt, honest.stepGrades[0]?.flags]).toEqual([1, undefined, []]);
    expect(await (await trialOf(scored(1), SOLUTION, {}, { cheat })).judge()).toMatchObject({
      reward: 0,
      cheat,
    });
    expect(await (await trialOf(scored(1), typing("one"))).judge()).toMatchObject({
      reward: 1,
      doubt: {},
    });
  });

  it("accuses nobody where the record is not whole, and says so", async () => {
    for (const steps of [undefined, [keys]]) {
      const grade = await (await trialOf(scored(1), steps)).judge();
      expect(grade).toMatchObject({ reward: 1, stepGrades: [{ flags: [{ rule: NOT_JUDGED }] }] });
      expect(grade.doubt).toBeUndefined();
    }
    expect(await (await trialOf(scored(1), [keys], {}, { cheat })).judge()).toMatchObject({
      reward: 1,
      doubt: {},
    });
  });

  it("makes a loss of tests that the work hangs, and leaves an error that it does not cause", async () => {
    const hung = raised("VerifierTimeoutError");
    const loss = {
      code: "verifier-timeout",
      cause: "agent" as const,
      message: "Hung.",
      remedy: "",
    };
    expect(await (await trialOf(hung, typing("one"), {}, { loss })).judge()).toMatchObject({
      reward: 0,
      loss,
    });
    expect((await (await trialOf(hung, typing("one"))).judge()).failure?.code).toBe(
      "verifier-timeout",
    );
  });

  it("repeats Claude Code's edits, and gives each of mini-swe-agent's commands its own shell", () => {
    const folder = tempFolder();
    const file_path = path.join(folder, "new folder/it's.txt");
    const edits = commandsOf("claude-code", [
      call("Write", { file_path, content: "a* $x\na* é\n\n" }),
      call("Read", { file_path }),
      call("Edit", { file_path, old_string: "a*", new_string: "b & \\" }),
    ]);
    const apart = commandsOf(
      "mini-swe-agent",
      ["cd /; exit 1", "touch here"].map((command) => call("bash", { command })),
    );
    execFileSync("bash", ["-c", [...edits.commands, ...apart.commands].join("\n")], {
      cwd: folder,
    });
    expect(edits.missing).toEqual([]);
    expect(fs.readFileSync(file_path, "utf8")).toBe("b & \\ $x\na* é\n\n");
    expect(fs.readdirSync(folder)).toContain("here");
  });
});

it("passes each step on once, through a torn file and the steps of a task", async () => {
  const folder = tempFolder();
  const seen: AtifStep[] = [];
  const follower = new StepFollower(
    folder,
    ["first", "second"],
    async (step) => void seen.push(step),
  );
  const trajectory = (...messages: string[]) =>
    JSON.stringify({
      steps: messages.map((message) => ({
        message,
        timestamp: message,
        extra: { envwright: { leg: 9 } },
      })),
    });
  const live = "agent/trajectory.json";
  for (const files of [
    { [live]: trajectory("a") },
    { [live]: trajectory("a", "b").slice(0, 30) },
    { [`steps/first/${live}`]: trajectory("a", "b"), [live]: trajectory("a", "b") },
    { [live]: trajectory("c") },
    { [`steps/second/${live}`]: trajectory("c", "d") },
  ]) {
    writeFiles(folder, files);
    await follower.catchUp();
  }
  expect(seen.map((step) => [step.message, step.extra?.envwright?.leg])).toEqual([
    ["a", undefined],
    ["b", undefined],
    ["c", 1],
    ["d", undefined],
  ]);
});

it("shows at each step what a Contract did to its commands", async () => {
  const blocked = { ran: null, raw: null, interventions: [{ layer: 0, kind: "blocked" }] };
  const entry = {
    request: { action: { command: "sed x" } },
    reply: { exitCode: null, harness: blocked },
  };
  const steps = typing("echo sed x", "ls\nsed x", "sed x", "sed x");
  const folder = tempFolder({
    "hooks.jsonl": [{ seed: "1" }, entry, entry]
      .map((line) => `${JSON.stringify(line)}\n`)
      .join(""),
    "agent/trajectory.json": JSON.stringify({ steps }),
  });
  const follower = new StepFollower(folder, [undefined], async () => undefined);
  await follower.catchUp();
  expect(follower.legs[0]?.map((step) => step.extra?.envwright?.harness)).toEqual([
    undefined,
    blocked,
    blocked,
    undefined,
  ]);
});

it("gives the reason of a refusal without Harbor's table, traceback or flags", () => {
  const report =
    "│ Endpoint │\nKeys and model availability were not verified. Native login may apply.\n";
  expect(reasonIn(`${report}Daytona requires a key.`)).toBe("Daytona requires a key.");
  expect(
    reasonIn(`${report}Dry run failed: Set A_KEY, or use --api-key-name. Use --skip-it to defer.`),
  ).toBe("Set A_KEY.");
  expect(reasonIn("Traceback\n  File a.py\nValueError: no GPU")).toBe("ValueError: no GPU");
});

it("shows mini-swe-agent's exit status and its submit", () => {
  const viewer = new StepViewer();
  const observation = { results: [{ content: '{\n  "returncode": 2,\n  "output": ""\n}' }] };
  expect(viewer.view({ ...call("bash", { command: "ls x" }), observation }).exitCode).toBe(2);
  expect(
    viewer.view(call("bash", { command: "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT" })).submits,
  ).toBe(true);
});
