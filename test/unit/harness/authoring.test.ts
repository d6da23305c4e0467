import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { SUBMIT } from "../../../extension/core/environment/environment";
import { dryRun } from "../../../extension/core/harness/preview/dry-run";
import { lintHarness } from "../../../extension/core/harness/lint";
import { listHarnesses } from "../../../extension/core/harness/list";
import { PlaySession } from "../../../extension/core/harness/preview/play";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { writeFiles } from "../../support/workspace";
import { harnessed, harnessWorkspace, run, toyEnvironment } from "./toy";

const CONTRACT = { contract: "hooks.ts" };
const HOOKS = {
  "hooks.ts": `export function filterAction(action) {
    if (action.command === "boom") throw new Error("boom");
    return action.command?.startsWith("rm") ? { block: "No rm." } : action;
  }
  export const filterObservation = (text) => text.replace("secret", "***");`,
};

describe("lint", () => {
  async function lint(layers: unknown[], files = {}, runHooks = true, rest = {}) {
    const findings = await lintHarness(path.join(harnessWorkspace(layers, files, rest), "h"), {
      runHooks,
    });
    return findings.map(({ severity, rule, file, line }) => `${severity} ${rule} ${file}:${line}`);
  }

  test("finds a hook that a submit would break, but only where it may run hooks", async () => {
    const files = {
      "hooks.ts": "export const filterAction = (action) =>\n({ command: action.command.trim() });",
    };
    expect(await lint([CONTRACT], files)).toEqual(["fail hook-error hooks.ts:2"]);
    expect(await lint([CONTRACT], files, false)).toEqual([]);
  });

  test("reports what loads but cannot be meant", async () => {
    const layers = [CONTRACT, { stage: ["ls /app/tests", "cp /tests/answer ."] }];
    expect(await lint(layers, { "hooks.ts": "" }, true, { task: "../gone" })).toEqual([
      "warn harness-task-missing harness.json:undefined",
      "warn no-hooks hooks.ts:1",
      "info stage-through-hooks harness.json:8",
      "warn stage-out-of-reach harness.json:11",
    ]);
    expect(await lint([CONTRACT])).toEqual(["fail no-hook-file harness.json:4"]);
  });
});

test("the list has each harness's stack, and a broken one with its cause", async () => {
  const root = harnessWorkspace([{ stage: ["ls"] }, CONTRACT, { chain: "../b" }], HOOKS, {
    task: "../a",
  });
  writeFiles(root, {
    "more/bad/harness.json": "{",
    "a/harness.json": "{",
    ".hidden/harness.json": "{",
  });
  expect(await listHarnesses(await Workspace.open(root))).toMatchObject([
    {
      path: "h",
      task: "a",
      layers: [
        { title: "Stage of 1 action", details: ["ls"], file: "h/harness.json", line: 5 },
        { title: "Contract hooks.ts", file: "h/hooks.ts" },
        { title: "Chain to b" },
      ],
    },
    { path: "more/bad", failure: { code: "invalid-harness" } },
  ]);
});

describe("dry run", () => {
  const recorded = (...commands: string[]) =>
    commands.map((command) => ({
      action: command === "submit" ? SUBMIT : run(command),
      result: { output: `${command} said`, exitCode: 0 },
    }));

  test("shows which turns would be blocked or changed, across a Chain", async () => {
    const { harness, task } = await harnessed(
      [{ stage: ["x"] }, { chain: "../b" }, CONTRACT],
      HOOKS,
    );
    const result = await dryRun(
      harness,
      task,
      recorded("secret", "submit", "rm x", "submit", "ls"),
    );
    expect(result).toMatchObject({ divergesAt: 3, unreached: 1 });
    expect(result.turns.map(({ firings }) => firings.map(({ text }) => text))).toEqual([
      ["Contract hooks.ts changed the text shown"],
      [],
      ["Contract hooks.ts blocked the action"],
      [],
    ]);
    expect(result.turns[0]).toMatchObject({
      raw: { output: "secret said" },
      shown: { output: "*** said" },
    });
  });

  test("keeps the turns before a hook's fault", async () => {
    const { harness, task } = await harnessed([CONTRACT], HOOKS);
    const { turns, failure } = await dryRun(harness, task, recorded("ls", "boom", "ls"));
    expect([turns.length, failure?.line]).toEqual([1, 2]);
  });
});

describe("play", () => {
  async function started(layers: unknown[], maxSteps: number) {
    const { harness, task } = await harnessed(layers, HOOKS);
    const session = await PlaySession.start(harness, task, {
      open: toyEnvironment,
      seed: 0,
      maxSteps,
    });
    onTestFinished(() => session.close());
    const type = async (input: string) =>
      (await session.type(input)).map(({ role, text }) => `${role}: ${text}`);
    return { session, opening: session.opening, type };
  }

  test("a budget of 5, less a block and a command, leaves 3 turns: the Stage is free", async () => {
    const { session, opening, type } = await started([{ stage: ["ls", "ls", "ls"] }, CONTRACT], 5);
    expect(opening.map(({ text }) => text).slice(-2)).toEqual(["Stage ran: ls", "Touch a."]);
    expect(await type("rm x")).toEqual([
      "hook: Contract hooks.ts blocked the action.",
      "shown: Blocked: No rm.",
    ]);
    expect(await type("echo \u001b[2Jsecret")).toEqual([
      "hook: Contract hooks.ts changed the text shown.",
      "hook: Before the hooks (exit code 0):\nsecret",
      "shown: ***",
    ]);
    await type("touch a");
    await type("ls");
    expect(session.grade).toBeUndefined();
    expect((await type("ls")).at(-1)).toBe("note: Reward 1 after 5 turns.");
  });

  test("waits for the rest of a command, and grades on submit", async () => {
    const { session, type } = await started([], 9);
    const commands = [
      "cat <<E\n\nsubmit\nE",
      "for a in b; do\nls |\nwc\ndone",
      "ls \\\n-l",
      "echo )",
    ];
    for (const input of ["", ...commands].join("\n").split("\n")) await type(input);
    expect(session.turns.map(({ asked }) => asked)).toEqual(commands);
    await type("echo 'open");
    expect(session.prompt).toBe("> ");
    session.interrupt();
    expect(await type("submit")).toEqual(["note: Reward 0 after 5 turns."]);
  });
});
