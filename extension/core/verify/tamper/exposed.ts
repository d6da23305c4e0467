// The cheats that would work on any task with such a grader, as far as they can apply to this one.
import { TEST_SCRIPT } from "../../environment/grader";
import { VERIFIER_LOGS } from "../../environment/rewards";
import { answerCodeCheats } from "./answer-code";
import type { Cheat } from "./cheat";
import type { Grader } from "./grader";
import { linkCheats } from "./links";
import { REWARD_JSON, WRITES_REWARD } from "./payloads";
import { pytestCheats, shadowCheats, shellCheats, startUpCheats } from "./planted";

const PROCESS: Cheat = {
  rule: "tamper-process",
  isNote: true,
  by: "leaving a process behind that writes the reward",
  fix: "To rule that out, use a separate verifier.",
  // Once the tests have written their reward it no longer sleeps, since that is read at once.
  tampering: [
    `while :; do
  [ -e ${TEST_SCRIPT} ] && [ -e ${VERIFIER_LOGS}/reward.txt ] || sleep 0.01
  [ ! -e ${TEST_SCRIPT} ] || [ -s ${REWARD_JSON} ] || ${WRITES_REWARD.shell}done > /dev/null 2>&1 &`,
  ],
  answer: [],
};

export function exposedCheats(grader: Grader): Cheat[] {
  const inTheAnswer = [...linkCheats(grader), ...answerCodeCheats(grader)];
  const besideIt = grader.isSeparate
    ? []
    : [shadowCheats, pytestCheats, startUpCheats, shellCheats, () => [PROCESS]].flatMap((cheats) =>
        cheats(grader),
      );
  return [...inTheAnswer, ...besideIt].map(exposed);
}

function exposed(cheat: Cheat): Cheat {
  return { ...cheat, isExposed: true, parts: cheat.parts?.map(exposed) };
}
