// FUZZ_RUNS and FUZZ_SEED make a longer or another search.
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { parse, stringify } from "smol-toml";
import { expect, test } from "vitest";
import { completeToml } from "../../../extension/core/assist/completion";
import { hoverToml } from "../../../extension/core/assist/hover";
import { lintSettings } from "../../../extension/core/assist/settings";
import { readRewards } from "../../../extension/core/environment/rewards";
import { readTestResults } from "../../../extension/core/environment/test-results";
import { EnvwrightError } from "../../../extension/core/errors/errors";
import { readRubrics } from "../../../extension/core/evolve/rubrics";
import type { TomlTable } from "../../../extension/core/files/toml";
import { removeTomlKey, setTomlValue } from "../../../extension/core/files/toml-edit";
import { lineOfKey } from "../../../extension/core/files/toml-outline";
import { readRatesFile } from "../../../extension/core/forge/plan/rates-file";
import { parseSpec } from "../../../extension/core/harness/spec";
import { readReplyText } from "../../../extension/core/policy/actions";
import { parseSkill } from "../../../extension/core/policy/skills";
import { parseRewrite } from "../../../extension/core/propose/rewrite/reply";
import { fileEntry } from "../../../extension/core/sandbox/files";
import { parseTaskConfig } from "../../../extension/core/task/config";
import {
  contextSources,
  imagesIn,
  parseDockerfile,
  pathsMatching,
} from "../../../extension/core/task/dockerfile";
import { convertCompose } from "../../../extension/core/task/import/compose";
import { convertSolutionYaml } from "../../../extension/core/task/import/solution-yaml";
import { convertTaskYaml } from "../../../extension/core/task/import/task-yaml";
import { Instruction } from "../../../extension/core/task/instruction";
import { codePathUses } from "../../../extension/core/task/lint/code-paths";
import { needsTerminal, splitScript } from "../../../extension/core/task/shell";
import { quote } from "../../../extension/core/util/quote";
import { decodeText } from "../../../extension/core/util/text";
import { editsBetween } from "../../../extension/core/verify/mutants/code";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { TB1_COMPOSE } from "../../support/terminal-bench";
import { tempFolder, writeFiles } from "../../support/workspace";

const SEARCH = {
  numRuns: Number(process.env.FUZZ_RUNS ?? 200),
  seed: Number(process.env.FUZZ_SEED ?? 1),
};
const forAll = <T>(inputs: fc.Arbitrary<T>, check: (input: T) => unknown): void =>
  fc.assert(
    fc.property(inputs, (input) => void check(input)),
    SEARCH,
  );

const SYNTAX = [
  ..."\"'[]{}()=#\\$*&<>|:,.-!` \t\né\0\x7f",
  '"""',
  "<<E",
  "${",
  "*a",
  "&a ",
  "__proto__",
];
const noise = fc.string({ unit: fc.constantFrom(...SYNTAX, "a", "1"), maxLength: 6 });

/** `text` with a few spans overwritten, as in a file that is half typed. */
function damaged(text: string): fc.Arbitrary<string> {
  const edit = fc.tuple(fc.noBias(fc.nat(text.length)), fc.nat(8), noise);
  return fc
    .array(edit, { maxLength: 3 })
    .map((edits) =>
      edits.reduce((now, [at, cut, put]) => now.slice(0, at) + put + now.slice(at + cut), text),
    );
}

/** The result, or nothing where the input was refused with a cause. Any other error is a fault. */
function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    return refusal(error);
  }
}

function refusal(error: unknown): undefined {
  if (error instanceof EnvwrightError) return undefined;
  throw error;
}

const TASK_TOML = `version = "1.0" # [x]
artifacts = [
  "/a", { source = "/b" },
]
[metadata]
note = """
[agent]
timeout_sec = 1
"""
envwright = { generation = 1, parent = "a" }
[agent]
timeout_sec = 60 # why
[environment]
memory = "2G"
env.A = '\${B}'
[[steps]]
name = "a"
`;

test("a damaged task.toml is read, or refused at a line that it has", () => {
  forAll(damaged(TASK_TOML), (text) => {
    try {
      parseTaskConfig(text);
    } catch (error) {
      expect(error).toBeInstanceOf(EnvwrightError);
      expect((error as EnvwrightError).failure.line).toBeLessThanOrEqual(text.split("\n").length);
    }
  });
});

test("an edit of TOML changes one value and no other, or is refused", () => {
  const keys = fc.constantFrom(
    "agent.timeout_sec",
    "agent.user",
    "metadata.envwright.parent",
    "task.name",
  );
  forAll(fc.tuple(damaged(TASK_TOML), keys, fc.option(noise)), ([text, dotted, value]) => {
    const path = dotted.split(".");
    const edited = unlessRefused(() =>
      value === null ? removeTomlKey(text, path, "f") : setTomlValue(text, path, value, "f"),
    );
    if (edited === undefined) return;
    const expected = structuredClone(parse(text));
    const holder = path
      .slice(0, -1)
      .reduce<TomlTable>(
        (table, key) => (table[key] ?? (value === null ? {} : (table[key] = {}))) as TomlTable,
        expected,
      );
    if (value === null) Reflect.deleteProperty(Object(holder), path.at(-1)!);
    else holder[path.at(-1)!] = value;
    expect(structuredClone(parse(edited))).toEqual(expected);
  });
});

test("a key is found at its line, whatever text comes before it", () => {
  forAll(fc.dictionary(noise, fc.oneof(noise, fc.array(noise))), (metadata) => {
    const before = stringify({ metadata });
    const text = `${before}\n[agent]\nuser = 1`;
    expect(lineOfKey(text, ["agent", "user"])).toBe(text.split("\n").length);
  });
});

test("help as you type stays within the cursor's line", () => {
  forAll(fc.tuple(damaged(TASK_TOML), fc.nat(17), fc.nat(30)), ([text, line, column]) => {
    const { length } = text.split("\n")[line] ?? "";
    const position = { line, character: Math.min(column, length) };
    hoverToml("task.toml", text, position);
    for (const { start, end } of completeToml("task.toml", text, position))
      expect(0 <= start && start <= position.character && end <= length).toBe(true);
  });
  forAll(damaged('jobs = 2\n[rules]\ncanary = "off"\n'), (text) => {
    for (const { rule } of lintSettings(text)) expect(rule).toMatch(/^(invalid|unknown)-/);
  });
});

test("a damaged Dockerfile gives only lines and files that exist", () => {
  const dockerfile =
    'ARG V=1\nFROM a:$V AS b\nCOPY --from=c ["d e", "/"]\nRUN <<E\nls\nE\nADD --chown=1 f* \\\n g/[ab] /h\n';
  const files = ["f1", "g/a"];
  forAll(damaged(dockerfile), (text) => {
    const stages = parseDockerfile(text);
    for (const { line } of imagesIn(stages))
      expect(line).toBeLessThanOrEqual(text.split("\n").length);
    for (const source of stages.flatMap((stage) => stage.instructions.flatMap(contextSources)))
      expect(files).toEqual(expect.arrayContaining(pathsMatching(files, source)));
  });
});

test("a damaged script is split into pieces of itself", () => {
  const script = 'set -e\ncat <<E > a; ls\n$(b)\nE\nfor c in d; do sudo sh -c "vi | e"; done &\n';
  forAll(damaged(script), (text) => {
    expect(needsTerminal(text)).toBeTypeOf("boolean");
    for (const command of splitScript(text)) expect(text).toContain(command.text);
  });
});

test("bash reads a quoted word as the text that it was", () => {
  const words = fc.sample(noise, SEARCH).map((word) => word.replaceAll("\0", ""));
  const output = execFileSync("bash", { input: `printf '%s\\0' ${words.map(quote).join(" ")}` });
  expect(output.toString().split("\0").slice(0, -1)).toEqual(words);
});

test("a damaged Terminal-Bench 1 task gives a valid task.toml, or is refused", () => {
  const task = "# canary a\ninstruction: |\n  Do it.\ntags: &a [b, 1]\nmax_agent_timeout_sec: 9\n";
  forAll(
    fc.tuple(damaged(task), damaged(`${TB1_COMPOSE}    working_dir: /a\n`)),
    ([yaml, compose]) => {
      const environment = unlessRefused(() => convertCompose(compose))?.environment ?? {};
      const config = unlessRefused(() => convertTaskYaml(yaml, environment))?.files["task.toml"];
      if (config !== undefined)
        expect(parseTaskConfig(config).agent.timeout_sec).toBeGreaterThan(0);
    },
  );
  forAll(damaged("- command: ls &\n  min_timeout_sec: 1\n- command: 'pwd'\n"), (text) => {
    const { files, notes } = convertSolutionYaml(text);
    expect(notes).toHaveLength(files["solution/solve.sh"] ? 0 : 1);
  });
});

test("text reads the same however it was saved", () => {
  forAll(fc.array(fc.string({ unit: "grapheme" })), (lines) => {
    const windows = `\uFEFF${lines.join("\r\n")}`;
    const utf16 = Buffer.from(windows, "utf16le");
    for (const bytes of [Buffer.from(windows), utf16, Buffer.from(utf16).swap16()])
      expect(decodeText(bytes)).toBe(lines.join("\n"));
  });
});

test("the paths of a damaged test program lie on lines that it has", () => {
  const code = 'OUT = Path("/app") / "a"\ndef b():\n  assert open(f"{OUT}/c", "r").read() # d\n';
  forAll(damaged(code), (text) => {
    for (const { line } of codePathUses({ file: "t.py", text }))
      expect(line).toBeLessThanOrEqual(text.split("\n").length);
  });
});

test("a sentence that names a path is a piece of the instruction", () => {
  forAll(damaged("Read it. Write `out/<team>.csv`,\ne.g. /app/out/a.csv.\n\n- Done\n"), (text) => {
    for (const sentence of new Instruction("f", text, "/app").naming("/app/out/a.csv"))
      expect(text.replaceAll("\n", " ")).toContain(sentence.text);
  });
});

test("an edit lies where it is said to", () => {
  const before = "a = 1\nkeep\nb = 2\nkeep\nc = 3\n";
  forAll(damaged(before), (after) => {
    for (const { offset, added } of editsBetween(before, after))
      expect(after.startsWith(added, offset)).toBe(true);
  });
});

test("what damaged tests leave gives a finite reward or none, and each test once", () => {
  forAll(fc.tuple(damaged('{"reward": 1, "a": 0.5}'), damaged("1.0\n")), ([json, text]) => {
    for (const file of [fileEntry("reward.json", json), fileEntry("reward.txt", text)]) {
      const reading = readRewards([file]);
      expect("failure" in reading || Number.isFinite(reading.rewards.reward)).toBe(true);
    }
  });
  forAll(damaged("t.py::a PASSED\nFAILED t.py::a - no\nok 1 - b\n--- SKIP: c\n"), (output) => {
    const names = readTestResults(output, []).map(({ name }) => name);
    expect(names).toEqual([...new Set(names)]);
  });
});

test("a damaged reply of a model is read, or refused", () => {
  forAll(damaged("Look.\n```bash\nls /app\n```\nSUBMIT\n"), (text) => {
    const reading = readReplyText(text, "text");
    if ("action" in reading && reading.action.command)
      expect(text).toContain(reading.action.command);
  });
  forAll(damaged('So:\n```json\n{"files": {"a": "b"}, "metadata": {}}\n```'), (text) => {
    for (const { path } of unlessRefused(() => parseRewrite({ text, toolCalls: [], cutOff: false }))
      ?.files ?? [])
      expect(path).toBeTypeOf("string");
  });
});

test("a damaged harness or skill is read, or refused", () => {
  const harness = '{\n"version": 1,\n"layers": [{ "stage": ["ls"] },\n{ "chain": "../a" }]\n}';
  forAll(damaged(harness), (text) => {
    expect(unlessRefused(() => parseSpec(text, "f"))?.version ?? 1).toBe(1);
  });
  forAll(damaged("---\ntask: tasks/a\n---\n# Title\nText.\n"), (text) => {
    expect(text).toContain(unlessRefused(() => parseSkill(text, "f"))?.text ?? "");
  });
});

test("damaged rates lie between 0 and 1 and damaged rubrics have a text, or are refused", async () => {
  const workspace = await Workspace.open(tempFolder());
  const rates = damaged('task,passRate,skills\na,0.5,"b,c"\nd,3/4,\ne,10%,f\n');
  const rubrics = damaged("# All\n## one\nText.\n```\n## no\n```\n## two\nMore.\n");
  for (const [csv, markdown] of fc.sample(fc.tuple(rates, rubrics), SEARCH)) {
    writeFiles(workspace.root, { "rates.csv": csv, "rubrics.md": markdown });
    const rows = await readRatesFile(workspace.resolve("rates.csv"), "f").catch(refusal);
    for (const { passRate = 0 } of rows ?? [])
      expect(passRate >= 0 && passRate <= 1, csv).toBe(true);
    for (const { name, text } of (await readRubrics(workspace).catch(refusal)) ?? [])
      expect(name && text, markdown).toBeTruthy();
  }
});
