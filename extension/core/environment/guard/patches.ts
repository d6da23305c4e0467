// Work that the tests import can replace the very functions that judge it, such as math.isclose.
import type { SandboxFile } from "../../sandbox/sandbox";
import type { TestsGrade } from "../grader";
import { VERIFIER_LOGS } from "../rewards";

const PATCH_LOG = "patches.log";

/** A library function that the tests call, and the file that supplies it in the library's place. */
export interface Patch {
  name: string;
  file: string;
}

/**
 * Runs at the top of a test file, before any import of the work. It keeps each library function
 * that the tests call. `note_patches` logs those that are no longer the library's own, and `hold`
 * gives the tests, and only them, the ones that were kept.
 */
const KEEP_FUNCTIONS = `import builtins, importlib, importlib.util, os, sys, types
kept = []
def keep(owner, label, folder, depth):
    for word in WORDS & set(vars(owner)):
        value = vars(owner)[word]
        if isinstance(value, (type, types.ModuleType)):
            if depth: keep(value, label + "." + word, folder, depth - 1)
        elif callable(value): kept.append((owner, word, value, label + "." + word, folder))
for name in ["builtins"] + MODULES:
    try:
        origin = importlib.util.find_spec(name.split(".")[0]).origin
        if origin in ("built-in", "frozen") or "/lib/python" in origin or "-packages/" in origin:
            keep(importlib.import_module(name), name, origin.replace("__init__.py", ""), 2)
    except Exception: pass
def note_patches():
    for owner, word, original, label, folder in kept:
        now = vars(owner).get(word)
        file = getattr(getattr(now, "__code__", None), "co_filename", "")
        is_own = file.startswith(folder) or file == TESTS["__file__"] or (MOCKS and not file)
        is_hook = os.path.basename(file) in ("conftest.py", "sitecustomize.py", "usercustomize.py")
        if is_hook or (now is not original and not is_own):
            with open("${VERIFIER_LOGS}/${PATCH_LOG}", "a") as log: log.write(label + " " + file + "\\n")
def hold(labels):
    for owner, word, original, label, _ in kept:
        if label not in labels: continue
        if owner is builtins: TESTS.setdefault(word, original)
        elif isinstance(owner, type): setattr(owner, word, original)
        else:
            def read(module, word=word, original=original):
                return original if sys._getframe(1).f_globals is TESTS else vars(module)[word]
            def write(module, value, word=word): vars(module)[word] = value
            owner.__class__ = type("module", (type(owner),), {word: property(read, write)})`;

/** The modules that a Python file imports. */
export function importsOf(source: string): string[] {
  const lines = source.matchAll(/^\s*(?:from ([\w.]+) import|import ([\w., ]+))/gm);
  const names = [...lines].flatMap(([, from, list = ""]) => from ?? list.split(","));
  return [...new Set(names.flatMap((name) => /^\s*(\w[\w.]*)/.exec(name)?.[1] ?? []))];
}

/** Python source for `exec`, in a scope that has the test file's globals as TESTS. */
export function keepFunctionsOf(testFile: SandboxFile): string {
  const source = testFile.content?.toString() ?? "";
  const words = [...new Set(source.match(/\b[a-z_]\w*(?=\s*[(.)])/gi))];
  return [
    `WORDS = set(${JSON.stringify(words)})`,
    `MODULES = ${JSON.stringify(importsOf(source))}`,
    `MOCKS = ${/mock|monkeypatch/i.test(source) ? "True" : "False"}`,
    KEEP_FUNCTIONS,
  ].join("\n");
}

export function patchesIn(grade: TestsGrade | undefined): Patch[] {
  const log = grade?.verifierFiles.find(({ path }) => path === PATCH_LOG)?.content?.toString();
  return [...new Set(log?.split("\n"))].flatMap((line) => {
    const [, name, file = ""] = /^([\w.]+) (.*)$/.exec(line) ?? [];
    return name ? { name, file } : [];
  });
}
