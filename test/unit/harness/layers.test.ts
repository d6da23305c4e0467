import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  type Action,
  type Environment,
  SUBMIT,
} from "../../../extension/core/environment/environment";
import { failureOf, harnessed, run, toyEnvironment, underHooks } from "./toy";

const BLOCK_RM = `export function filterAction(action, state) {
  return state.programs.some((call) => call.name === "rm") ? { block: "No rm." } : action;
}`;

describe("Stage", () => {
  test("runs before the agent, who still gets the instruction", async () => {
    const { open } = await harnessed([{ stage: ["touch y"] }, { stage: ["rm x"] }]);
    const environment = open();
    expect(await environment.reset(0)).toBe("Touch a.");
    expect(environment.state().staged).toEqual(["touch y", "rm x"]);
    expect((await environment.step(run("ls"))).output).toBe("y");
  });

  test.each([
    ["rm nothing", "failed with exit code 1"],
    ["sleep 9", "timed out"],
    [{ submit: true }, "ended the episode"],
  ])("names the action %j that %s, at its line", async (action, cause) => {
    const { open } = await harnessed([{ stage: ["ls", action] }]);
    const name = typeof action === "string" ? action : "submit";
    expect(await failureOf(open().reset(0))).toMatchObject({
      code: "stage-failed",
      message: `The Stage action "${name}" ${cause}.`,
      line: 7,
    });
  });

  test("inside a Contract it is free, and around one it is blocked", async () => {
    const layers = [{ stage: ["rm x"] }, { contract: "hooks.ts" }];
    const inside = (await harnessed(layers, { "hooks.ts": BLOCK_RM })).open();
    await inside.reset(0);
    expect((await inside.step(run("ls"))).output).toBe("");
    const around = (await harnessed(layers.toReversed(), { "hooks.ts": BLOCK_RM })).open();
    expect((await failureOf(around.reset(0))).message).toContain('"rm x" was blocked');
  });

  test("around a Contract it leaves the step count at 0", async () => {
    const { open } = await harnessed([{ contract: "hooks.ts" }, { stage: ["ls", "ls"] }], {
      "hooks.ts": "export const filterObservation = (_, s) => `${s.step} ${s.history.length}`;",
    });
    expect(await open().reset(0)).toBe("0 0");
  });
});

describe("Contract", () => {
  test("calls its hooks in order, and records what ran, came back and was shown", async () => {
    const environment = await underHooks(`
      export const filterAction = (action) => ({ command: action.command + " A" });
      export const modifyTransition = (action, result) =>
        ({ output: result.output + " T(" + action.command + ")", exitCode: 7 });
      export const filterObservation = (text) => text + " O";`);
    expect(await environment.observe()).toBe("Touch a. O");
    expect(await environment.step(run("echo hi"))).toEqual({
      output: "hi A T(echo hi A) O",
      exitCode: 7,
      done: false,
      harness: {
        ran: run("echo hi A"),
        raw: { output: "hi A", exitCode: 0 },
        interventions: ["changed-action", "changed-result", "changed-text"].map((kind) => ({
          layer: 0,
          kind,
        })),
      },
    });
  });

  test("a block runs nothing, and rules see programs, not substrings", async () => {
    const environment = await underHooks(BLOCK_RM);
    expect(await environment.step(run("cat list | xargs rm"))).toEqual({
      output: "Blocked: No rm.",
      exitCode: null,
      done: false,
      harness: {
        ran: null,
        raw: null,
        interventions: [{ layer: 0, kind: "blocked", reason: "No rm." }],
      },
    });
    expect(await environment.step(run("echo rm"))).toEqual({
      output: "rm",
      exitCode: 0,
      done: false,
    });
  });

  test("a faked failure does not undo the command", async () => {
    const environment = await underHooks(
      `export const modifyTransition = () => ({ output: "no", exitCode: 1 });`,
    );
    await environment.step(run("touch a"));
    expect((await environment.evaluate()).reward).toBe(1);
  });

  test("blocks the agent's submit, but never the clock's", async () => {
    const environment = await underHooks(`export const filterAction = () => ({ block: "no" });`);
    expect((await environment.step(SUBMIT)).done).toBe(false);
    expect((await environment.step(SUBMIT, "clock")).done).toBe(true);
  });

  test("keeps history and memory for one episode", async () => {
    const environment = await underHooks(`${BLOCK_RM}
      export function modifyTransition(action, result, { step, history, memory }) {
        memory.seen = (memory.seen ?? 0) + 1;
        const past = history.map((turn) => [turn.action.command, turn.result.exitCode, turn.blocked]);
        return { ...result, output: JSON.stringify([step, memory.seen, past]) };
      }`);
    await environment.step(run("touch y"));
    await environment.step(run("rm y"));
    expect(JSON.parse((await environment.step(run("ls"))).output)).toEqual([
      2,
      2,
      [
        ["touch y", 0, false],
        ["rm y", null, true],
      ],
    ]);
    await environment.reset(0);
    expect((await environment.step(run("ls"))).output).toBe("[0,1,[]]");
  });

  test("around another Contract, it reports what reached the task", async () => {
    const rewrite = (word: string) =>
      `exports.filterAction = (action) => ({ command: action.command + " ${word}" });`;
    const { open } = await harnessed([{ contract: "in.js" }, { contract: "out.js" }], {
      "in.js": rewrite("in"),
      "out.js": rewrite("out"),
    });
    const environment = open();
    await environment.reset(0);
    expect((await environment.step(run("echo"))).harness).toMatchObject({
      ran: run("echo out in"),
      interventions: [{ layer: 1 }, { layer: 0 }],
    });
  });
});

describe("Chain", () => {
  async function play(environment: Environment, actions: Action[]) {
    await environment.reset(0);
    for (const action of actions) await environment.step(action);
    return environment.evaluate();
  }

  test("passes only if every leg does, and scores their mean", async () => {
    const { open } = await harnessed([{ chain: "../b" }]);
    const environment = open();
    const rewardsOf = async (...actions: Action[]) => (await play(environment, actions)).rewards;
    expect(await rewardsOf(run("touch a"), SUBMIT, SUBMIT)).toEqual({ reward: 0, score: 0.5 });
    expect(await rewardsOf(SUBMIT, run("touch b"))).toEqual({ reward: 0, score: 0.5 });
    expect(await rewardsOf(run("touch a"), SUBMIT, run("touch b"))).toEqual({
      reward: 1,
      score: 1,
    });
  });

  test("grades legs that were not reached", async () => {
    const { open } = await harnessed([{ chain: "../b" }, { chain: "../c" }]);
    const grade = await play(open(), [run("touch a")]);
    expect(grade.stepGrades.map((stepGrade) => stepGrade.task)).toEqual(["a", "b", "c"]);
    expect(grade.rewards).toEqual({ reward: 0, score: 1 / 3 });
  });

  test("hands over to a leg with a harness of its own", async () => {
    const { open } = await harnessed(
      [{ stage: ["touch y"] }, { chain: "../b", harness: "leg" }, { stage: ["touch z"] }],
      {
        "leg/harness.json": `{"version": 1, "layers": [{"contract": "hooks.ts"}, {"stage": ["ls"]}]}`,
        "leg/hooks.ts": BLOCK_RM,
      },
    );
    const environment = open();
    await environment.reset(0);
    expect(environment.state()).toMatchObject({
      hasNextInstruction: true,
      staged: ["touch y", "touch z"],
    });
    expect(await environment.step(SUBMIT)).toMatchObject({
      done: false,
      output: expect.stringMatching(/finished.*Touch b\.$/s),
    });
    expect(environment.state()).toMatchObject({
      leg: 1,
      hasNextInstruction: false,
      staged: ["ls"],
    });
    const blocked = await environment.step(run("rm x"));
    expect(blocked.harness?.interventions).toMatchObject([{ layer: 1, kind: "blocked" }]);
    expect((await environment.step(SUBMIT)).done).toBe(true);
  });
});

describe("properties", () => {
  const commands = ["ls", "rm x", "touch a", "touch b", "echo é", "sleep 1"].map(run);
  const actions = fc.array(fc.constantFrom(...commands, SUBMIT), { maxLength: 8 });

  async function trace(environment: Environment, list: Action[]) {
    const seen: unknown[] = [];
    for (const action of list) {
      const transition = await environment.step(action);
      seen.push(transition, environment.state(), await environment.observe());
      if (transition.done) break;
    }
    return [...seen, await environment.evaluate()];
  }

  test("empty layers change nothing", async () => {
    const { open, task } = await harnessed(
      [{ stage: [] }, { contract: "empty.ts" }, { contract: "same.ts" }],
      {
        "empty.ts": "",
        "same.ts": `export const filterAction = (action) => action;
          export const modifyTransition = (_, result) => result;
          export const filterObservation = (text) => text;`,
      },
    );
    const [wrapped, plain] = [open(), toyEnvironment(task)];
    const property = fc.asyncProperty(actions, async (list) => {
      expect(await wrapped.reset(1)).toBe(await plain.reset(1));
      expect(await trace(wrapped, list)).toEqual(await trace(plain, list));
    });
    await fc.assert(property, { seed: 1, numRuns: 12 });
  });

  test("save and then restore is the identity, in any order of layers", async () => {
    const hooks = `const seen = new Set();
      export function modifyTransition(action, result, state) {
        seen.add(action.command);
        state.memory.sum = (state.memory.sum ?? 0) + Math.random();
        const facts = [result.output, seen.size, state.memory.sum, state.history.length];
        return { ...result, output: facts.join(" ") };
      }`;
    const layers = [{ stage: ["touch y"] }, { contract: "hooks.ts" }, { chain: "../b" }];
    const property = fc.asyncProperty(
      fc.shuffledSubarray(layers, { minLength: 3 }),
      fc.shuffledSubarray([...commands, SUBMIT], { minLength: 3 }),
      actions,
      fc.nat(),
      async (order, before, after, seed) => {
        const { open } = await harnessed(order, { "hooks.ts": hooks });
        const [original, copy] = [open(), open()];
        await original.reset(seed);
        for (const action of before) await original.step(action);
        await copy.restore(JSON.parse(JSON.stringify(await original.save())));
        expect(await copy.save()).toEqual(await original.save());
        expect(await trace(copy, after)).toEqual(await trace(original, after));
        await Promise.all([original.close(), copy.close()]);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test("a checkpoint of another harness is refused", async () => {
    const saved = await (await underHooks(BLOCK_RM)).save();
    const stage = (await harnessed([{ stage: [] }])).open();
    expect((await failureOf(stage.restore(saved))).code).toBe("invalid-checkpoint");
    expect((await failureOf((await underHooks("")).restore(saved))).detail).toContain("changed");
  });
});
