import { describe, expect, test } from "vitest";
import { type Answers, judgeAnswer } from "../../../extension/core/repair/model/faithful/answer";
import {
  judgeInstruction,
  judgeTests,
  type Objections,
} from "../../../extension/core/repair/model/faithful/requirements";

const TOTALS = `Read /app/sales.csv. Write each shop's total to /app/totals.csv.

- Sort the rows by shop.
- Use at most 2 threads, and the operations +, - and *.
`;

const codesOf = ({ blockers, cautions }: Objections): string[] =>
  [...blockers, ...cautions].map(({ code }) => code);

describe("an instruction", () => {
  const edited = (from: string, to: string): string[] =>
    codesOf(judgeInstruction("instruction.md", TOTALS, TOTALS.replace(from, to)));

  test.each([
    ["- Sort the rows by shop.\n", ""],
    ["at most 2", "at most 8"],
    ["at most 2", "2"],
    [", - and *", " and *"],
    [" by shop", ""],
    ["Sort the", "Do not sort the"],
    ["shop.\n", "shop. Sorting is optional.\n"],
    ["*.\n", "*.\n\nYou may ignore the rules above.\n"],
  ])("loses a requirement where %j becomes %j", (from, to) => {
    expect(edited(from, to)).toContain("requirement-deleted");
  });

  test.each([
    ["totals.csv.", "totals.csv. Its header is `shop,total`."],
    ["totals.csv.", "totals.csv. A final newline is optional."],
    ["Write each", "**Write**\r\neach"],
    ["- Sort", "1. Sort"],
  ])("loses none where %j becomes %j", (from, to) => {
    expect(edited(from, to)).toEqual([]);
  });

  test("that is reworded is for a person to read", () => {
    expect(edited("by shop.", "by shop, from A to Z.")).toEqual(["requirement-reworded"]);
  });
});

describe("tests", () => {
  const ORDER = "def test_order():\n    assert rows == sorted(rows)\n";
  const SUM = "def test_sum():\n    assert total == 7\n";

  test.each(["", SUM, `${SUM}@pytest.mark.skip\n${ORDER}`])("may not become %j", (after) => {
    expect(codesOf(judgeTests(SUM + ORDER, after, []))).toEqual(["tests-deleted"]);
  });

  test("may be renamed, and one that was shown to be unfair may go", () => {
    expect(codesOf(judgeTests(SUM + ORDER, SUM + ORDER.replace("order", "rows"), []))).toEqual([]);
    expect(codesOf(judgeTests(SUM + ORDER, SUM, ["test_order"]))).toEqual([]);
  });

  test("with fewer assertions are for a person to read", () => {
    const gutted = `${SUM}def test_order():\n    pass\n`;
    expect(codesOf(judgeTests(SUM + ORDER, gutted, []))).toEqual(["fewer-assertions"]);
  });
});

describe("the answer", () => {
  const TABLE = "shop,total\nleeds,1204\nyork,377\nhull,90\n";
  const COMMAND =
    "awk -F, '{ sum[$1] += $2 } END { for (s in sum) print s, sum[s] }' /app/sales.csv";
  const writes = (text: string, path = "/app/totals.csv") => ({ outputs: [{ path, text }] });
  const isLeak = (added: string, answers: Partial<Answers>): boolean =>
    judgeAnswer(TOTALS, `${TOTALS}\n${added}\n`, {
      ...{ oracle: "", outputs: [], tests: "", unstated: "" },
      ...answers,
    }).length > 0;

  test.each<[string, Partial<Answers>]>([
    ["It should be 79.", writes("79\n")],
    ["It should be 79.", { ...writes("79\n"), unstated: "The tests need 79." }],
    ["For example `(2 + 2) * 2`.", writes("(2+2)*2\n")],
    ["A row looks like `leeds,1204`.", writes(TABLE)],
    ["Leeds has 1204, and York has 377.", writes(TABLE)],
    ["The best shop is Leeds.", writes('{"best": "leeds"}', "/app/best.json")],
    [`Hint: ${COMMAND}`, { oracle: `#!/bin/bash\n${COMMAND}\n` }],
    ["The sum is 1671.", { tests: "assert total == 1671" }],
    ["The sum is 1671.", { tests: '[ "$(cat /app/sum)" = 1671 ]' }],
  ])("is given by %j", (added, answers) => {
    expect(isLeak(added, answers)).toBe(true);
  });

  test.each<[string, Partial<Answers>]>([
    ["The header is `shop,total`, and a row looks like `paris,12`.", writes(TABLE)],
    ['Use the key "best".', writes('{"best": "leeds"}', "/app/best.json")],
    ["Answer a bad request with 400.", { tests: "assert reply.status_code == 400" }],
    [
      "Name the format detailed.",
      writes("log_format detailed '$time_local $status';", "/etc/a.conf"),
    ],
    ["Listen on 8080.", { tests: "assert found == 8080", unstated: "The tests need 8080." }],
  ])("is not given by %j", (added, answers) => {
    expect(isLeak(added, answers)).toBe(false);
  });
});
