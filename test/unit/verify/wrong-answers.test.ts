import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fileEntry } from "../../../extension/core/sandbox/files";
import { hasWord } from "../../../extension/core/task/instruction";
import { withinBudget } from "../../../extension/core/verify/mutants/budget";
import type { Mutant } from "../../../extension/core/verify/mutants/mutation";
import { contentMutants, undoMutant } from "../../../extension/core/verify/mutants/variants";

function mutantsOf(path: string, text: string, instruction = "", input = "") {
  return contentMutants(
    { path, after: fileEntry(path, text) },
    {
      sentences: instruction,
      instruction,
      inputs: [{ path: "/in", text: input }],
      isInInstruction: (word) => hasWord(instruction, word),
      isInInputs: (word) => hasWord(input, word),
    },
  );
}

const written = (mutants: Mutant[]) =>
  mutants.flatMap(({ mutation }) => (mutation.kind === "write" ? mutation.text : []));
const firm = (mutants: Mutant[]) => mutants.filter((one) => !one.isDoubtful && !one.isAllowed);

describe("the wrong answers", () => {
  test("hold a made-up checksum, which counts only where one was asked for", () => {
    const hasOne = (instruction: string) =>
      firm(mutantsOf("/a.txt", `id: ${"4f".repeat(32)}\n`, instruction)).some(
        ({ mutation }) => mutation.kind === "zero-digests",
      );
    expect(hasOne("Write the archive's SHA-256 to /a.txt.")).toBe(true);
    expect(hasOne("Write a new random token to /a.txt.")).toBe(false);
  });

  test.each([
    [
      "/a.csv",
      "k,n\na,1\nb,2\n",
      [
        "k,n\n",
        "k,n\na,0\nb,0\n",
        "k,n\nb,2\nb,2\n",
        "k,n\nb,2\na,1\n",
        "k,n\na,1\nb,2\nq,1\nq,2\n",
      ],
    ],
    ["/a.json", '{"all": [1, 2]}', ['{"all": []}', '{"all": [6, 7, 1, 2, 6, 7]}']],
    ["/a.json", '{"count": 3, "rate": 2e-06}', ['{"count": 3, "rate": 0.0}']],
    ["/a.jsonl", '{"n": 1}\n{"n": 2}\n', ['{"n": 2}\n{"n": 2}\n']],
    ["/report.yaml", "all:\n  - 1\n  - 2\n", ["all:\n  []\n", "all:\n  - 0\n  - 0\n"]],
    ["/a.txt", "79\n", ["790\n", "0\n", "779\n79\n779\n"]],
    ["/a.txt", "Total: 17\n", ["Total: 170\n"]],
    ["/a.txt", "open_sesame", ["open_sesamq\nopen_sesame\nopen_sesamq"]],
    ["/a.txt", "1. a\n  b c\n2. d\n", ["1.abc2.d"]],
  ])("for %s with %j", (path, text, expected) => {
    expect(written(mutantsOf(path, text))).toEqual(expect.arrayContaining(expected));
  });

  test("include every candidate in the input, and the input itself", () => {
    const input = "FAILED from=10.0.0.1\nOK from=10.0.0.3\nFAILED from=10.0.0.2\n";
    const mutants = mutantsOf("/a.txt", "10.0.0.1\n10.0.0.2\n", "", input);
    expect(written(mutants)).toContain("10.0.0.3\n10.0.0.1\n10.0.0.2\n10.0.0.3\n");
    expect(mutants.map(({ when }) => when)).toContain("/a.txt is a copy of /in");
  });

  test("to JSON are JSON, and never the answer itself", () => {
    const holds = (text: string) =>
      written(mutantsOf("/a.json", text)).every(
        (wrong) => wrong !== text && JSON.parse(wrong) !== undefined,
      );
    const lists = fc.array(fc.jsonValue({ maxDepth: 2 })).map((rows) => JSON.stringify(rows));
    fc.assert(fc.property(lists, holds), { seed: 7, numRuns: 300 });
  });

  test("to a pattern lack an alternative that matters", () => {
    expect(written(mutantsOf("/a.txt", "^(?:\\d+|\\d\\d|[a-f])$\n"))).toEqual([
      "^(?:\\d+|\\d\\d)$\n",
      "^(?:\\d\\d|[a-f])$\n",
    ]);
  });
});

test.each([
  ["It must go from the highest mean to the lowest.", true],
  ["Sort them by name.", true],
  ["List the largest first.", true],
  ["The input is sorted. Write the rows in any order.", false],
  ["They need not be sorted.", false],
  ["Read it in order to list the top 3.", false],
])("whether reversed rows are wrong for %j", (instruction, isWrong) => {
  const mutants = mutantsOf("/a.txt", "1\n2\n", instruction);
  expect(mutants.map(({ rule }) => rule)).toContain("mutant-order");
  expect(firm(mutants).some(({ rule }) => rule === "mutant-order")).toBe(isWrong);
});

test.each([
  ["Write it as described below.", true],
  ["Do not touch the input.", true],
  ["Any content will do.", false],
  ["Explain why in it.", false],
])("%j skips no mutant", (instruction, staysFirm) => {
  const [plain, worded] = [
    mutantsOf("/a.txt", "n 42\n"),
    mutantsOf("/a.txt", "n 42\n", instruction),
  ];
  expect(worded.map(({ mutation }) => mutation)).toEqual(plain.map(({ mutation }) => mutation));
  expect(firm(worded).some(({ rule }) => rule === "mutant-garble")).toBe(staysFirm);
});

test("an ID, or a value under a key that nobody asked for, is not held to the oracle's", () => {
  const text = "VERSION:2.0\nUID:meeting-17@example.org\nROOM:4\n";
  const garbled = firm(mutantsOf("/a.ics", text, "Include VERSION:2.0.")).flatMap(({ mutation }) =>
    mutation.kind === "replace" && mutation.to ? mutation.from : [],
  );
  expect(garbled).toEqual(["VERSION:2.0"]);
});

test("a change that can only be undone has its share of a short budget", () => {
  const targets = ["/a.sh", "/b.py"].map((path) => ({
    path,
    stepIndex: 0,
    probe: undoMutant({ path }),
    mutants: [],
  }));
  expect(withinBudget(targets, 1)).toEqual(targets.slice(0, 1));
});
