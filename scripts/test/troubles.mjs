// Names the tests that failed, or that passed only on a second try, for the summary of `npm test`.
// Vitest's own account of them is thousands of lines before the end of a log.
import fs from "node:fs";

/** The variable that names the file in which the list is left. */
export const TROUBLES_FILE = "ENVWRIGHT_TEST_TROUBLES";

/** @param {string} what @param {string} name @param {{ message: string } | undefined} error */
const line = (what, name, error) =>
  `${what}: ${name}: ${(error?.message ?? "").replace(/\s+/g, " ").slice(0, 300)}`;

/** @param {import("vitest/node").TestCase} test */
function troubleOf(test) {
  const { state, errors } = test.result();
  const name = `${test.module.relativeModuleId} > ${test.fullName}`;
  if (state === "failed") return line("Failed", name, errors.at(-1));
  return test.diagnostic()?.flaky ? line("Passed on a second try", name, errors?.[0]) : [];
}

/** @type {import("vitest/node").Reporter} */
export const troublesReporter = {
  onTestRunEnd(modules, unhandled) {
    const lines = [
      ...modules.flatMap((module) => [
        ...[module, ...module.children.allSuites()].flatMap((suite) =>
          suite.errors().map((error) => line("Failed", module.relativeModuleId, error)),
        ),
        ...[...module.children.allTests()].flatMap(troubleOf),
      ]),
      ...unhandled.map((error) => line("Failed", "outside any test", error)),
    ];
    const file = process.env[TROUBLES_FILE];
    if (file) fs.writeFileSync(file, lines.join("\n"));
    else for (const text of lines) console.log(text);
  },
};
