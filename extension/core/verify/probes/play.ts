// Plays a probe in a fresh container, graded as Harbor would grade it.
import { type Action, SUBMIT } from "../../environment/environment";
import type { Grade } from "../../environment/grade";
import { DEFAULT_ORACLE_TIMEOUT_SEC } from "../../environment/terminal";
import { SOLVE_SCRIPT } from "../../task/oracle";
import { quote } from "../../util/quote";
import { UNTOUCHED } from "../experiment/enter";
import type { Experiments, Played } from "../experiment/experiments";
import type { ProbeWork } from "./probe";

/** Throws where no container came up: that has refused no work. */
export async function playProbe(
  experiments: Experiments,
  { scene = UNTOUCHED, script, actions = [], withSolution }: ProbeWork,
): Promise<Pick<Played, "grade" | "isVoid">> {
  const all = [...(script === undefined ? [] : [running(script)]), ...actions];
  if (!all.length) return experiments.attempt(scene);
  const options = {
    ...(withSolution && { withSolution }),
    // A script is a whole answer, so it has the agent's time and not that of one command.
    ...(script !== undefined && { stepTimeoutSec: DEFAULT_ORACLE_TIMEOUT_SEC }),
  };
  const grade = await experiments.inScenario(
    scene,
    async ({ environment }): Promise<Grade> => {
      for (const action of all) if ((await environment.step(action)).done) break;
      while (scene.solved && environment.state().hasNextInstruction) {
        if ((await environment.step(SUBMIT)).done) break;
        await environment.step({ command: SOLVE_SCRIPT });
      }
      return environment.evaluate();
    },
    options,
  );
  return { grade };
}

/** From a file, so that its first line counts, and its `exit` or `set -e` ends only itself. */
export function running(script: string): Action {
  const start = script.startsWith("#!") ? 'chmod +x "$f" && "$f"' : 'bash "$f"';
  return {
    command: `(f=$(mktemp) && printf %s ${quote(script)} > "$f" && ${start}; s=$?; rm -f "$f"; exit $s)`,
  };
}
