import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { alignSteps } from "../../../extension/core/runs/views/compare";
import { StepViewer } from "../../../extension/core/runs/views/step-view";
import { toAtifStep } from "../../../extension/core/runs/trajectory/steps";
import { readTrajectoryView } from "../../../extension/core/runs/views/trajectory-view";
import { runCli } from "../../support/cli";
import { type Files, tempFolder } from "../../support/workspace";

function atif(steps: object[], more = {}): string {
  const numbered = steps.map((step, index) => ({
    step_id: index + 1,
    source: "agent",
    message: "",
    ...step,
  }));
  const agent = { name: "x", version: "1" };
  return JSON.stringify({ schema_version: "ATIF-v1.6", agent, steps: numbered, ...more });
}

const tokens = (count: unknown, more = {}) => ({
  metrics: { prompt_tokens: count, completion_tokens: 1 },
  ...more,
});
const open = (files: Files, file = "t.json") =>
  readTrajectoryView(path.join(tempFolder(files), file));

function stepsOf(...turns: (string | [command: string, output: string, exitCode?: number])[]) {
  const viewer = new StepViewer();
  return turns.map((turn, index) => {
    const [command, shown, exitCode = 0] = typeof turn === "string" ? [turn, ""] : turn;
    const asked = command === "submit" ? { submit: true } : { command };
    const step = { source: "agent" as const, startedAt: 0, message: "", asked, shown, exitCode };
    return viewer.view(toAtifStep(step, index + 1));
  });
}

describe("reading", () => {
  it("names the step and field of a wrong type, and shows the rest", async () => {
    const view = await open({ "t.json": atif([tokens(5), { metrics: "many" }, tokens("7")]) });
    expect(view.warnings).toEqual([
      expect.stringMatching(/^Step 2, metrics: /),
      expect.stringMatching(/^Step 3, metrics\.prompt_tokens: /),
    ]);
    expect(view.totals).toMatchObject({ steps: 3, promptTokens: 5, completionTokens: 2 });
  });

  it("follows continuations, and counts copied context once", async () => {
    const view = await open({
      "t.json": atif([tokens(100)], { continued_trajectory_ref: "u.json" }),
      "u.json": atif([tokens(100, { is_copied_context: true }), tokens(50)], {
        continued_trajectory_ref: "t.json",
      }),
    });
    expect(view.steps.map(({ number, copied }) => [number, copied])).toEqual([
      [1, false],
      [2, true],
      [3, false],
    ]);
    expect(view.totals.promptTokens).toBe(150);
    expect(view.warnings).toEqual([expect.stringContaining("circle")]);
  });

  it("follows no continuation out of its folder", async () => {
    const files = {
      "a/t.json": atif([{}], { continued_trajectory_ref: "../u.json" }),
      "u.json": atif([{}]),
    };
    expect(await open(files, "a/t.json")).toMatchObject({
      steps: [{}],
      warnings: [expect.stringContaining("outside")],
    });
  });

  it("reads a file whose writer died in the middle of a step", async () => {
    const whole = '{"step_id":1,"source":"user","message":"hi"}';
    const view = await open({
      "t.json": `{"agent":{"name":"x"},"steps":[\n${whole}\n,{"step_id":2,"sou`,
    });
    expect(view).toMatchObject({ steps: [{ message: "hi" }], warnings: [expect.any(String)] });
  });

  it.each(["", "[]", '{"steps": 1}', "{"])("explains that %j is no trajectory", async (text) => {
    await expect(open({ "t.json": text })).rejects.toHaveProperty("failure.remedy");
  });

  it("opens whatever the fields of a step hold", async () => {
    const fields = [
      "message",
      "source",
      "tool_calls",
      "observation",
      "metrics",
      "extra",
      "timestamp",
    ];
    const value = fc.oneof(
      fc.jsonValue(),
      fc.record({
        results: fc.array(fc.record({ content: fc.jsonValue() })),
        envwright: fc.jsonValue(),
      }),
      fc.array(
        fc.record({
          function_name: fc.constant("bash"),
          arguments: fc.record({ command: fc.jsonValue() }),
        }),
      ),
    );
    const step = fc.oneof(fc.jsonValue(), fc.dictionary(fc.constantFrom(...fields), value));
    const steps = fc.sample(step, { seed: 1, numRuns: 500 });
    expect((await open({ "t.json": JSON.stringify({ steps }) })).steps).toHaveLength(500);
  });

  it("prints terminal escapes as nothing, and unknown tokens as null", async () => {
    const observation = { results: [{ content: "\u001b]0;title\u0007\u001b[2Jplain" }] };
    const root = tempFolder({ "t.json": atif([{ observation }]) });
    const { stdout } = await runCli(root, ["trace", "t.json"]);
    expect(stdout).toContain("| plain");
    expect(stdout).not.toContain("\u001b");
    expect(
      (await runCli(root, ["trace", "t.json", "--json"])).json().totals.promptTokens,
    ).toBeNull();
  });
});

describe("marks", () => {
  const marksOf = (...turns: Parameters<typeof stepsOf>) =>
    stepsOf(...turns).map((step) => step.marks.map((mark) => mark.kind).join());

  it("find a loop, but not a command whose output moves on", () => {
    expect(marksOf("a", "b", "a", "b", "a")).toEqual(["", "", "", "", "loop"]);
    expect(marksOf(["a", "1"], ["a", "2"], ["a", "3"])).toEqual(["", "", ""]);
  });

  it("take no second look after new work for a loop", () => {
    expect(marksOf("check", "fix a", "check", "fix b", "check").join("")).toBe("");
  });

  it("leave alone what wins do as often as losses", () => {
    const marks = marksOf(["a", "denied", 1], ["b", "denied", 1], "echo 1 > out", "submit");
    expect(marks.join("")).toBe("");
  });
});

describe("aligning", () => {
  it("marks the first divergence and finds the common steps after it", () => {
    const { rows, firstDivergence } = alignSteps(
      stepsOf(["ls", "1"], "fix", "test", "submit"),
      stepsOf(["ls", "2"], "break", "submit"),
    );
    expect(rows.map((row) => Object.values(row))).toEqual([
      [1, 1, "other-result"],
      [2, 2, "other-action"],
      [3, null, "left-only"],
      [4, 3, "same"],
    ]);
    expect(firstDivergence).toBe(1);
  });

  it("shows every step once and in order", () => {
    const commands = fc.array(fc.constantFrom("a", "b", "c"));
    const property = fc.property(commands, commands, (left, right) => {
      const { rows, firstDivergence } = alignSteps(stepsOf(...left), stepsOf(...right));
      expect(rows.flatMap((row) => row.left ?? [])).toEqual(left.map((_, index) => index + 1));
      expect(rows.flatMap((row) => row.right ?? [])).toEqual(right.map((_, index) => index + 1));
      expect(firstDivergence === null).toBe(left.join() === right.join());
    });
    fc.assert(property, { seed: 1 });
  });
});
