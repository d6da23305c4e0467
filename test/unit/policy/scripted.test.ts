import path from "node:path";
import { describe, expect, it } from "vitest";
import { loadHarness } from "../../../extension/core/harness/load";
import { resolveLimits } from "../../../extension/core/rollout/episode";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { silentOperation } from "../../../extension/core/util/operation";
import { memoryWorkspace } from "../../support/memory-environment";
import { stored, typed } from "../../support/specs";
import type { Files } from "../../support/workspace";

const harnessOf = (layers: unknown[], hooks?: string, maxSteps?: number): Files => ({
  "h/harness.json": JSON.stringify({ version: 1, maxSteps, layers }),
  "h/hooks.js": hooks,
});
const blocking = (test: string) =>
  harnessOf(
    [{ contract: "hooks.js" }],
    `export const filterAction = (a) => (${test} ? { block: "no" } : a);`,
  );
const TWO_PARTS: Files = {
  "tasks/a/task.toml": '[[steps]]\nname = "x"\n[[steps]]\nname = "y"\n',
  "tasks/a/steps/x/instruction.md": "First.",
  "tasks/a/steps/y/instruction.md": "Second.",
};

async function setUp(spec: string, files: Files = {}) {
  const { root, workspace, task, host } = await memoryWorkspace(files);
  const policy = await openPolicy(stored(spec), workspace);
  const harness = files["h/harness.json"] ? await loadHarness(path.join(root, "h")) : undefined;
  async function play(seed = 0) {
    const asked: unknown[] = [];
    const { outcome } = await policy.run(
      host,
      {
        task,
        limits: resolveLimits({ policy, harness }, workspace.settings),
        harness,
        seed,
        async addStep(step) {
          const action = step.extra?.envwright?.asked;
          if (action) asked.push(action.command ?? "submit");
        },
      },
      silentOperation(),
    );
    return { ...outcome, asked };
  }
  async function rate(count: number) {
    let wins = 0;
    for (let seed = 0; seed < count; seed++) wins += (await play(seed)).reward!;
    return wins / count;
  }
  return { play, rate, policy };
}

const play = async (spec: string, files?: Files) => (await setUp(spec, files)).play();

describe("oracle and nop", () => {
  it("stop without a submit", async () => {
    expect(await play("oracle")).toMatchObject({ reward: 1, asked: ["/solution/solve.sh"] });
    expect(await play("nop")).toMatchObject({ reward: 0, steps: 0 });
  });

  it("submit when another part follows", async () => {
    expect(await play("oracle", TWO_PARTS)).toMatchObject({
      reward: 1,
      asked: ["/solution/solve.sh", "submit", "/solution/solve.sh"],
    });
    expect((await play("nop", TWO_PARTS)).asked).toEqual(["submit"]);
  });

  it("go command by command in a harness, less what was staged", async () => {
    expect(await play("oracle", harnessOf([{ stage: ["one; two"] }]))).toMatchObject({
      asked: ["cd /app", "three", "four", "submit"],
    });
  });

  it("end when their submit is blocked, and at the harness's budget", async () => {
    expect(await play("oracle", blocking("a.submit"))).toMatchObject({ reward: 1, steps: 6 });
    expect(await play("oracle", harnessOf([], undefined, 2))).toMatchObject({
      reward: 0,
      steps: 2,
      ending: "max-steps",
    });
  });

  it("give an error, not a zero, without an oracle", async () => {
    expect(await play("oracle", { "tasks/a/solution/solve.sh": undefined })).toMatchObject({
      reward: null,
      failure: { code: "no-oracle" },
    });
  });
});

describe("replay", () => {
  it("plays a list saved with a mark and CRLF, up to its submit", async () => {
    const list = '\uFEFF[\r\n"é",\r\n{"command": "b"}, {"submit": true}, "late"]';
    expect((await play("replay:r.json", { "r.json": list })).asked).toEqual(["é", "b", "submit"]);
  });

  it("takes only shell commands from another agent's trajectory, and says so", async () => {
    const calls = (name: string, args: object, more = {}) => ({
      source: "agent",
      tool_calls: [{ function_name: name, arguments: args }],
      ...more,
    });
    const steps = [
      calls("Bash", { command: "old" }, { is_copied_context: true }),
      calls("bash_command", { keystrokes: "one\n" }),
      calls("bash_command", { keystrokes: "serve 2>&1 &\n", duration: 2 }),
      calls("bash_command", { keystrokes: "a && b 2>&1\n", duration: 2 }),
      calls("str_replace_editor", { command: "create" }),
      calls("shell", { command: ["ls", "-l"] }),
      calls("exec_command", { cmd: "two" }),
      calls("finish", {}),
    ];
    const { play, policy } = await setUp("replay:t.json", { "t.json": JSON.stringify({ steps }) });
    expect((await play()).asked).toEqual([
      "one",
      "serve 2>&1 &\nsleep 2",
      "a && b 2>&1",
      "ls -l",
      "two",
      "submit",
    ]);
    expect(policy.warnings).toEqual([expect.stringContaining("str_replace_editor")]);
  });

  it("names the entry that is no command", async () => {
    await expect(setUp("replay:r.json", { "r.json": '["a", 3]' })).rejects.toThrow("Entry 2");
  });
});

describe("simulated", () => {
  it("passes at its rate, and repeats itself for a seed", async () => {
    const { rate, play } = await setUp("simulated:0.3");
    expect(Math.abs((await rate(400)) - 0.3)).toBeLessThan(0.06);
    expect((await play(5)).asked).toEqual((await play(5)).asked);
  });

  it("submits at its first slip, and does not slip on set-up", async () => {
    expect((await play("simulated:0")).asked).toEqual(["cd /app", "submit"]);
  });

  it("passes at the root of its rate when half the work is staged", async () => {
    const { rate } = await setUp("simulated:0.25", harnessOf([{ stage: ["one", "two"] }]));
    expect(Math.abs((await rate(400)) - 0.5)).toBeLessThan(0.07);
  });

  it.each([
    [1, 1],
    [0, 0],
  ])("gets round a block with the chance %d", async (workaround, reward) => {
    const settings = `[policies.sim]\nuse = "simulated:0"\nrates = { a = 1 }\nworkaround = ${workaround}`;
    const files = { ...blocking('a.command?.includes("two")'), "envwright.toml": settings };
    expect(await play("sim", files)).toMatchObject({ reward });
  });

  it("gives up when a Contract fails a command and it knows no way round", async () => {
    const hooks = `export const modifyTransition = (a, r) => a.command === "two" ? { output: "", exitCode: 1 } : r;`;
    const files = {
      ...harnessOf([{ contract: "hooks.js" }], hooks),
      "envwright.toml": '[policies.sim]\nuse = "simulated:1"\nworkaround = 0',
    };
    expect((await play("sim", files)).asked).toEqual(["cd /app", "one", "two", "submit"]);
  });
});

it.each([
  ["simulated:2", "unknown-policy"],
  ["simulated: ", "unknown-policy"],
  ["constructor", "unknown-policy"],
  ["replay:none.json", "no-such-path"],
  ["mine", "command-from-file"],
])("refuses the policy %j", async (spec, code) => {
  const { workspace } = await memoryWorkspace({
    "envwright.toml": '[policies.mine]\nuse = "command:true"',
  });
  await expect(openPolicy(typed(spec), workspace)).rejects.toMatchObject({
    failure: { code },
  });
});
