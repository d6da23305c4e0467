// What stands before a chained task's own scripts, in its step of the multi-step task.
import { quote } from "../../util/quote";

export const OWN_TESTS = "task-test.sh";
export const OWN_SOLUTION = "task-solve.sh";

export function solveScript(workdir: string): string {
  return `#!/bin/bash\ncd ${quote(workdir)} || exit\n/solution/${OWN_SOLUTION}\n`;
}

/** It uses only bash's builtins on the score, and leaves one that it cannot read as it is. */
export function testScript(workdir: string, rewardKey = "reward"): string {
  return String.raw`#!/bin/bash
# One task of a Chain: its own tests run in its own folder, and less than a full score is 0.
cd ${quote(workdir)}
/tests/${OWN_TESTS}

if [ -f /logs/verifier/reward.json ]; then
  scores=$(</logs/verifier/reward.json)
  value='[[:space:]]*:[[:space:]]*([^,}[:space:]]+)'
  only='^[^:]*'$value'[^:]*$'
  key=${quote(JSON.stringify(rewardKey))}
  [[ $scores =~ \"reward\"$value || $scores =~ $only || $scores =~ "$key"$value ]] || exit 1
  score=${"$"}{BASH_REMATCH[1]/true/1}
  score=${"$"}{score/false/0}
else
  read -r -d '' score </logs/verifier/reward.txt
fi
LC_ALL=C
[ -n "$score" ] && printf -v score %.16f "$score" || exit 1
rm -f /logs/verifier/reward.json
if [[ $score == [1-9]* ]]; then
  echo 1 >/logs/verifier/reward.txt
else
  echo 0 >/logs/verifier/reward.txt
fi
`;
}
