import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { Instruction } from "../../../extension/core/task/instruction";
import { type FairChange, scriptFor } from "../../../extension/core/verify/fairness/change";
import { otherForms } from "../../../extension/core/verify/fairness/forms";
import { unstatedMethods } from "../../../extension/core/verify/fairness/methods";
import { unstatedNames } from "../../../extension/core/verify/fairness/names";
import { alwaysFailed } from "../../../extension/core/verify/fairness/rollouts";
import { Told } from "../../../extension/core/verify/fairness/told";
import type { Work } from "../../../extension/core/verify/fairness/work";
import { formatOf } from "../../../extension/core/verify/survey/paths";
import { tempFolder } from "../../support/workspace";

interface More {
  image?: Record<string, string>;
  tests?: string;
  solution?: string;
  before?: string;
}

/** The reference writes `text` to the file of /app that the instruction is about. */
function workOf(name: string, text: string, says: string, more: More): Work {
  const file = `/app/${name}`;
  const image = Object.entries(more.image ?? {}).map(([path, text]) => ({
    path,
    text,
    isCode: path.endsWith(".py"),
  }));
  return {
    files: [{ path: file, text, before: more.before, format: formatOf(file, Buffer.from(text)) }],
    told: new Told(new Instruction("instruction.md", `Write ${file}. ${says}`, "/app"), image),
    tests: [{ file: "tests/test_outputs.py", text: more.tests ?? "" }],
    solution: more.solution ?? text,
  };
}

/** The texts whose refusal would be a warning, and those for a note. */
function variantsBy(find: (work: Work) => FairChange[]) {
  return (name: string, text: string, says = "", more: More = {}) => {
    const changes = find(workOf(name, text, says, more));
    const texts = (wanted: boolean): string[] =>
      changes
        .filter(({ isLikely }) => isLikely === wanted)
        .map(({ edits }) => edits.reduce((all, { edit }) => edit(all), text));
    return { warns: texts(true), notes: texts(false) };
  };
}

const forms = variantsBy(otherForms);
const names = variantsBy(unstatedNames);
const methods = variantsBy(unstatedMethods);
const NONE = { warns: [], notes: [] };

describe("other forms", () => {
  test("of JSON keep every value as it is spelled", () => {
    expect(forms("a.json", '{"b": 1.50, "7": ["x, y"], "c": {}}\n').warns).toEqual([
      '{"c": {}, "7": ["x, y"], "b": 1.50}\n',
      '{\n  "b": 1.50,\n  "7": [\n    "x, y"\n  ],\n  "c": {}\n}\n',
    ]);
    expect(forms("a.jsonl", '{"b":1}\n{"b":2}\n').warns).toEqual(['{"b": 1}\n{"b": 2}\n']);
  });

  test("of YAML have other key orders, unless that would break an anchor", () => {
    expect(forms("a.yaml", "b:\n  c: x\nd: y\n").warns).toEqual(["d: y\nb:\n  c: x\n"]);
    expect(forms("a.yaml", "b: &n x\nd: *n\n").warns).toEqual([]);
  });

  test("are not tried where the instruction fixes the form", () => {
    const json = '{\n  "b": "x",\n  "c": "y"\n}\n';
    expect(forms("a.json", json, "Indent by 2, sorted by key, with a newline.")).toEqual(NONE);
    expect(forms("a.json", json, `Use this exact format:\n${json}`).warns).toEqual([]);
    expect(forms("a.json", json, "It must be byte-for-byte the same.")).toEqual(NONE);
  });

  test("follow a document or an example in the image that the instruction points to", () => {
    const rows = "ann\nbob\ncy\n";
    const image = { "/app/FORMAT.md": "Names are sorted.", "/app/last.txt": "x\n" };
    expect(forms("t.txt", rows, "Put the output there.", { image }).warns).toHaveLength(1);
    expect(forms("t.txt", rows, "See FORMAT.md.", { image }).warns).toEqual([]);
    expect(forms("t.txt", rows, "Use the same format as last.txt.", { image }).warns).toEqual([]);
  });

  test("keep the order of keys that stand for a ranking", () => {
    const { warns } = forms("a.json", '{"b": 9, "c": 1}\n', "Compact, with the highest first.");
    expect(warns).toEqual([]);
  });

  test("are not tried on a copy, an edited file, or what a program of the image writes", () => {
    const json = '{"b": 1, "c": 2}';
    expect(forms("a.json", json, "", { image: { "/old/x": json } })).toEqual(NONE);
    expect(forms("a.json", json, "", { before: "{}" })).toEqual(NONE);
    expect(forms("a.json", json, "", { image: { "/app/m.py": 'open("a.json")' } })).toEqual(NONE);
  });

  test("are only notes where a checksum may depend on the bytes", () => {
    expect(forms("a.json", '{"b": "x"}\n', "Give its checksum.").warns).toEqual([]);
  });

  test("that few agents write are notes", () => {
    expect(forms("n.txt", "42\n")).toEqual({ warns: [], notes: ["42.0\n", "42"] });
    expect(forms("n.txt", "42", "Give an integer.")).toEqual({ warns: ["42\n"], notes: [] });
    expect(forms("t.csv", "who,n\nann,1\n").notes).toEqual([
      'who,n\n"ann",1\n',
      "who,n\r\nann,1\r\n",
      "who,n\nann,1",
    ]);
    expect(forms("t.csv", 'who,n\n"ann",1\n').warns).toEqual(["who,n\nann,1\n"]);
  });

  test("pad a Markdown table that the instruction does not show", () => {
    const table = "| voice | n |\n| --- | --: |\n| alto | 3 |\n";
    expect(forms("t.md", table).warns).toEqual([
      "| voice | n   |\n|-------|----:|\n| alto  | 3   |\n",
    ]);
    expect(forms("t.md", table, `Like this:\n${table}`).warns).toEqual([]);
  });

  test("change a shebang only where the reference chose it", () => {
    const script = "#!/bin/bash\ndate\n";
    const other = ["#!/usr/bin/env bash\ndate\n"];
    expect(forms("r.sh", script, "", { before: "#!/bin/none\ndate\n" }).warns).toEqual(other);
    expect(forms("r.sh", script, "", { before: "#!/bin/bash\r\ndate\r\n" })).toEqual(NONE);
    expect(forms("r.sh", script, "Start it with #!/bin/bash.")).toEqual(NONE);
  });
});

describe("another order of rows", () => {
  const [rows, reversed] = ["who,n\nann,1\nbob,5\ncy,2\n", "who,n\ncy,2\nbob,5\nann,1\n"];

  test("is a warning where the reference sorts unasked, or any order is allowed", () => {
    expect(forms("t.csv", rows, "Count each order, in order to bill it.").warns).toEqual([
      reversed,
    ]);
    expect(forms("t.txt", "b\nc\na\n", "Any order will do.").warns).toEqual(["a\nc\nb\n"]);
    expect(forms("t.json", '["a", "b", "c"]\n').warns).toContain('["c", "b", "a"]\n');
  });

  test.each(["Sort it.", "Most sales first.", "Keep the same order.", "List ann, bob and cy."])(
    "is not tried after: %s",
    (says) => expect(Object.values(forms("t.csv", rows, says)).flat()).not.toContain(reversed),
  );

  test("is a note where the order may be the input's, or the answer itself", () => {
    const image = { "/app/in.txt": "ann bob ann cy" };
    expect(forms("t.csv", rows, "", { image }).notes).toContain(reversed);
    expect(forms("route.txt", "up\nleft\nright\n").notes).toContain("right\nleft\nup\n");
    expect(forms("days.txt", "2024-01-01\n2024-01-02\n2024-01-05\n").warns).toEqual([]);
  });
});

describe("other digits", () => {
  test("round a number whose precision is not stated", () => {
    expect(forms("n.txt", "11.428571428\n").warns).toEqual(["11.43\n"]);
    expect(forms("n.txt", "0.001234567\n").warns).toEqual(["0.001235\n"]);
    expect(forms("n.txt", "11.428571428\n", "Be within 0.001.").warns).toEqual([]);
    const image = { "/app/in.txt": "11.428571428" };
    expect(forms("n.txt", "11.428571428\n", "", { image }).warns).toEqual([]);
  });

  test("leave unrounded what the reference rounds unasked", () => {
    const more = { solution: "print(round(total / n, 2))" };
    expect(forms("n.txt", "11.43\n", "Give the mean.", more).warns).toEqual(["11.4314\n"]);
    expect(forms("n.txt", "11.43\n", "Give the mean, like 3.25.", more).warns).toEqual([]);
    expect(forms("n.txt", "11.43\n", "Give the sum.", more).warns).toEqual([]);
  });

  test("move an estimate whose method is open", () => {
    expect(forms("n.txt", "2000.000001\n", "Fit the peak.").warns).toEqual(["2001.00000\n"]);
    expect(forms("n.txt", "2000.000001\n", "Fit by least squares.").warns).toEqual(["2000.00\n"]);
  });

  test("drop the zero of a day beside a month's name", () => {
    expect(forms("d.txt", "August 03, 2025\n").warns).toEqual(["August 3, 2025\n"]);
    expect(forms("d.txt", "August 03, 2025\n", "As in May 01, 2020.").warns).toEqual([]);
  });
});

describe("a name that the tests spell out", () => {
  const json = '{"failed_builds": 4, "spare": 1}';
  const tests = 'assert report["failed_builds"] == 4';

  test("is changed unless the instruction or the image gives it", () => {
    expect(names("r.json", json, "", { tests }).warns).toEqual([
      '{"builds_failed": 4, "spare": 1}',
    ]);
    expect(names("r.json", json, "Use failed\\_builds.", { tests })).toEqual(NONE);
    const image = { "/app/schema.json": '{"required": ["failed_builds"]}' };
    expect(names("r.json", json, "", { tests, image })).toEqual(NONE);
  });

  test("is left where the reference took it from the data", () => {
    expect(names("r.json", json, "", { tests, solution: "jq . in" })).toEqual(NONE);
  });

  test.each(["Count the failed builds.", "Ask http://localhost/spec.", "Write valid SARIF."])(
    "is only a note after: %s",
    (says) =>
      expect(names("r.json", json, says, { tests })).toMatchObject({
        warns: [],
        notes: { length: 1 },
      }),
  );

  test.each([
    ["t.csv", "who,total\nann,1\n", 'row["total"]', "who,t_otal\nann,1\n"],
    ["t.txt", "Grand total: 4\n", '"Grand total: 4" in text', "total Grand: 4\n"],
    ["m.py", "def to_cents(x):\n  pass\n", "from m import to_cents", "def cents_to(x):\n  pass\n"],
    ["m.py", 'print("bad input given")\n', '"bad input" in out', 'print("input bad given")\n'],
  ])("is found in %s: %j", (name, text, tests, other) => {
    expect(names(name, text, "", { tests }).warns).toEqual([other]);
  });

  test("is left where a tool printed it", () => {
    const more = { tests: '"notAfter" in text', solution: "openssl x509 -dates | grep notAfter" };
    expect(names("t.txt", "notAfter=soon\n", "", more)).toEqual(NONE);
  });

  test("is only a note where it may be data", () => {
    expect(names("t.txt", "Monday: 4\n", "", { tests: '"Monday"' }).warns).toEqual([]);
    expect(
      names("t.txt", "owner: x\n", "Decrypt it to t.txt.", { tests: '"owner"' }).warns,
    ).toEqual([]);
  });

  test("is not given by the same word in prose, if a configuration declares it", () => {
    const [text, more] = ["log_format detailed '$status';\n", { tests: '"detailed" in text' }];
    expect(names("n.conf", text, "Keep detailed logs on localhost.", more).warns).toHaveLength(1);
    expect(names("n.conf", text, "Name the format `detailed`.", more)).toEqual(NONE);
  });
});

describe("a tool that the tests look for", () => {
  const script = "#!/bin/bash\n# With sed.\nx=$(sed s/used/b/)\n";
  const more = { tests: 'assert "sed" in source' };

  test("is still run, and no longer spelled out", () => {
    expect(methods("r.sh", script, "", more).warns).toEqual([
      "#!/bin/bash\n#\nx=$(s''ed s/used/b/)\n",
    ]);
    expect(
      methods("r.py", "import csv\ncsv.reader(f)\n", "", { tests: '"import csv" in s' }).warns,
    ).toEqual(['c_sv = __import__("c" "sv")\nc_sv.reader(f)\n']);
  });

  test("is fair if it was asked for, and a note if the tests take others too", () => {
    expect(methods("r.sh", script, "Use sed.", more)).toEqual(NONE);
    const choice = methods("r.sh", script, "", { tests: 're.search("sed|awk|perl", source)' });
    expect([choice.warns.length, choice.notes.length]).toEqual([0, 1]);
  });
});

test.each(["$(date) `id` 'é' \\n\n", "no newline", "a\r\n", "END_OF_FAIR_WORK\nb\n"])(
  "a script writes %j as it is",
  (text) => {
    const file = path.join(tempFolder(), "it's here");
    execFileSync("bash", ["-c", scriptFor(new Map([[file, text]]), [], [file])]);
    expect(fs.readFileSync(file, "utf8")).toBe(text);
  },
);

test("a test stands out only if every attempt fails it and most pass the rest", () => {
  const standOut = (...attempts: string[]): string[] =>
    alwaysFailed(
      attempts.map((failed) => ({
        tests: [...failed].map((name) => ({ name, status: "failed" })),
        output: `${failed.length} failed, ${3 - failed.length} passed in 0.1s`,
      })),
    ).names;
  expect(standOut("a", "a", "ab")).toEqual(["a"]);
  expect(standOut("a", "a", "b")).toEqual([]);
  expect(standOut("a", "ab", "ac")).toEqual([]);
  expect(standOut("abc", "abc", "abc")).toEqual([]);
  expect(standOut("a", "a")).toEqual([]);
});
