import type { Failure } from "../../../errors/errors";
import { describeAction } from "../../../harness/actions";
import { hasContract } from "../../../harness/harbor/legs";
import type { Harness } from "../../../harness/load";
import { howSpared } from "../../../harness/preview/sparing";
import { policyLabel } from "../../../policy/policy";
import { ORACLE, typist } from "../../../policy/scripted";
import type { Trial } from "../../../runs/jobs/trials";
import { readRates } from "../../../runs/rates/rates";
import { isPass } from "../../../runs/rates/statistics";
import type { AtifStep } from "../../../runs/trajectory/atif";
import { readTrajectory } from "../../../runs/trajectory/read";
import { type EpisodeStep, toAtifStep } from "../../../runs/trajectory/steps";
import { onlyLooks } from "../../../runs/trajectory/work/looks";
import { callsOf, type CallView, recordedTurns } from "../../../runs/views/calls";
import { oracleCommands, SOLVE_SCRIPT } from "../../../task/oracle";
import { isRemote } from "../../../task/remote";
import { type ScriptCommand, splitScript } from "../../../task/shell";
import { hasOracle, type Task } from "../../../task/task";
import { plural, shorten } from "../../../util/text";
import { type CheckReport, report } from "../../check";
import { type HarnessedTask, play, reportOnFailure } from "../../experiment/harnessed-task";
import { type TypedWin, typedWins } from "../../experiment/win-commands";

/** Each costs a few dry runs, or a container. */
const MOST_TRIED = 3;

interface Attempt {
  passed: boolean;
  story: string;
  /** The hooks would treat anyone else's commands worse. */
  isSpared?: boolean;
}

const ONE_SCRIPT: Attempt = {
  passed: false,
  story: "The oracle runs only as one script, which hooks cannot see into.",
};

/** Where the oracle does not pass, a rollout that has won will do: in the harness, or else typed through it. */
export async function check(subject: HarnessedTask): Promise<CheckReport> {
  const isOneScript = await slipsPastHooks(subject);
  const oracle = isOneScript ? ONE_SCRIPT : await tryOracle(subject);
  if ("code" in oracle) return reportOnFailure(oracle, subject.harness);
  if (oracle.passed) return report(oracle.story);
  // Policies that follow the oracle would have slipped past the hooks with it.
  const wins = (subject.wins ?? (await storedWins(subject))).filter(
    ({ policy }) => !isOneScript || !["oracle", "simulated"].includes(policy.kind),
  );
  let spared: string | undefined;
  const ownWorkFirst = wins.toSorted((a, b) => Number(isAgent(b)) - Number(isAgent(a)));
  for (const win of ownWorkFirst.slice(0, MOST_TRIED)) {
    spared = await howWinWasSpared(subject, win);
    if (spared) continue;
    const example = `${win.name} (${policyLabel(win.policy)})`;
    return report(`${oracle.story} But ${plural(wins.length, "rollout")} won, such as ${example}.`);
  }
  const plain = await tryPlainWins(subject);
  if (plain && "code" in plain) return reportOnFailure(plain, subject.harness);
  if (plain?.passed) return report(`${oracle.story} ${plain.story}`);
  const rollouts = spared
    ? `The rollouts that won show nothing${oracle.isSpared ? " either" : `: the hooks ${spared}`}.`
    : "No other rollout has won in it.";
  const message = ["Not shown to be solvable.", oracle.story, rollouts, plain?.story]
    .filter(Boolean)
    .join(" ");
  const fix =
    spared || oracle.isSpared || plain?.isSpared
      ? "Have the hooks judge what a command does, and not its exact text."
      : "Loosen the harness, or run rollouts in it until one wins.";
  return report("", { findings: [{ rule: "not-shown-solvable", severity: "warn", message, fix }] });
}

function isAgent({ policy }: Pick<Trial, "policy">): boolean {
  return policy.kind === "model" || policy.kind === "recorded";
}

async function sparing(
  { harness, task }: HarnessedTask,
  steps: AtifStep[],
): Promise<string | undefined> {
  if (!hasContract(harness) || isRemote(task.config)) return undefined;
  return howSpared(harness, task, recordedTurns(callsOf(steps)));
}

function asAtif(steps: EpisodeStep[]): AtifStep[] {
  return steps.map((step, index) => toAtifStep(step, index + 1));
}

/** An agent that won with work of its own is proof, however particular the hooks are. */
async function howWinWasSpared(
  subject: HarnessedTask,
  win: Pick<Trial, "policy" | "folder">,
): Promise<string | undefined> {
  const { steps } = await readTrajectory(win.folder);
  if (isAgent(win)) {
    const oracles = (await commandsOfOracles(subject)).map(({ text }) => text);
    const isOwn = ({ command = "", harness }: CallView): boolean =>
      !harness &&
      splitScript(command).some(
        ({ text, role }) =>
          role === "work" && !oracles.includes(text) && !onlyLooks({ command: text }),
      );
    if (callsOf(steps).some(isOwn)) return undefined;
  }
  return sparing(subject, steps);
}

/** Undefined where the plain task has no win, or where a win of it would not be enough. */
async function tryPlainWins(subject: HarnessedTask): Promise<Failure | Attempt | undefined> {
  const { host, task, harness } = subject;
  if (chainedTasks(harness).length) return undefined;
  const staged = harness.layers.flatMap((layer) => (layer.kind === "stage" ? layer.actions : []));
  const shared = ({ steps }: TypedWin): number =>
    staged.filter(({ action }) => steps[0]?.some(({ text }) => text === action.command)).length;
  // The win that a Stage was taken from is the likeliest to go on from it.
  const wins = (await typedWins(host.workspace, task))
    .sort((a, b) => shared(b) - shared(a))
    .slice(0, MOST_TRIED);
  for (const win of wins) {
    const steps: EpisodeStep[] = [];
    const maxSteps = harness.maxSteps ?? win.steps.flat().length + win.steps.length;
    const { reward, failure, doubt } = await play(subject, typist(win.steps), steps, { maxSteps });
    if (failure) return failure;
    if (!isPass(reward ?? 0) || doubt) continue;
    const spared = await sparing(subject, asAtif(steps));
    const story = `The commands of the winning rollout ${win.label} pass through the harness`;
    return spared
      ? { passed: false, isSpared: true, story: `${story}, but the hooks ${spared}.` }
      : { passed: true, story: `${story}.` };
  }
  const story = `Typed through it, ${plural(wins.length, "win")} of the plain task lost.`;
  return wins.length ? { passed: false, story } : undefined;
}

async function storedWins({ host, task, harness }: HarnessedTask): Promise<Trial[]> {
  return (await readRates(host.workspace, [task]))
    .filter((rate) => rate.harness?.hash === harness.hash)
    .flatMap((rate) => rate.trials.filter(({ reward }) => isPass(reward ?? 0)));
}

async function tryOracle(subject: HarnessedTask): Promise<Failure | Attempt> {
  const { task, harness } = subject;
  const tasks = [task, ...chainedTasks(harness)];
  const without = tasks.find((each) => !hasOracle(each));
  if (without) return { passed: false, story: `${without.name} has no oracle.` };
  const steps: EpisodeStep[] = [];
  const { reward, failure, ending } = await play(subject, ORACLE, steps);
  if (failure) return failure;
  if (isPass(reward ?? 0)) {
    const spared = await sparing(subject, asAtif(steps));
    return spared
      ? { passed: false, isSpared: true, story: `The oracle passes, but the hooks ${spared}.` }
      : { passed: true, story: "The oracle passes through the harness." };
  }
  const hindered = steps.find(
    ({ exitCode, harness: seen }) => Boolean(exitCode) || seen?.ran === null,
  );
  const command =
    hindered?.asked && `"${shorten(describeAction(hindered.asked).replace(/\s+/g, " "), 80)}"`;
  const cause =
    ending === "max-steps"
      ? ", as it runs out of steps"
      : command &&
        `, after ${command} ${hindered.harness?.ran === null ? "was blocked" : "failed"}`;
  return { passed: false, story: `The oracle scores ${reward ?? 0}${cause ?? ""}.` };
}

function chainedTasks({ layers }: Harness): Task[] {
  return layers.flatMap((layer) =>
    layer.kind === "chain"
      ? [layer.task, ...(layer.harness ? chainedTasks(layer.harness) : [])]
      : [],
  );
}

async function commandsOfOracles({ task, harness }: HarnessedTask): Promise<ScriptCommand[]> {
  const parts = [task, ...chainedTasks(harness)]
    .filter(hasOracle)
    .flatMap((each) => each.steps.map((taskStep) => oracleCommands(each, taskStep)));
  return (await Promise.all(parts)).flat();
}

async function slipsPastHooks(subject: HarnessedTask): Promise<boolean> {
  if (!hasContract(subject.harness)) return false;
  return (await commandsOfOracles(subject)).some(({ text }) => text === SOLVE_SCRIPT);
}
