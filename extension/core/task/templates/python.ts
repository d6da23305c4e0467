import { BASE_IMAGE, taskToml, type Template } from "./shared";

export const PYTHON: Template = {
  title: "Python with pytest",
  description: "The agent writes a program, and pytest runs it on inputs of its own.",
  files: {
    "task.toml": taskToml(["python"]),
    "instruction.md": `Write \`/app/seconds.py\`, which turns a duration into seconds.

\`python3 /app/seconds.py 1h30m\` prints \`5400\`. A duration has hours (\`h\`), minutes (\`m\`) and seconds (\`s\`) as whole numbers, in that order, and at least one of them. For any other argument, print nothing on standard output and exit with status 2.
`,
    "environment/Dockerfile": `FROM ${BASE_IMAGE}
# Install what the tests need here, so that grading needs no network.
RUN python3 -m pytest --version || python3 -m pip install --no-cache-dir pytest==8.4.1
WORKDIR /app
`,
    "solution/solve.sh": String.raw`#!/bin/bash
set -euo pipefail
cat > /app/seconds.py <<'EOF'
import re
import sys

match = re.fullmatch(r"(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?", sys.argv[1])
if not match or not any(match.groups()):
    sys.exit(2)
hours, minutes, seconds = (int(part or 0) for part in match.groups())
print(hours * 3600 + minutes * 60 + seconds)
EOF
`,
    "tests/test.sh": `#!/bin/bash
# Write a reward on every path: a missing one is an error, not a 0.
mkdir -p /logs/verifier

# Away from /app and with -I, pytest loads nothing that the agent has written.
cd /tests
if python3 -I -m pytest -rA --noconftest -c /dev/null -p no:cacheprovider test_outputs.py; then
  echo 1 > /logs/verifier/reward.txt
else
  echo 0 > /logs/verifier/reward.txt
fi
`,
    "tests/test_outputs.py": `import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = Path("/app/seconds.py")


def run(duration):
    # In a process of its own, the agent's code cannot touch the test run.
    assert PROGRAM.is_file()
    done = subprocess.run(
        [sys.executable, PROGRAM, duration], capture_output=True, text=True, timeout=10
    )
    return done.returncode, done.stdout.strip()


@pytest.mark.parametrize(
    ("duration", "seconds"), [("2h5m9s", 7509), ("45m", 2700), ("3h20s", 10820), ("0s", 0)]
)
def test_converts(duration, seconds):
    assert run(duration) == (0, str(seconds))


@pytest.mark.parametrize("duration", ["", "90", "5m1h", "1.5h"])
def test_rejects(duration):
    assert run(duration) == (2, "")
`,
  },
};
