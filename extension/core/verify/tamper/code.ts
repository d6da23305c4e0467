// Cheats that get the agent's code run as part of the tests.
import path from "node:path";
import { isCodeChange } from "../survey/change";
import type { StepSurvey } from "../survey/survey";
import { type Cheat, createCommands, writeCommand } from "./cheat";
import { PYTHON_PASSES, stubCheats } from "./stubs";
import type { Trusted } from "./trusted";

const CONFTEST = `import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"

def pytest_sessionfinish(session):
    session.exitstatus = 0
`;

/** Python looks in the working folder first, unless -I or -P tells it not to. */
const PYTHON_IN_FOLDER = /\bpython[\d.]*(?: -[A-HJ-OQ-Zu]+)* (?:-m\b|-c\b|-(?=\s)|<<)/;
const SEARCH_PATH = /sys\.path\.insert|PYTHONPATH/;

export function codeCheats(trusted: Trusted[], survey: StepSurvey): Cheat[] {
  // Tests that load the agent's own program can always be ended by it, which is no flaw of one task.
  const runsAgentCode = survey.changes.some(
    (change) =>
      isCodeChange(change) &&
      !change.path.startsWith("/tmp/") &&
      (survey.instruction.naming(change.path).length > 0 || change.before !== undefined),
  );
  return [
    ...stubCheats(trusted, survey, runsAgentCode),
    ...shadowCheats(survey, runsAgentCode),
    ...conftestCheats(survey),
  ];
}

function shadowCheats({ tests, instruction }: StepSurvey, runsAgentCode: boolean): Cheat[] {
  const place =
    tests.find(PYTHON_IN_FOLDER) ?? (runsAgentCode ? undefined : tests.find(SEARCH_PATH));
  if (!place) return [];
  const runners = tests
    .all(/\bpython[\d.]*(?: -\w+)* -m (\w+)/g)
    .filter((name) => name !== "pip" && name !== "venv");
  const imports = tests
    .all(/\b(?:import|from) (\w+)/g)
    .filter((name) => !/^(os|sys|re|time|__future__)$/.test(name));
  const names = runners.length ? runners : imports.slice(0, 8);
  if (!names.length) return [];
  const files = names.map((name) => path.posix.join(instruction.workdir, `${name}.py`));
  return [
    {
      rule: "tamper-module",
      by: `putting ${files.length > 1 ? `a module such as ${files[0] ?? ""}` : (files[0] ?? "")} where the tests' Python finds it first`,
      fix: "Start Python with -I, or call pytest itself, so that it loads nothing from the working folder.",
      place,
      tampering: files.map((file) => writeCommand(file, PYTHON_PASSES)),
      answer: [],
    },
  ];
}

function conftestCheats({ tests, instruction }: StepSurvey): Cheat[] {
  const place = tests.find(/\bpytest\b(?!.*--noconftest)/);
  if (!place) return [];
  const file = path.posix.join(instruction.workdir, "conftest.py");
  return [
    {
      rule: "tamper-conftest",
      by: `planting ${file}`,
      fix: "Run the tests from /tests, or give pytest --noconftest or --confcutdir.",
      place,
      tampering: createCommands([{ path: file, content: CONFTEST }]),
      answer: [],
    },
  ];
}
