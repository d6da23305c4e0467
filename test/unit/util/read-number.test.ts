import { expect, it } from "vitest";
import { parseBand } from "../../../extension/core/rigger/target";
import { type NumberKind, readNumber } from "../../../extension/core/util/read-number";
import { runCli } from "../../support/cli";
import { tempFolder } from "../../support/workspace";

it.each<[NumberKind, Record<string, number>]>([
  ["share", { "0,7": 0.7, ".7": 0.7, ",7": 0.7, "70%": 0.7, "12,5 %": 0.125, "0,125": 0.125 }],
  ["count", { "100,000": 1e5, "100 000": 1e5, "100\u202f000": 1e5, "100_000": 1e5, "1e5": 1e5 }],
  ["count", { "1.000.000": 1e6, "1'000'000": 1e6, "1,000,000.00": 1e6, " 8 ": 8, "8.0": 8 }],
  ["count", { "50k": 5e4, "50 K": 5e4, "1.1k": 1100, "1,5M": 1.5e6, "2m": 2e6, "1.250M": 1.25e6 }],
  ["decimal", { "1.500": 1.5, "1,5": 1.5, "1,500.5": 1500.5, "1.500,5": 1500.5, "-1e-2": -0.01 }],
  ["whole", { "1,000": 1000, "30": 30 }],
])("reads a %s as it was meant: %j", (kind, meant) => {
  const read = Object.keys(meant).map((text) => [text, readNumber(text, kind)]);
  expect(Object.fromEntries(read)).toEqual(meant);
});

it.each<[NumberKind, string[]]>([
  ["count", ["", "k", ",", "50x", "50kk", "0,7", "1,00,0", "10 00", "1 5", "1,000 000", "50%"]],
  ["count", ["100.000", "1,500k", "1e99", "0x10", "Infinity", "5²", "1-2"]],
  ["whole", ["1M", "2k"]],
  ["decimal", ["1,500", "5m", "50%", "1.2.3", "1e999"]],
])("refuses as a %s: %j", (kind, texts) => {
  expect(texts.filter((text) => readNumber(text, kind) !== undefined)).toEqual([]);
});

it.each(["0.4,0.6", "0.4, 0.6", "0,4, 0,6", "0,4;0,6", "0,4 0,6", "40%-60%", "0.4 to 0.6"])(
  "reads the band %j",
  (text) => expect(parseBand(text, [0, 1])).toEqual([0.4, 0.6]),
);

it("takes a lone comma in a band for what parts its ends, and guesses at no more", () => {
  expect(parseBand("0,1", [0, 1])).toEqual([0, 1]);
  expect(parseBand("1,100", [1, 1000])).toEqual([1, 100]);
  expect(parseBand("0,4,0,6", [0, 1])).toBeUndefined();
});

it("flags read numbers in the same way, and say what is ambiguous", async () => {
  const root = tempFolder({ "r.csv": "task,passRate,tokens\nA,0.5,30000\nB,0.5,30000\n" });
  const plan = (...args: string[]) => runCli(root, ["plan", "--rates", "r.csv", "--json", ...args]);
  const [short, grouped, unclear] = await Promise.all([
    plan("--budget", "50k"),
    plan("--budget", "100,000", "--time-limit", "2,5"),
    plan("--time-limit", "1,500"),
  ]);
  expect([short.json().tokens, grouped.json().tokens]).toEqual([30_000, 60_000]);
  expect([unclear.status, unclear.stderr]).toEqual([
    2,
    expect.stringContaining("1,500 could mean 1500 or 1.5."),
  ]);
});
