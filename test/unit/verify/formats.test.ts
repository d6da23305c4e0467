import fc from "fast-check";
import { expect, test } from "vitest";
import { parseAnswer, withRows } from "../../../extension/core/verify/formats/answer";

test.each([
  [
    "a.txt",
    '{"n": 2.0, "all": ["a", "b"]}',
    "json",
    "n=2.0 all=a all=b",
    '{"n": 2.0, "all": ["b", "a"]}',
  ],
  ["a.log", '{"n": 1}\n{"n": 2}\n', "json-lines", "n=1 n=2", '{"n": 2}\n{"n": 1}\n'],
  ["a.yml", "all:\n  - n: 1\n  - n: 2\n", "yaml", "n=1 n=2", "all:\n  - n: 2\n  - n: 1\n"],
  [
    "a.csv",
    'who,n\r\n"a,b",1\r\nc,2\r\n',
    "table",
    "who=a,b n=1 who=c n=2",
    'who,n\r\nc,2\r\n"a,b",1\r\n',
  ],
  ["a.txt", "a\t1\nb\t2\n", "table", "=a =1 =b =2", "b\t2\na\t1\n"],
  ["a.txt", "Low: -1\nHigh: 2e+3\n", "key-value", "Low=-1 High=2e+3", "High: 2e+3\nLow: -1\n"],
  ["a.txt", "10:30 up\n11:00 down", "lines", "=10:30 =up =11:00 =down", "11:00 down\n10:30 up"],
  ["a.txt", "42\n", "word", "=42", "42\n"],
])("%s with %j is read as %s", (file, text, format, cells, reversed) => {
  const answer = parseAnswer(file, text)!;
  expect(answer.format).toBe(format);
  expect(answer.cells.map((cell) => `${cell.key}=${cell.text}`).join(" ")).toBe(cells);
  const list = answer.lists[0]!;
  const rows = list.rows.map(({ start, end }) => text.slice(start, end));
  expect(withRows(answer, list, rows.reverse())).toBe(reversed);
});

test("cells lie where they are said to, in any text", () => {
  const text = fc.oneof(
    fc.json(),
    fc.string({ unit: fc.constantFrom(...'ab1 ,.:"{}[]\\\n\t#é-') }),
  );
  const holds = (content: string, file: string) =>
    (parseAnswer(file, content)?.cells ?? []).every(
      (cell) => content.slice(cell.start, cell.end) === cell.text,
    );
  fc.assert(fc.property(text, fc.constantFrom("a.txt", "a.csv", "a.yaml"), holds), {
    seed: 7,
    numRuns: 500,
  });
});
