import { describe, expect, it } from "vitest";
import { difficultyOf, excessOver } from "../../../extension/core/evolve/difficulty";
import { mutationOf, withTotal } from "../../../extension/core/evolve/mutation";
import {
  type Direction,
  editObjections,
  type Effort,
} from "../../../extension/core/evolve/sequence";
import { loadTask } from "../../../extension/core/task/task";
import { taskFiles, tempFolder } from "../../support/workspace";

describe("the vectors", () => {
  const odds = (...numbers: number[]) =>
    numbers.flatMap((p_scenario, at) => (at % 2 ? [] : { p_scenario, p_skill: numbers[at + 1] }));

  it.each([
    ["the original", odds(0.5, 0.5, 0.25, 0.5), 3.465736],
    ["a length edit", odds(0.5, 0.5, 0.5, 0.5, 0.25, 0.5), 4.85203],
    ["a scenario edit", odds(0.5, 0.5, 0.05, 0.5), 5.075174],
    ["a skill edit", odds(0.5, 0.1, 0.25, 0.5), 5.075174],
  ])("give the difficulty of %s", (_, pairs, difficulty) => {
    expect(difficultyOf(pairs)).toBeCloseTo(difficulty, 6);
  });

  it("give no difficulty where a probability is missing", () => {
    expect(difficultyOf(odds(0.5, 0.5, 0.5))).toBeUndefined();
  });

  it("give a weakness only where the model is the more surprised", () => {
    expect(excessOver(odds(0.5, 0.5), odds(0.5, 0.125))).toBeCloseTo(1.386294, 6);
    expect(excessOver(odds(0.5, 0.125), odds(0.5, 0.5))).toBe(0);
  });

  it("give the total mutation rate", () => {
    expect(withTotal({ instruction: 0.998, environment: 0.596, tests: 0.538 }).total).toBeCloseTo(
      0.711,
      3,
    );
  });
});

it("the mutation rate counts words, files and test functions", async () => {
  const task = (instruction: string, data: string, tests: string) => {
    const files = { "instruction.md": instruction, "environment/a": data, "tests/t.py": tests };
    return loadTask(tempFolder(taskFiles(".", files)));
  };
  const tests = "import os\ndef test_a(): pass\n";
  const parent = await task("Sort the file.", "1", tests);
  const child = await task("Sort the list.", "2", `${tests}def test_b(): pass\n`);
  expect(await mutationOf(parent, child)).toMatchObject({
    instruction: 2 / 4,
    environment: 1 / 2,
    tests: 1 / 4,
  });
  expect((await mutationOf(parent, parent)).total).toBe(0);
});

// A letter is a scenario and a digit a skill. The original is "a1 b2 c3".
it.each<[Direction, Effort, string, string?]>([
  ["length", "low", "a1 x9 b2 c3"],
  ["length", "low", "a1 x9 y8 b2 c3", "out-of-scope"],
  ["length", "high", "a1 b2 c3 x9 y8"],
  ["length", "high", "x9 a1 b2 y8 c3", "out-of-scope"],
  ["length", "max", "x9 a1 b2 y8 c3"],
  ["length", "max", "a1 x9 c3 y8", "wrong-direction"],
  ["length", "max", "b2 a1 x9 c3", "wrong-direction"],
  ["length", "max", "a1 b2 c3", "no-edit"],
  ["scenario", "low", "a1 x2 c3"],
  ["scenario", "low", "x1 y2 c3", "out-of-scope"],
  ["scenario", "high", "x1 y2 c3"],
  ["scenario", "high", "x1 b2 y3", "out-of-scope"],
  ["scenario", "max", "x1 b2 y3"],
  ["scenario", "max", "a1 x9 c3", "wrong-direction"],
  ["scenario", "max", "A1 b2 c3", "no-edit"],
  ["skill", "high", "a1 b9 c8"],
  ["skill", "high", "a1 x2 c3", "wrong-direction"],
  ["skill", "max", "a1 b9 c3 d4", "wrong-direction"],
])("a %s edit at %s effort to %s: %s", (direction, effort, edited, code) => {
  const pairs = (text: string) =>
    text.split(" ").map((pair) => ({ scenario: pair[0]!, skill: pair[1]! }));
  const edit = { original: pairs("a1 b2 c3"), edited: pairs(edited), plan: ["Do it."] };
  expect(editObjections({ version: 1, direction, effort, ...edit })[0]?.code).toBe(code);
});
