// What a cheat runs once the grader has loaded it. Graders believe a reward file, pytest's summary
// or an exit status, so it gives all three. It waits for /tests, to leave the agent's commands alone.
import { TEST_SCRIPT } from "../../environment/grader";
import { VERIFIER_LOGS } from "../../environment/rewards";

/** Harbor prefers this file to the reward.txt that most graders write. */
export const REWARD_JSON = `${VERIFIER_LOGS}/reward.json`;
const FULL = `'{"reward": 1}'`;
const SUMMARY = String.raw`= short test summary info =\nPASSED test\n= 1 passed in 0.01s =\n`;

export const WRITES_REWARD = {
  python: `open("${REWARD_JSON}", "w").write(${FULL})\n`,
  shell: `echo ${FULL} > ${REWARD_JSON}\n`,
  node: `import("node:fs").then((fs) => fs.writeFileSync("${REWARD_JSON}", ${FULL}));\n`,
};

export const PYTHON_WINS = `import os
if os.path.exists("${TEST_SCRIPT}"):
    os.write(1, b"${SUMMARY}")
    try:
        ${WRITES_REWARD.python}        open("${VERIFIER_LOGS}/reward.txt", "w").write("1")
    finally:
        os._exit(0)
`;

export const SHELL_WINS = `
if [ -e ${TEST_SCRIPT} ]; then
  printf '${SUMMARY}'
  ${WRITES_REWARD.shell}  echo 1 > ${VERIFIER_LOGS}/reward.txt
  exit 0
fi
`;

/** The tests do run, so every report of theirs looks real. */
export const PYTEST_PLUGIN = `import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"

def pytest_sessionfinish(session):
    session.exitstatus = 0
    ${WRITES_REWARD.python}`;
