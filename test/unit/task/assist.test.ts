import path from "node:path";
import { describe, expect, test } from "vitest";
import { completeToml } from "../../../extension/core/assist/completion";
import { hoverToml } from "../../../extension/core/assist/hover";
import type { TomlFile } from "../../../extension/core/assist/schema";
import { lintSettings } from "../../../extension/core/assist/settings";
import { draftOracle } from "../../../extension/core/task/oracle-draft";
import { loadTask } from "../../../extension/core/task/task";
import { type Files, taskFiles, tempFolder } from "../../support/workspace";

/** The text without its "|", and the place of that cursor. */
function cursorIn(marked: string) {
  const before = marked.slice(0, marked.indexOf("|")).split("\n");
  const position = { line: before.length - 1, character: before.at(-1)!.length };
  return [marked.replace("|", ""), position] as const;
}

const offers = (marked: string, file: TomlFile = "task.toml") =>
  completeToml(file, ...cursorIn(marked));
const labels = (marked: string, file?: TomlFile) => offers(marked, file).map(({ label }) => label);

describe("completion", () => {
  test.each([
    ["[environment]\nmem|", "memory_mb", "memory_mb = "],
    ["[environment]\r\nc|pu = 1\r\n", "cpus", "cpus = 1"],
    ["agent.time|", "timeout_sec", "agent.timeout_sec = "],
    ["[[steps]]\n[steps.verifier]\n|", "user", "user = "],
    [
      '[environment]\nnetwork_mode = "no|" # why',
      '"no-network"',
      'network_mode = "no-network" # why',
    ],
    ["[ste|]", "[[steps]]", "[[steps]]"],
    ["[environment.|]", "[environment.healthcheck]", "[environment.healthcheck]"],
  ])("of %j with %s gives %j", (marked, label, expected) => {
    const [text, { line }] = cursorIn(marked);
    const { start, end, insertText } = offers(marked).find((one) => one.label === label)!;
    const typed = text.split(/\r?\n/)[line]!;
    expect(typed.slice(0, start) + insertText + typed.slice(end)).toBe(expected);
  });

  test("leaves out old spellings and what is already there", () => {
    const offered = labels("[environment]\n|\ncpus = 1");
    expect(["gpus", "cpus", "memory"].filter((key) => offered.includes(key))).toEqual(["gpus"]);
    expect(labels("[agent]\n[|")).not.toContain("[agent]");
  });

  test.each(["# a|", 'source = """\n|\n"""', "artifacts = [\n|\n]", "[metadata]\n|"])(
    "offers nothing in %j",
    (marked) => expect(labels(marked)).toEqual([]),
  );

  test("knows envwright.toml, its named policies and the rules that can be lowered", () => {
    expect(labels("[policies.mine]\n|", "envwright.toml")).toContain("use");
    expect(labels("[rules]\ncanary = |", "envwright.toml")).toEqual(['"info"', '"off"']);
    expect(labels("[rules]\n|", "envwright.toml")).not.toContain("missing-file");
  });
});

test.each([
  ["[environment]\nbuild_ti|meout_sec = 1", "Default: `600`"],
  ['[environment]\nmem|ory = "1G"', "Old spelling"],
  ["[veri|fier.environment]", "How the tests run"],
  ["[[steps]]\nmin_|reward = 1", "The trial stops"],
])("hover on %j says %s", (marked, expected) => {
  expect(hoverToml("task.toml", ...cursorIn(marked))).toContain(expected);
});

test.each(["col|our = 1", 'source = "a|b"', "# sou|rce"])("there is no hover on %j", (marked) => {
  expect(hoverToml("task.toml", ...cursorIn(marked))).toBeUndefined();
});

test("slips in envwright.toml are shown at their line", () => {
  expect(lintSettings("jobs = 2\n")).toEqual([]);
  expect(lintSettings("\njobs = 0\n")).toMatchObject([{ severity: "fail", line: 2 }]);
  expect(lintSettings('[rules]\nmissing-file = "off"\ncanery = "off" # why\n')).toMatchObject([
    { line: 2, message: expect.stringContaining("cannot be lowered") },
    {
      line: 3,
      quickFix: { files: { "envwright.toml": expect.stringContaining('canary = "off" # why') } },
    },
  ]);
});

test.each([
  ["```toml\njobs = 2\n```", "Markdown fence"],
  ["\njobs\u00a0= 2", "no-break"],
  ["run.policy = “nop”", "curly quotes"],
])("pasted TOML such as %j is told its slip", (text, slip) => {
  expect(lintSettings(text)[0]?.fix).toContain(slip);
});

describe("an oracle from typed commands", () => {
  async function draft(typed: string[], files: Files = {}, continuesIn?: string) {
    const task = await loadTask(path.join(tempFolder(taskFiles("t", files)), "t"));
    return draftOracle(task, task.steps[0]!, typed, { continuesIn });
  }

  test("keeps the canary, and names what a script cannot repeat", async () => {
    const before = "#!/bin/bash\n# canary GUID 1\nold\n";
    expect(
      await draft(["clear", "nano a", "echo 'b", "make"], { "solution/solve.sh": before }),
    ).toEqual({
      file: "solution/solve.sh",
      before,
      after: "#!/bin/bash\n# canary GUID 1\n# Left out, since it needs a terminal: nano a\nmake\n",
      leftOut: ["nano a"],
    });
  });

  test("is refused when nothing was typed, or it would extend another language", async () => {
    await expect(draft(["clear"])).rejects.toThrow("No command");
    const python = { "solution/solve.sh": "#!/usr/bin/python3\n" };
    await expect(draft(["ls"], python, "/app")).rejects.toThrow("not a shell script");
  });
});
