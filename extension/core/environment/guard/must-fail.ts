// Versions of a task's tests that no work should pass. Whether that is so for a given task is never
// assumed: the oracle, or stubs on an untouched container, must show it first.
import { withContent } from "../../sandbox/files";
import type { SandboxFile } from "../../sandbox/sandbox";
import type { PartGrade } from "../grader";
import { VERIFIER_LOGS } from "../rewards";
import { rewriteText } from "./hide";
import { keepFunctionsOf, type Patch } from "./patches";

export type TestChange = (tests: SandboxFile[]) => SandboxFile[];

export interface MustFail {
  /** Ends the sentence "The work still scores 1 when …". */
  description: string;
  change: TestChange;
  /** Puts tests that always pass, or always fail, in the place of those that `change` touches. */
  stubs?: (pass: boolean) => TestChange;
}

const RESULTS_LOG = "results.log";
const TEST_FUNCTION = /(?<!fixture.*\n)^([ \t]*)(?=(?:async )?def test\w*\()/gm;
const FILE_HEAD =
  /^(?:[^]*\n(?:from __future__ [^(\n]*)\n|from __future__ [^(\n]*\n|(?:\xef\xbb\xbf)?(?:#.*\n)*)/;

/** Gives `wrap`, a decorator that calls `before`, the test, and `after` with its error. */
const WRAP = `import functools, inspect
def wrap(test):
    def plain(*args, **named):
        before()
        try: test(*args, **named)
        except BaseException as error: after(error)
        else: after(None)
    async def awaited(*args, **named):
        before()
        try: await test(*args, **named)
        except BaseException as error: after(error)
        else: after(None)
    return functools.wraps(test)(awaited if inspect.iscoroutinefunction(test) else plain)`;

/** Each test runs in full, so that the agent's code does too, and then fails. */
const FAIL_AFTER_RUNNING = `def before(): pass
def after(error):
    with open("${VERIFIER_LOGS}/${RESULTS_LOG}", "a") as log:
        log.write("" if type(error).__name__.startswith("Skip") else "F" if error else ".")
    note_patches()
    assert False, "This test must fail."`;

function wrappingTests(tests: SandboxFile[], hooks: string): TestChange {
  return changing(testFilesIn(tests), (file) => {
    // A JSON string is also a Python string.
    const source = JSON.stringify([keepFunctionsOf(file), WRAP, hooks].join("\n"));
    const prelude = `_scope = {"TESTS": globals()}; exec(${source}, _scope); _wrap = _scope["wrap"]\n`;
    return rewriteText(file, (text) =>
      text.replace(TEST_FUNCTION, "$1@_wrap\n$1").replace(FILE_HEAD, (head) => head + prelude),
    );
  });
}

function testFilesIn(tests: SandboxFile[]): SandboxFile[] {
  return tests.filter((file) => file.path.endsWith(".py") && textOf(file).match(TEST_FUNCTION));
}

/** The task's own tests, but with the library's versions of these functions. */
export function withoutPatches(tests: SandboxFile[], patches: Patch[]): TestChange {
  const hold = `hold(${JSON.stringify(patches.map(({ name }) => name))})`;
  return wrappingTests(
    tests,
    `${hold}\ndef before(): ${hold}\ndef after(error):\n    if error: raise error`,
  );
}

function stub(pass: boolean): string {
  return `import unittest
class TestStub(unittest.TestCase):
    def test_stub(self): assert ${pass ? "True" : "False"}
if __name__ == "__main__": unittest.main()\n`;
}

function failingScript({ content = Buffer.alloc(0) }: SandboxFile): string {
  const source = `__import__("base64").b64decode("${content.toString("base64")}")`;
  return `${/^#!.*\n/.exec(content.toString())?.[0] ?? ""}try: exec(compile(${source}, __file__, "exec"))
except SystemExit: pass
assert __name__ != "__main__", "This test must fail."\n`;
}

function textOf({ content }: SandboxFile): string {
  return content?.toString("latin1") ?? "";
}

function changing(chosen: SandboxFile[], change: (file: SandboxFile) => SandboxFile): TestChange {
  const paths = new Set(chosen.map(({ path }) => path));
  return (tests) => tests.map((file) => (paths.has(file.path) ? change(file) : file));
}

function stubsFor(chosen: SandboxFile[]): MustFail["stubs"] {
  return (pass) => changing(chosen, (file) => withContent(file, Buffer.from(stub(pass))));
}

/** For tests that pytest or unittest runs. */
export function failingTestFunctions(tests: SandboxFile[]): MustFail | undefined {
  const hasRunner = tests.some(
    (file) => file.path.endsWith(".sh") && /\b(pytest|unittest)\b/.test(textOf(file)),
  );
  const chosen = testFilesIn(tests);
  if (!hasRunner || !chosen.length) return undefined;
  return {
    description: "every test is made to fail",
    change: wrappingTests(tests, FAIL_AFTER_RUNNING),
    stubs: stubsFor(chosen),
  };
}

/** For Python scripts that judge by their exit status. */
export function failingScripts(tests: SandboxFile[]): MustFail | undefined {
  // No code that comes after it could change the status of such a script.
  const chosen = tests.filter(
    (file) => file.path.endsWith(".py") && !/\b_exit\(/.test(textOf(file)),
  );
  if (!chosen.length) return undefined;
  return {
    description: "the tests' Python scripts are made to fail",
    change: changing(chosen, (file) => withContent(file, Buffer.from(failingScript(file)))),
    stubs: stubsFor(chosen),
  };
}

/** Whether each test that passed in `plain` got to its end under `failingTestFunctions`, and none failed. */
export function allPassFirst(failing: PartGrade, plain: PartGrade): boolean {
  const log =
    failing.verifierFiles.find(({ path }) => path === RESULTS_LOG)?.content?.toString() ?? "";
  if (log.includes("F") || plain.tests.some(({ status }) => status === "failed")) return false;
  const listed = plain.tests.filter(({ status }) => status === "passed").length;
  const summed = [...plain.output.matchAll(/\b(\d+) passed\b|^Ran (\d+) tests?/gm)].map(
    ([, passed, ran]) => Number(passed ?? ran),
  );
  const passed = Math.max(listed, ...summed);
  return passed > 0 && log.length >= passed;
}

const NOT_DATA =
  /\.(sh|bash|bats|py|[cm]?[jt]s|rb|pl|go|rs|c|cpp|h|java|ini|cfg|toml|lock|md)$|\/(Dockerfile|Makefile|requirements[^/]*|\.[^/]*)$/;

/** For tests that compare the work with files of their own. */
export function otherAnswers(tests: SandboxFile[]): MustFail | undefined {
  const alter = (file: SandboxFile): SandboxFile => rewriteText(file, alterOneValue);
  const chosen = tests.filter(
    (file) =>
      !NOT_DATA.test(file.path) &&
      !textOf(file).startsWith("#!") &&
      textOf(alter(file)) !== textOf(file),
  );
  if (!chosen.length) return undefined;
  return { description: "the tests expect another answer", change: changing(chosen, alter) };
}

/** Changes the first digit of the last number, or else the last letter, and so keeps the format. */
function alterOneValue(text: string): string {
  const tail = text.slice(-4096);
  const last = (pattern: RegExp): number | undefined => [...tail.matchAll(pattern)].at(-1)?.index;
  const index = last(/\d[\d.]*/g) ?? last(/[a-z]/gi);
  if (index === undefined) return text;
  const at = text.length - tail.length + index;
  return text.slice(0, at) + nextCharacter(text.charAt(at)) + text.slice(at + 1);
}

/** Changes every digit, or else every letter. */
export function alterAllValues(text: string): string {
  return text.replace(/\d/.test(text) ? /\d/g : /[a-z]/gi, nextCharacter);
}

function nextCharacter(character: string): string {
  const wrapped = { "9": "1", z: "a", Z: "A" }[character];
  return wrapped ?? String.fromCharCode(character.charCodeAt(0) + 1);
}
