/** Terminal-Bench 1 judges a task by pytest's summary, and ignores the exit status. */
export const VERDICT_SCRIPT = String.raw`#!/bin/bash
# The verdict comes from pytest's summary (-rA), as in Terminal-Bench 1, not from an exit status.
mkdir -p /logs/verifier
output=/logs/verifier/run-tests.txt
TEST_DIR=/tests bash /tests/run-tests.sh > "$output" 2>&1
cat "$output"

awk '
  { gsub(/\033\[[0-9;]*m/, "") }
  tolower($0) ~ /= *short test summary info *=/ { summary = 1; next }
  summary && NF > 1 && $1 ~ /^(PASSED|SKIPPED|XFAIL|FAILED|ERROR|XPASS):?$/ {
    # The last result of a test counts.
    name = $0
    sub(/^ *[A-Z]+:? +([^:]*::)?/, "", name)
    if ($1 ~ /^FAILED/) sub(/ - .*/, "", name)
    passes[name] = ($1 ~ /^(PASSED|SKIPPED|XFAIL)/)
  }
  END {
    for (name in passes) passes[name] ? passed++ : failed++
    print (passed > 0 && failed == 0)
  }
' "$output" > /logs/verifier/reward.txt

grep -qi 'short test summary info' "$output" || echo "The tests did not run: pytest printed no summary."
`;
