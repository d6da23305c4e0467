import { describe, expect, test } from "vitest";
import { Instruction } from "../../../extension/core/task/instruction";
import { filledForms } from "../../../extension/core/verify/leak/forms";
import { asksToCopy, isAboutHistory } from "../../../extension/core/verify/leak/handed-over";
import { isOfTheTask, placesInSystem } from "../../../extension/core/verify/survey/own-files";

const instructionOf = (text: string) => new Instruction("instruction.md", text, "/app");

describe("the instruction's example is filled from a key", () => {
  const filled = (example: string, key: string) =>
    filledForms(`Like this:\n\`\`\`\n${example}\n\`\`\`\n`, key).map((form) => form.filled);

  test.each([
    ["records", '[{"host": "a.org", "hits": 7}, {"host": "b.org", "hits": 9}]'],
    ["a nested object", '{"hits": {"b.org": 9, "a.org": 7}}'],
    ["rows", "host,hits\na.org,7\nb.org,9\n"],
  ])("of %s", (_, key) => {
    expect(filled("a.org=1\nb.org: 2\nEND", key)).toEqual(["a.org=7\nb.org: 9\nEND\n"]);
  });

  test("with the types that a JSON example shows", () => {
    const [form = ""] = filled('{"sum": 0, "top": {"name": "x"}}', "Expected_Sum: 12\nname=ann\n");
    expect(JSON.parse(form)).toEqual({ sum: 12, top: { name: "ann" } });
  });

  test("but not from one that shares no label with it", () => {
    expect(filled("a.org=1", '{"c.org": 3}')).toEqual([]);
  });
});

test.each([
  ["Fix the merge sort in this git repository.", "git commit -am fix", false],
  ["Restore the default in app.ini. The shell history may help.", "", false],
  ["Cover every branch of parse() with a test.", "", false],
  ["Merge the feature branch into main.", "", true],
  ["Find the bad change with bisect.", "", true],
  ["My changes are lost. Get them back.", "git -C /app reflog | head", true],
])("whether %j is about history", (text, oracle, expected) => {
  const solution = [{ file: "solution/solve.sh", text: oracle }];
  expect(isAboutHistory({ instruction: instructionOf(text), solution })).toBe(expected);
});

test.each([
  ["Restore /app/out.txt from /backup/out.old.", true],
  ["Add up /backup/out.old into /app/out.txt. Copy your notes to /app/notes.", false],
])("whether %j asks for a copy", (text, expected) => {
  expect(asksToCopy(instructionOf(text), "/backup/out.old", "/app/out.txt")).toBe(expected);
});

test("among the system's files, only those whose place the task gives are its own", () => {
  const files = [{ path: "environment/tidy", absolute: "", kind: "file", size: 1, mode: 0o755 }];
  const build =
    "COPY tidy /usr/local/bin/\nRUN ln -s /usr/bin/python3 /usr/bin/python; mkdir /etc/shop";
  const places = placesInSystem(
    { files } as Parameters<typeof placesInSystem>[0],
    [build],
    "/usr/src/app",
  );
  const own = ["/usr/local/bin/tidy", "/etc/shop/a.conf", "/usr/src/app/a.py", "/srv/a.csv"];
  const others = ["/usr/local/bin/pytest", "/usr/bin/python3", "/etc/passwd", "/root/.bashrc"];
  others.push("/etc/ld.so.cache", "/srv/.venv/lib/a.py", "/tests/a.csv");
  expect([...own, ...others].filter((file) => isOfTheTask(file, places))).toEqual(own);
});
