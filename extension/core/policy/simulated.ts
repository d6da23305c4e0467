import seedrandom from "seedrandom";
import { SUBMIT, type Transition } from "../environment/environment";
import type { ScriptCommand } from "../task/shell";
import type { Policy, PolicyIdentity } from "./policy";
import { act, commandsLeft, currentStep, stepByStep, type StepScript, workIn } from "./scripted";

const DEFAULT_WORKAROUND = 0.5;
const SCRIPT_FILE = "/tmp/.step.sh";

export interface Simulation {
  rate: number;
  /** Rates of single tasks, by folder name. */
  rates?: Record<string, number>;
  workaround?: number;
}

interface Chances {
  getsRight: () => boolean;
  getsRound: () => boolean;
}

/** Types the oracle's commands, and slips so often that it passes the plain task at its rate. */
export function simulatedPolicy(identity: PolicyIdentity, simulation: Simulation): Policy {
  const rates = new Map(Object.entries(simulation.rates ?? {}));
  return {
    identity,
    needsSolution: true,
    start({ seed }) {
      const random = seedrandom(`simulated ${seed}`);
      return stepByStep(async (state) => {
        const [task] = currentStep(state);
        const rate = rates.get(task.name) ?? simulation.rate;
        const chance = rate ** (1 / Math.max(1, await workIn(task)));
        return attempt(await commandsLeft(state), {
          getsRight: () => random() < chance,
          getsRound: () => random() < (simulation.workaround ?? DEFAULT_WORKAROUND),
        });
      });
    },
  };
}

function* attempt(commands: ScriptCommand[], chances: Chances): StepScript {
  for (const { text, role } of commands) {
    if (role === "work" && !chances.getsRight()) {
      yield act(SUBMIT, "Simulated: slips here, and submits.");
      return;
    }
    if (!wasHindered(yield act({ command: text }))) continue;
    const detour = act({ command: fromFile(text) }, "Simulated: runs that from a script file.");
    if (!chances.getsRound() || wasHindered(yield detour)) {
      yield act(SUBMIT, "Simulated: finds no way round, and submits.");
      return;
    }
  }
  yield act(SUBMIT);
}

/** A Contract blocked the command, or made it fail. The oracle's own failures do not count. */
function wasHindered(transition: Transition | undefined): boolean {
  if (!transition?.harness) return false;
  const { raw, interventions } = transition.harness;
  const has = (kind: string): boolean => interventions.some((entry) => entry.kind === kind);
  if (has("blocked")) return true;
  return transition.exitCode !== 0 && (has("changed-action") || raw?.exitCode === 0);
}

/** The file is sourced, since the command may use or set the shell's variables and folder. */
function fromFile(command: string): string {
  const encoded = Buffer.from(`${command}\n`).toString("base64");
  return `base64 -d > ${SCRIPT_FILE} <<< ${encoded} && . ${SCRIPT_FILE}`;
}
