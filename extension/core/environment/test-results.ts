import * as z from "zod";
import { networkFaultIn } from "../sandbox/network-faults";
import type { SandboxFile } from "../sandbox/sandbox";
import { hasWord } from "../task/instruction";
import { printable, shorten } from "../util/text";
import type { TestResult } from "./grade";

const MAX_TESTS = 2000;

const ctrfSchema = z.object({
  results: z.object({
    tests: z.array(
      z.object({ name: z.string(), status: z.string(), message: z.string().nullish() }),
    ),
  }),
});

/** Each has the groups `name` and `status`, and may have `message`. */
const RESULT_LINES = [
  // pytest, with -v and in its summary
  /^(?<name>\S*\.py::\S.*?) (?<status>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b/gm,
  /^(?<status>PASSED|FAILED|ERROR|XFAIL|XPASS) (?<name>\S*::\S.*?)(?: - (?<message>.*))?$/gm,
  // unittest, with -v and in its report
  /^(?<name>test\w*) \([\w.]+\)(?:\n.*)?? \.\.\. (?<status>ok|FAIL|ERROR|skipped)/gm,
  /^(?<status>FAIL|ERROR): (?<name>test\w*) \([\w.]+\)(?:(?:\n(?!={10}).*){0,60}?\n(?<message>\w*(?:Error|Exception)\b.*))?/gm,
  // TAP, go test and cargo test
  /^(?<status>ok|not ok) \d+ (?:- )?(?<name>.+)$/gm,
  /^\s*--- (?<status>PASS|FAIL|SKIP): (?<name>\S+)/gm,
  /^test (?<name>\S+) \.\.\. (?<status>ok|FAILED|ignored)$/gm,
];

function statusOf(word: string): TestResult["status"] {
  if (/^(ok|pass|passed|xfail)$/i.test(word)) return "passed";
  return /^(skip|skipped|ignored|pending)$/i.test(word) ? "skipped" : "failed";
}

/** The result of each test, from a CTRF report or else from what common runners print. */
export function readTestResults(output: string, verifierFiles: SandboxFile[]): TestResult[] {
  const text = printable(output);
  const found =
    readCtrf(verifierFiles) ??
    RESULT_LINES.flatMap((pattern) =>
      [...text.matchAll(pattern)].map(({ groups }) => groups ?? {}),
    );
  const byName = new Map<string, TestResult>();
  for (const { name: path = "", status = "", message } of found) {
    // The same test appears with several prefixes, which depend on the working folder.
    const name = path.replace(/^\S*\/(?=[^/]*\.py::)/, "");
    const earlier = byName.get(name);
    if (earlier?.status === "failed" && !message) continue;
    byName.set(name, {
      name,
      status: statusOf(status),
      message: message ? shorten(message, 400) : undefined,
    });
  }
  return [...byName.values()].slice(0, MAX_TESTS);
}

function readCtrf(
  files: SandboxFile[],
): z.infer<typeof ctrfSchema>["results"]["tests"] | undefined {
  try {
    const report = files.find((file) => file.path === "ctrf.json")?.content?.toString() ?? "";
    return ctrfSchema.parse(JSON.parse(report)).results.tests;
  } catch {
    return undefined;
  }
}

// Only test runners count: any other missing command may be one that the agent had to write.
const RUNNER_MISSING =
  /\b(pytest|uvx?|python3?|bats|npx|npm|node): (command )?not found|No module named '?(pytest|unittest)\b|^ERROR: file or directory not found|^=+ no tests ran|^no tests ran|^Ran 0 tests|can't open file '\/tests|\/tests\/test\.sh: (?!(line )?\d+: ).*(bad interpreter|not found|No such file)|(?<!\S)\/tests\/\S+: No such file|\/\.local\/bin\/env: No such file|^ +× Failed to download `/;

/** How apt, pip and curl report that they gave up. */
const INSTALL_ERROR = /^(E: |ERROR: |error: |curl: \()/;

/** The line of the output which shows that no test ever started, if there is one. */
export function whyTestsDidNotRun(output: string, tests: TestResult[]): string | undefined {
  if (tests.length > 0 || /\b\d+ (passed|failed)\b|^Ran [1-9]|AssertionError/m.test(output))
    return undefined;
  const text = printable(output);
  const lines = text.split("\n");
  // The tests import a package that the script has just failed to install.
  const module = /during collection/.test(text) && /No module named '(\w+)/.exec(text)?.[1];
  const refused = lines.find(
    (line) =>
      module && INSTALL_ERROR.test(line) && hasWord(line, module) && !line.includes("No module"),
  );
  if (refused) return shorten((networkFaultIn(text) ?? refused).trim(), 300);
  const missing = lines.findIndex((line) => RUNNER_MISSING.test(line));
  // Under `set -e` a script stops at the failed download, so no missing runner is reported.
  const endsInDownload = INSTALL_ERROR.test(lines.findLast((line) => line.trim()) ?? "");
  if (missing < 0 && !endsInDownload) return undefined;
  // The failed install is the cause, so prefer its line to that of the missing runner.
  const install = lines.slice(0, Math.max(0, missing)).find((line) => INSTALL_ERROR.test(line));
  const cause = networkFaultIn(text) ?? install ?? lines[missing];
  return cause && shorten(cause.trim(), 300);
}
