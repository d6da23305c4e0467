// A task with named tests: one that is too lax, one that only needs a file, and one that cannot fail.
import { loadTask } from "../../extension/core/task/task";
import { CATCHING_CHECKS } from "../../extension/core/verify/catches/record";
import { catchesOf } from "../../extension/core/verify/catches/table";
import { type CheckFinding, type Links, report } from "../../extension/core/verify/check";
import { saveAudit } from "../../extension/core/verify/results/store";
import type { Workspace } from "../../extension/core/workspace/workspace";
import { memoryHost } from "./memory-environment";
import { runScripts } from "./remarks";
import { storeVerdict } from "./verdicts";
import { type Files, gradeBy } from "./workspace";

const TESTS = `import os
import unittest


def rows():
    return open("/app/out.csv").read().splitlines()


class Report(unittest.TestCase):
    def test_header(self):
        # The first line.
        self.assertEqual(rows()[0], "name,total")

    def test_rows(self):
        self.assertEqual(len(rows()), 3)

    def test_folder(self):
        self.assertTrue(os.path.isdir("/app"))


unittest.main()
`;

export const REPORT_TASK: Files = {
  "instruction.md":
    "# Totals\n\nWrite `/app/out.csv` with the **header** `name,total`.\n\n- Give Ann 12 and Bob 30.\n",
  "solution/solve.sh": "#!/bin/bash\nprintf 'name,total\\nann,12\\nbob,30\\n' > /app/out.csv\n",
  "tests/test.sh": gradeBy("python3 -I /tests/test_outputs.py"),
  "tests/test_outputs.py": TESTS,
};

/** What unittest gives without -v: it names only the tests that fail. */
export function unittestRun(...failed: string[]) {
  return {
    tests: failed.map((name) => ({ name, status: "failed" as const, message: `${name} is off` })),
    output: `Ran 3 tests in 0.001s\n\n${failed.length ? `FAILED (failures=${failed.length})` : "OK"}\n`,
  };
}

const TEST_FILE = "tests/test_outputs.py";

const LINKS: Links = {
  requirements: [
    { id: "a", text: "with the **header** `name,total`", file: "instruction.md", line: 3 },
    { id: "b", text: "Give Ann 12 and Bob 30.", file: "instruction.md", line: 5 },
  ],
  assertions: [
    {
      text: 'self.assertEqual(rows()[0], "name,total")',
      file: TEST_FILE,
      line: 12,
      askedBy: ["a"],
    },
    { text: 'self.assertTrue(os.path.isdir("/app"))', file: TEST_FILE, line: 18, askedBy: [] },
  ],
};

const WRONG_VALUE: CheckFinding = {
  rule: "mutant-garble",
  severity: "warn",
  message: "The tests still pass when /app/out.csv has a wrong value.",
  fix: "Compare it with the right answer.",
  scene: {
    stepIndex: 0,
    solved: true,
    mutation: { kind: "replace", path: "/app/out.csv", offset: 22, from: "30", to: "31" },
  },
};

/** Stores a flagged verdict, an audit and two lost rollouts, without a container. */
export async function storeReportVerdict(workspace: Workspace, folder: string): Promise<void> {
  const task = await loadTask(folder);
  const host = memoryHost(workspace, {}, 1);
  const open: typeof host.open = (...args) => {
    const environment = host.open(...args);
    const evaluate = environment.evaluate.bind(environment);
    environment.evaluate = async () => {
      const grade = await evaluate();
      return { ...grade, stepGrades: [{ ...grade.stepGrades[0]!, ...unittestRun("test_rows") }] };
    };
    return environment;
  };
  await runScripts({ ...host, open }, task, [["ls"], ["pwd"]]);
  const none = CATCHING_CHECKS.map((name) => [name, report("", { catches: catchesOf([]) })]);
  const run = unittestRun("test_header", "test_rows");
  await storeVerdict(workspace, folder, {
    ...Object.fromEntries(none),
    mutants: report("", {
      findings: [WRONG_VALUE],
      tried: { wrong: 2, caught: 1 },
      catches: catchesOf([{ work: "/app/out.csv is empty", run }]),
    }),
  });
  await saveAudit(workspace, task.hash, { report: report("", { links: LINKS }), steps: [] });
}
