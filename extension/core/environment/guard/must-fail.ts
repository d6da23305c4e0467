// Versions of a task's tests that no work should pass. Whether that is so for a given task is never
// assumed: the oracle, or stubs on an untouched container, must show it first.
import path from "node:path";
import { withContent } from "../../sandbox/files";
import type { SandboxFile } from "../../sandbox/sandbox";
import { hasHelperName } from "../../task/harden/helpers";
import { type TestsGrade, TEST_SCRIPT } from "../grader";
import { VERIFIER_LOGS } from "../rewards";
import { rewriteText } from "./hide";
import { importsOf, keepFunctionsOf, type Patch } from "./patches";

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

/** Gives `from_work`, which tells whether an error was raised on the way through the agent's code. */
const FROM_WORK = `import os, traceback
def from_work(error):
    own = (os.path.dirname(os.path.abspath(TESTS["__file__"])) + "/", "<")
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    files = [file if file.startswith("<") else os.path.abspath(file) for file in files]
    return any(not file.startswith(own) and "/lib/python" not in file and "-packages/" not in file for file in files)`;

/**
 * Each test runs in full, so that the agent's code does too, and then fails. If that code skips the
 * test or exits, it is left to do so, as with the real tests.
 */
const FAIL_AFTER_RUNNING = `${FROM_WORK}
def before(): pass
def after(error):
    kind = type(error).__name__
    escapes = kind in ("Skipped", "SkipTest", "XFailed", "Exit", "SystemExit") and from_work(error)
    with open("${VERIFIER_LOGS}/${RESULTS_LOG}", "a") as log:
        log.write("S" if kind.startswith("Skip") and not escapes else "F" if error else ".")
    note_patches()
    if escapes: raise error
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

function ownTests(tests: SandboxFile[]): SandboxFile[] {
  return tests.filter((file) => !hasHelperName(file.path.slice(1)));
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
  return `${/^#!.*\n/.exec(content.toString())?.[0] ?? ""}_scope = {"TESTS": globals()}
exec(${JSON.stringify(FROM_WORK)}, _scope)
try: exec(compile(${source}, __file__, "exec"))
except SystemExit as _error:
    if _scope["from_work"](_error): raise
assert False, "This test must fail."\n`;
}

export function textOf({ content }: SandboxFile): string {
  return content?.toString("latin1") ?? "";
}

export function changing(
  chosen: SandboxFile[],
  change: (file: SandboxFile) => SandboxFile,
): TestChange {
  const paths = new Set(chosen.map((file) => file.path));
  return (tests) => tests.map((file) => (paths.has(file.path) ? change(file) : file));
}

function stubsFor(chosen: SandboxFile[]): MustFail["stubs"] {
  return (pass) => changing(chosen, (file) => withContent(file, Buffer.from(stub(pass))));
}

/** For tests that pytest or unittest runs. */
export function failingTestFunctions(tests: SandboxFile[]): MustFail | undefined {
  const hasRunner = ownTests(tests).some((file) =>
    (file.path.endsWith(".py")
      ? /\b(pytest|unittest)\.main\(/
      : /\b(py\.?test|unittest|tox)\b/
    ).test(textOf(file)),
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
  const scripts = ownTests(tests).filter((file) => file.path.endsWith(".py"));
  const helpers = new Set(scripts.flatMap((file) => importsOf(textOf(file))));
  // No code that comes after an _exit could change the status.
  const chosen = scripts.filter(
    (file) =>
      !helpers.has(path.posix.basename(file.path, ".py")) && !/\b_exit\(/.test(textOf(file)),
  );
  if (!chosen.length) return undefined;
  return {
    description: "the tests' Python scripts are made to fail",
    change: changing(chosen, (file) => withContent(file, Buffer.from(failingScript(file)))),
    stubs: stubsFor(chosen),
  };
}

/** For shell scripts that judge by their exit status, and that source code which could end them. */
export function failingShellScripts(tests: SandboxFile[]): MustFail | undefined {
  const chosen = ownTests(tests).filter((file) => {
    const text = textOf(file);
    const mayEndEarly =
      /(^|[\s;&(])(source|\.|eval) /m.test(text) && !/\bexec |reward\./.test(text);
    return file.path.endsWith(".sh") && file.path !== TEST_SCRIPT && mayEndEarly;
  });
  if (!chosen.length) return undefined;
  const fail = (text: string): string =>
    `${text.replace(/\bexit\b( +[^\s;&|)}]+)?/g, "exit 1")}\nexit 1\n`;
  return {
    description: "the tests' shell scripts are made to fail",
    change: changing(chosen, (file) => rewriteText(file, fail)),
    stubs: (pass) =>
      changing(chosen, (file) =>
        withContent(file, Buffer.from(`#!/bin/sh\nexit ${Number(!pass)}\n`)),
      ),
  };
}

/** One letter for each test that ran under `failingTestFunctions`: "." if it passed at first. */
export function wrappedResults(grade: TestsGrade | undefined): string {
  return grade?.verifierFiles.find((file) => file.path === RESULTS_LOG)?.content?.toString() ?? "";
}

/** Whether each test that passed in `plain` also passed in `failing`, before it was made to fail. */
export function allPassFirst(failing: TestsGrade, plain: TestsGrade): boolean {
  const log = wrappedResults(failing).replaceAll("S", "");
  if (log.includes("F") || plain.tests.some(({ status }) => status === "failed")) return false;
  const listed = plain.tests.filter(({ status }) => status === "passed").length;
  const summed = [...plain.output.matchAll(/\b(\d+) passed\b|^Ran (\d+) tests?/gm)].map(
    ([, passed, ran]) => Number(passed ?? ran),
  );
  const passed = Math.max(listed, ...summed);
  return passed > 0 && log.length >= passed;
}
