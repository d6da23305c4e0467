import type { Failure } from "../../../errors/errors";
import { describeAction } from "../../../harness/actions";
import type { Harness } from "../../../harness/load";
import { policyLabel } from "../../../policy/policy";
import { ORACLE } from "../../../policy/scripted";
import type { Trial } from "../../../runs/jobs/trials";
import { readRates } from "../../../runs/rates/rates";
import { isPass } from "../../../runs/rates/statistics";
import type { EpisodeStep } from "../../../runs/trajectory/steps";
import { oracleCommands, SOLVE_SCRIPT } from "../../../task/oracle";
import { hasOracle, type Task } from "../../../task/task";
import { plural, shorten } from "../../../util/text";
import { type CheckReport, report } from "../../check";
import { type HarnessedTask, play, reportOnFailure } from "../../experiment/harnessed-task";

const ONE_SCRIPT = {
  passed: false,
  story: "The oracle runs only as one script, which hooks cannot see into.",
};

/** Where the oracle does not pass, a rollout that has won will do. */
export async function check(subject: HarnessedTask): Promise<CheckReport> {
  const isOneScript = await slipsPastHooks(subject);
  const oracle = isOneScript ? ONE_SCRIPT : await tryOracle(subject);
  if ("code" in oracle) return reportOnFailure(oracle, subject.harness);
  if (oracle.passed) return report(oracle.story);
  // Policies that follow the oracle would have slipped past the hooks with it.
  const proofs = (subject.wins ?? (await storedWins(subject))).filter(
    ({ policy }) => !isOneScript || !["oracle", "simulated"].includes(policy.kind),
  );
  const [win] = proofs;
  if (win) {
    const example = `${win.name} (${policyLabel(win.policy)})`;
    return report(
      `${oracle.story} But ${plural(proofs.length, "rollout")} won, such as ${example}.`,
    );
  }
  const message = `Not shown to be solvable. ${oracle.story} No other rollout has won.`;
  const fix = "Loosen the harness, or run rollouts in it until one wins.";
  return report("", { findings: [{ rule: "not-shown-solvable", severity: "warn", message, fix }] });
}

async function storedWins({ host, task, harness }: HarnessedTask): Promise<Trial[]> {
  return (await readRates(host.workspace, [task]))
    .filter((rate) => rate.harness?.hash === harness.hash)
    .flatMap((rate) => rate.trials.filter(({ reward }) => isPass(reward ?? 0)));
}

async function tryOracle(
  subject: HarnessedTask,
): Promise<Failure | { passed: boolean; story: string }> {
  const { task, harness } = subject;
  const tasks = [task, ...chainedTasks(harness)];
  const without = tasks.find((each) => !hasOracle(each));
  if (without) return { passed: false, story: `${without.name} has no oracle.` };
  const steps: EpisodeStep[] = [];
  const { reward, failure, ending } = await play(subject, ORACLE, steps);
  if (failure) return failure;
  if (isPass(reward ?? 0)) return { passed: true, story: "The oracle passes through the harness." };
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

function hasContract({ layers }: Harness): boolean {
  return layers.some(
    (layer) =>
      layer.kind === "contract" ||
      (layer.kind === "chain" && layer.harness && hasContract(layer.harness)),
  );
}

async function slipsPastHooks({ task, harness }: HarnessedTask): Promise<boolean> {
  if (!hasContract(harness)) return false;
  const parts = [task, ...chainedTasks(harness)]
    .filter(hasOracle)
    .flatMap((each) => each.steps.map((taskStep) => oracleCommands(each, taskStep)));
  return (await Promise.all(parts)).flat().some(({ text }) => text === SOLVE_SCRIPT);
}
