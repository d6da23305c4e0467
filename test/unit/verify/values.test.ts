import { buffer } from "node:stream/consumers";
import { deflateRawSync } from "node:zlib";
import fc from "fast-check";
import tar from "tar-stream";
import { describe, expect, test } from "vitest";
import { sentencesAsking } from "../../../extension/core/verify/survey/asked";
import { Instruction } from "../../../extension/core/task/instruction";
import { readTar, unpack } from "../../../extension/core/verify/leak/unpack";
import { editsBetween, invertOperators } from "../../../extension/core/verify/mutants/code";
import { garble, valuesOf } from "../../../extension/core/verify/mutants/values";
import { contentMutants } from "../../../extension/core/verify/mutants/variants";
import { fileEntry } from "../../../extension/core/sandbox/files";
import { type Format, hasRevealingName } from "../../../extension/core/verify/survey/paths";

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

function mutantsOf(path: string, text: string) {
  const brief = {
    sentences: "",
    instruction: "",
    isInInstruction: () => false,
    isInInputs: () => true,
  };
  return contentMutants({ path, after: fileEntry(path, text) }, brief);
}

test("a pattern is emptied and cut, but not garbled", () => {
  const rules = (text: string) => mutantsOf("/a.txt", text).map(({ rule }) => rule);
  expect(rules("(?:^|[^0-9])(1?[0-9])+")).toEqual(["mutant-empty", "mutant-cut", "mutant-cut"]);
  expect(rules("+14155550109").slice(0, 2)).toEqual(["mutant-empty", "mutant-garble"]);
});

test("a garbled number is off by more than half of itself", () => {
  const isFar = (cents: number) =>
    Math.abs(Number(garble(String(cents / 100))) - cents / 100) > cents / 200;
  fc.assert(fc.property(fc.nat(1e9), isFar), SEEDED);
});

test("a number with an exponent is garbled whole, and out of any tolerance", () => {
  expect(values('{"error": 1.2e-05}', "json")).toEqual(["1.2e-05"]);
  expect(["1.2e-05", "3E+20"].map((value) => garble(value))).toEqual(["6.2", "8E+20"]);
});

test("the redirections of a shell script are no comparisons, whatever its name", () => {
  const mutants = mutantsOf("/app/node.sh", `#!/bin/sh\n${"ls > a\n".repeat(3)}`);
  expect(mutants.map(({ mutation }) => mutation.kind)).toEqual(["empty", "scramble"]);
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

test.each([
  ["Write the count to /app/a.txt, for example 7.", true],
  ["Write the count to `/app/a.txt`, e.g. `7`.", true],
  ["Note your steps somewhere, e.g. `/app/a.txt`.", false],
  ["Use /app/a.txt as scratch space.", false],
])("whether %j asks for /app/a.txt", (text, isAsked) => {
  const change = { path: "/app/a.txt", after: fileEntry("/app/a.txt", "7") };
  const instruction = new Instruction("instruction.md", text, "/app");
  expect(sentencesAsking(change, { instruction, changes: [change] }).length > 0).toBe(isAsked);
});

test("a name does not tell of the answer by a part of another word", () => {
  const names = ["preferences.json", "resolver.conf", "incorrect.csv", "my_solution.py"];
  expect(names.filter(hasRevealingName)).toEqual(["my_solution.py"]);
});

test("a hidden name at the top of an archive keeps its dot", async () => {
  const pack = tar.pack();
  for (const name of [".answers/a", "./b"]) pack.entry({ name }, "1");
  pack.finalize();
  const files = await readTar(await buffer(pack));
  expect(files.map(({ path }) => path)).toEqual(["/.answers/a", "/b"]);
});

/** A zip file with only the fields that are read. */
function zipOf(members: [name: string, content: Buffer, claimedSize?: number][]): Buffer {
  const [bodies, directory]: [Buffer[], Buffer[]] = [[], []];
  const record = (magic: string, size: number) => Buffer.from(magic.padEnd(size, "\0"), "latin1");
  for (const [name, content, size = content.length] of members) {
    const deflated = deflateRawSync(content);
    const entry = record("PK\x01\x02", 46);
    entry.writeUInt16LE(8, 10);
    entry.writeUInt32LE(deflated.length, 20);
    entry.writeUInt32LE(size, 24);
    entry.writeUInt16LE(name.length, 28);
    entry.writeUInt32LE(Buffer.concat(bodies).length, 42);
    directory.push(entry, Buffer.from(name));
    bodies.push(record("PK\x03\x04", 30), deflated);
  }
  const end = record("PK\x05\x06", 22);
  end.writeUInt16LE(members.length, 10);
  end.writeUInt32LE(Buffer.concat(bodies).length, 16);
  return Buffer.concat([...bodies, ...directory, end]);
}

test("a member that is too large to read hides no other", async () => {
  const zip = zipOf([
    ["large", Buffer.alloc(9 * 1024 ** 2)],
    ["claims to be small", Buffer.alloc(9 * 1024 ** 2), 10],
    ["answer", Buffer.from("42")],
  ]);
  expect(await unpack("/a.zip", zip)).toEqual([{ how: "as answer", content: Buffer.from("42") }]);
});

test("padding after a zip file, or an odd name in it, hides nothing", async () => {
  const zip = Buffer.concat([zipOf([["../answer", Buffer.from("42")]]), Buffer.alloc(512)]);
  expect(await unpack("/a.zip", zip)).toEqual([
    { how: "as ../answer", content: Buffer.from("42") },
  ]);
});

test("a damaged archive holds nothing, and throws nothing", async () => {
  const start = fc.constantFrom("PK\x03\x04", "\x1f\x8b", `${"\0".repeat(257)}ustar`);
  const unpacks = async (magic: string, rest: Uint8Array) =>
    (await unpack("/a", Buffer.concat([Buffer.from(magic, "latin1"), rest]))).length === 0;
  await fc.assert(fc.asyncProperty(start, fc.uint8Array({ maxLength: 600 }), unpacks), SEEDED);
});
