import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Instruction } from "../../../extension/core/task/instruction";
import { loadTask } from "../../../extension/core/task/task";
import { type Draft, scriptFor } from "../../../extension/core/verify/examples/draft";
import { judge } from "../../../extension/core/verify/examples/judge";
import { placesOf } from "../../../extension/core/verify/examples/places";
import { refit } from "../../../extension/core/verify/examples/refit";
import { search } from "../../../extension/core/verify/examples/search";
import { type Brief, seedsOf } from "../../../extension/core/verify/examples/seeds";
import { TestCode } from "../../../extension/core/verify/survey/test-code";
import { gradeBy, taskFiles, tempFolder } from "../../support/workspace";

const fenced = (text: string) => `\n\`\`\`\n${text}\n\`\`\`\n`;
const LOG = { path: "/app/visits.log", content: Buffer.from("ann\nbob\n") };

function briefOf(text: string, more: Partial<Brief> = {}): Brief {
  const places = [...new Set(text.match(/\/app\/out\.\w+/g))];
  const instruction = new Instruction("instruction.md", text, "/app");
  return { instruction, places, inputs: [LOG], tests: "", ...more };
}

const firstOf = (brief: Brief) => seedsOf(brief)[0]!;
const textOf = (draft: Draft | undefined) => draft?.files[0]?.text;

describe("the first answer to try", () => {
  test.each([
    ["a fence", `Write /app/out.txt. Example:${fenced("n=3")}`, "n=3"],
    ["bare JSON", 'Write /app/out.json like this:\n{\n  "n": 3\n}\nThanks.', '{\n  "n": 3\n}'],
    ["indented lines", "Write /app/out.txt in this form:\n\n    a 1\n    b 2\n", "a 1\nb 2"],
    ["a phrase", "Write the busiest hour to /app/out.txt, e.g. `14:00`.", "14:00"],
    ["a number", "Write the count to /app/out.txt (e.g., 12).", "12"],
    [
      "the example, not the input's or the template",
      `The log looks like:${fenced("ann")}Write /app/out.txt:${fenced("n=<count>")}Example:${fenced("n=3")}`,
      "n=3",
    ],
    [
      "a template's hints",
      `Write /app/out.txt:${fenced("OK=<yes or no>\nHOST=<name>\nGAP=<value>")}- HOST: the host (e.g., "db1")\n- GAP: in ms (format: X.XX)`,
      "OK=yes\nHOST=db1\nGAP=0.11",
    ],
    [
      "a JSON template",
      `Write /app/out.json:${fenced('{"n": <number>, "who": <name>, "late": "YES or NO", ...}')}`,
      '{"n": 11, "who": "madeup2", "late": "YES"}',
    ],
    [
      "a format given line by line",
      "Write /app/out.txt:\n- First `rows=<count>`\n- Then `state=ok`",
      "rows=11\nstate=ok",
    ],
    [
      "a program's sample output",
      `Write /app/out.py. For example:${fenced("$ out.py 1h\n3600")}`,
      '#!/usr/bin/env python3\nprint("3600")',
    ],
    ["nothing, for a program", "Write /app/out.sh.", "#!/bin/bash\n# This program does nothing."],
    ["the input of the same type", "Correct visits.ini as /app/out.ini.", "port=1"],
  ])("comes from %s", (_, instruction, expected) => {
    const inputs = [LOG, { path: "/app/visits.ini", content: Buffer.from("port=1\n") }];
    expect(textOf(firstOf(briefOf(instruction, { inputs })))).toBe(expected);
  });

  test("gives each of several files its own example", () => {
    const text = `Write /app/out.txt as:${fenced("n=3")}And /app/out.csv as:${fenced("a,1")}`;
    expect(firstOf(briefOf(text)).files).toMatchObject([{ text: "n=3" }, { text: "a,1" }]);
  });

  test("goes only to new files that the instruction names and the tests look at", async () => {
    const text = "Read /app/visits.log. Write /app/out.txt, and notes to /app/notes.md.";
    const tests = gradeBy("cmp /app/visits.log /app/out.txt && [ -e /app/hidden.txt ]");
    const task = await loadTask(tempFolder(taskFiles(".", { "tests/test.sh": tests })));
    const input = {
      ...LOG,
      kind: "file",
      size: 8,
      mode: 0,
      uid: 0,
      gid: 0,
      isSystem: false,
    } as const;
    const places = placesOf({
      instruction: briefOf(text).instruction,
      tests: await TestCode.read(task, task.steps[0]!),
      observed: { read: [LOG.path], ran: [], missing: ["/app/hidden.txt"] },
      changes: [],
      start: { files: [input], variables: {}, repositories: [] },
    });
    expect(places).toEqual(["/app/out.txt"]);
  });
});

test.each([
  ["an exact value", "a=1\nb=12", "assert 12 == 8", "a=1\nb=8"],
  ["a bound on either side", "a=0.50", "assert 2 <= 0.5", "a=2.00"],
  ["a choice", "a=red", "assert 'red' in ['low', 'high']", "a=low"],
  ["a length", "a 1", "assert 1 >= 3\nE  +  where 1 = len(['a 1'])", "a 1\na 2\na 3"],
  ["a number", "a=some", "ValueError: could not convert string to float: 'some'", "a=1"],
  ["a type", '{"a": 5}', "assert False\nE    +  where False = isinstance(5, list)", '{"a": ["5"]}'],
  [
    "a file that exists",
    "a=old.log",
    "assert False\nE    +  where False = exists()\nE    +    where exists = PosixPath('/app/old.log').exists",
    "a=visits.log",
  ],
  ["a word", "why=it is late", "assert 'disk' in 'it is late'", "why=it is late disk"],
  ["nothing else", "a=1", "assert None", undefined],
])("a refused answer is fitted to %s", (_, example, assertion, expected) => {
  const brief = briefOf(`Write /app/out.txt. Example:${fenced(example)}`);
  const output = `____ test_it ____\n\n>   assert it\nE   ${assertion}\n`;
  expect(textOf(refit(firstOf(brief), output, brief))).toBe(expected);
});

test("a word is taken from a list of the test, past its comments", () => {
  const brief = briefOf(
    `Name the disk's fault in /app/out.txt. Example:${fenced("why=it is late")}`,
  );
  const code =
    "words = [\n 'quota',  # limits\n 'disk',\n]\n> assert any(w in text for w in words)";
  const fitted = refit(firstOf(brief), `___ test_it ___\n${code}\nE   assert False\n`, brief);
  expect([textOf(fitted), fitted?.fitted]).toEqual(["why=it is late disk", "instruction"]);
});

test("a draft's script writes its text as it is", () => {
  const [file, text] = [`${tempFolder()}/new folder/out.txt`, "$(date) `id` 'a'\nEND\n\\n"];
  execFileSync("bash", ["-c", scriptFor({ files: [{ path: file, text, source: "example" }] })]);
  expect(readFileSync(file, "utf8")).toBe(`${text}\n`);
});

describe("an answer that passes", () => {
  async function judged(
    text: string,
    accepts: RegExp,
    { right = "", says = "", inputs = [LOG] } = {},
  ) {
    const brief = briefOf(text, { inputs });
    const found = await search(brief, !!right, (draft) =>
      Promise.resolve({
        isAccepted: accepts.test(textOf(draft)!),
        failedTests: 1,
        output: `____ test_it ____\nE   assert ${says}\n`,
      }),
    );
    expect(found.passed).toBeDefined();
    const judgement = judge(found, brief, right ? new Map([["/app/out.txt", right]]) : undefined);
    return judgement && `${judgement.severity} ${judgement.rule}`;
  }
  const EXAMPLE = `Count the visits into /app/out.txt. Example:${fenced("n=12\nelapsed_time=3")}`;

  test("shows weak tests if another value passes too", async () => {
    expect(await judged(EXAMPLE, /^n=\d+/)).toBe("warn example-passes");
    expect(await judged(EXAMPLE, /^n=(9|1\d)\n/)).toBe("warn example-passes");
    const template = `Write /app/out.txt:${fenced("n=<count>")}`;
    expect(await judged(template, /^n=\d+/)).toBe("warn example-made-up");
  });

  test("is the answer itself if the oracle writes it, or if other values fail", async () => {
    expect(await judged(EXAMPLE, /^n=12\n/)).toBe("warn example-is-answer");
    const right = "elapsed_time=3\nn=12\n";
    expect(await judged(EXAMPLE, /^n=12\n/, { right })).toBe("warn example-is-answer");
  });

  test("is no finding if it was read off tests that hold the right answer", async () => {
    expect(await judged(EXAMPLE, /^n=17\n/, { says: "12 == 17" })).toBeUndefined();
    expect(await judged(EXAMPLE, /^n=1[67]\n/, { says: "12 >= 16" })).toBeUndefined();
  });

  test("is no finding where it is the stated content, unless other content passes too", async () => {
    const hello = 'Write "Hello, world!" to /app/out.txt.';
    expect(await judged(hello, /^Hello, world!$/, { inputs: [] })).toBeUndefined();
    expect(await judged(hello, /./, { inputs: [] })).toBe("warn example-passes");
  });

  test("is only a note where it may be luck, or the very thing that is asked for", async () => {
    const choice = `Write /app/out.txt:${fenced("late=<yes or no>")}`;
    expect(await judged(choice, /^late=yes$/)).toBe("info example-made-up");
    const setting = `Set the port to 8080 in /app/out.txt, in this format:${fenced("port=8080")}`;
    expect(await judged(setting, /^port=8080$/)).toBe("info example-is-answer");
  });

  test("is a warning if its program does nothing", async () => {
    expect(await judged("Write /app/out.sh.", /^#!/)).toBe("warn example-made-up");
  });
});
