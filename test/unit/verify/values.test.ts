import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Instruction } from "../../../extension/core/verify/instruction";
import { unpack } from "../../../extension/core/verify/leak/unpack";
import { editsBetween, invertOperators } from "../../../extension/core/verify/mutants/code";
import { garble, valuesOf } from "../../../extension/core/verify/mutants/values";
import { contentMutants } from "../../../extension/core/verify/mutants/variants";
import { fileEntry } from "../../../extension/core/sandbox/files";
import type { Format } from "../../../extension/core/verify/paths";

const SEEDED = { seed: 7, numRuns: 300 };

function values(text: string, format: Format, instruction = "", inputs = "") {
  const vocabulary = {
    isInInstruction: (word: string) => instruction.includes(word),
    isInInputs: (word: string) => inputs.includes(word),
  };
  return valuesOf(text, format, vocabulary).map((value) => value.text);
}

describe("the values that are garbled", () => {
  test("leave out headers, labels and comments", () => {
    expect(
      values("name,total\nann,12\nbob,30\n# 2 rows\n", "text", "name,total", "ann bob"),
    ).toEqual(["30", "bob", "12"]);
    expect(values("Total requests: 17\n", "text")).toEqual(["17"]);
  });

  test("leave out keys that nobody asked for, and today's date", () => {
    expect(values('{"count": 3, "method": "series", "note": "x"}', "json", "count note")).toEqual([
      "3",
    ]);
    expect(values(`made ${new Date().toISOString().slice(0, 10)}\n`, "text")).toEqual([]);
  });

  test("of a configuration are those that the instruction dictates", () => {
    expect(values("port = 8080\nworkers = 16\n", "config", "Listen on 8080.")).toEqual(["8080"]);
  });

  test("lie where they are said to, in any text", () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab1 ,.:"{}[]\\\n#é-') });
    const vocabulary = { isInInstruction: () => false, isInInputs: () => true };
    const holds = (content: string, format: Format) =>
      valuesOf(content, format, vocabulary).every((value) =>
        content.startsWith(value.text, value.offset),
      );
    fc.assert(fc.property(text, fc.constantFrom<Format>("text", "json", "config"), holds), SEEDED);
  });
});

test("a pattern is emptied, but not garbled", () => {
  const brief = {
    sentences: "",
    instruction: "",
    isInInstruction: () => false,
    isInInputs: () => true,
  };
  const rules = (text: string) =>
    contentMutants({ path: "/a.txt", after: fileEntry("/a.txt", text) }, brief).map(
      ({ rule }) => rule,
    );
  expect(rules("(?:^|[^0-9])(1?[0-9])+")).toEqual(["mutant-empty"]);
  expect(rules("+14155550109")).toEqual(["mutant-empty", "mutant-garble"]);
});

test("a garbled number is off by more than half of itself", () => {
  const isFar = (cents: number) =>
    Math.abs(Number(garble(String(cents / 100))) - cents / 100) > cents / 200;
  fc.assert(fc.property(fc.nat(1e9), isFar), SEEDED);
});

test("operators are turned round in code, but not in strings, comments or the main guard", () => {
  const source = 'if a < b: x = a + 1  # a < b\nprint("a + b")\nif __name__ == "__main__": pass\n';
  expect(invertOperators(source)).toEqual({
    text: source.replace("a < b:", "a >= b:").replace("a + 1", "a - 1"),
    count: 2,
  });
});

test("an edit of comments, quotes or imports is no fix", () => {
  const edits = editsBetween(
    "a = 'x'\nkeep\nb = 1\nkeep\n",
    'import os\na = "x"  # why\nkeep\nb = 2\nkeep\n',
  );
  expect(edits).toMatchObject([{ line: 4, added: "b = 2\n", removed: "b = 1\n" }]);
});

test.each([
  ["Write `/app/out/a.csv`.", true],
  ["Write out/a.csv in the working folder.", true],
  ["Write one `/app/out/NAME.csv` each.", true],
  ["Write /app/out/*.csv", true],
  ["Read /data/a.csv.", false],
  ["Write /app/out/data.csv and a.csv.gz.", false],
])("whether %j names /app/out/a.csv", (text, isNamed) => {
  expect(new Instruction("instruction.md", text, "/app").naming("/app/out/a.csv").length > 0).toBe(
    isNamed,
  );
});

test("a damaged archive holds nothing, and throws nothing", async () => {
  const start = fc.constantFrom("PK\x03\x04", "\x1f\x8b", `${"\0".repeat(257)}ustar`);
  const unpacks = async (magic: string, rest: Uint8Array) =>
    (await unpack("/a", Buffer.concat([Buffer.from(magic, "latin1"), rest]))).length === 0;
  await fc.assert(fc.asyncProperty(start, fc.uint8Array({ maxLength: 600 }), unpacks), SEEDED);
});
