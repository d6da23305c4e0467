// FUZZ_RUNS and FUZZ_SEED make a longer or another search.
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { parse, stringify } from "smol-toml";
import { expect, test } from "vitest";
import { completeToml } from "../../../extension/core/assist/completion";
import { hoverToml } from "../../../extension/core/assist/hover";
import { lintSettings } from "../../../extension/core/assist/settings";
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
import { needsTerminal, quote, splitScript } from "../../../extension/core/task/shell";
import { EnvwrightError } from "../../../extension/core/workspace/errors";
import { decodeText } from "../../../extension/core/workspace/text";
import {
  lineOfKey,
  removeTomlKey,
  setTomlValue,
  type TomlTable,
} from "../../../extension/core/workspace/toml";
import { TB1_COMPOSE } from "../../support/terminal-bench";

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
    if (error instanceof EnvwrightError) return undefined;
    throw error;
  }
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
