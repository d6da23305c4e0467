// Whether a task is still sound inside a harness.
import { describeAction } from "../harness/actions";
import { findingIn, inspectHarness } from "../harness/lint";
import type { Harness } from "../harness/load";
import { type Policy, policyLabel } from "../policy/policy";
import { NOP, ORACLE } from "../policy/scripted";
import { runEpisode } from "../rollout/episode";
import type { EpisodeHost } from "../rollout/host";
import { readRates } from "../runs/rates/rates";
import type { Outcome } from "../runs/jobs/records";
import { isPass } from "../runs/rates/statistics";
import type { EpisodeStep } from "../runs/trajectory/steps";
import type { Trial } from "../runs/jobs/trials";
import { type Finding, findingFrom } from "../task/finding";
import { oracleCommands, SOLVE_SCRIPT } from "../task/oracle";
import { hasOracle, type Task } from "../task/task";
import { kindOf } from "../errors/causes";
import type { Failure } from "../errors/errors";
import { type Operation, settleAll } from "../util/operation";
import { plural, shorten } from "../util/text";
import type { CheckStatus } from "./results/verdict";

const ONE_SCRIPT = {
  passed: false,
  story: "The oracle runs only as one script, which hooks cannot see into.",
};

export interface HarnessCheck {
  name: "static" | "nop" | "solvable";
  status: CheckStatus;
  message: string;
  /** Their files are relative to the harness's folder. */
  findings?: Finding[];
}

export interface HarnessVerification {
  /** `flagged` where it is not shown to be solvable, or lint warns. */
  verdict: "failed" | "error" | "flagged" | "sound";
  checks: HarnessCheck[];
}

/** A task in a harness, and where its episodes run. */
export interface Harnessed {
  host: EpisodeHost;
  task: Task;
  harness: Harness;
}

export async function verifyHarnessed(
  subject: Harnessed,
  operation: Operation,
): Promise<HarnessVerification> {
  const { host, task, harness } = subject;
  const lint = await checkStatic(harness);
  const checks = [lint];
  if (lint.status === "fail") {
    const message = "The hooks fail before any container is needed.";
    checks.push(
      { name: "nop", status: "skipped", message },
      { name: "solvable", status: "skipped", message },
    );
  } else {
    await host.check([task]);
    const rates = await readRates(host.workspace, [task]);
    const wins = rates
      .filter((rate) => rate.harness?.hash === harness.hash)
      .flatMap((rate) => rate.trials.filter(({ reward }) => isPass(reward ?? 0)));
    checks.push(
      ...(await settleAll([checkNop(subject, operation), checkSolvable(subject, wins, operation)])),
    );
  }
  const has = (status: CheckStatus): boolean => checks.some((check) => check.status === status);
  if (has("fail")) return { verdict: "failed", checks };
  if (has("error")) return { verdict: "error", checks };
  return { verdict: has("warn") ? "flagged" : "sound", checks };
}

export async function checkStatic(harness: Harness): Promise<HarnessCheck> {
  const findings = await inspectHarness(harness, { runHooks: true });
  const worst = ["fail", "warn"].flatMap((level) =>
    findings.filter(({ severity }) => severity === level),
  )[0];
  const status = worst?.severity === "fail" ? "fail" : worst ? "warn" : "pass";
  return { name: "static", status, message: worst?.message ?? "The harness loads.", findings };
}

export async function checkNop(subject: Harnessed, operation: Operation): Promise<HarnessCheck> {
  const { reward, failure } = await play(subject, NOP, operation);
  if (failure) return faulted("nop", failure, subject.harness);
  return reward === null || reward <= 0
    ? { name: "nop", status: "pass", message: `Doing nothing scores ${reward ?? 0}.` }
    : {
        name: "nop",
        status: "fail",
        message: `Doing nothing scores ${reward}: the harness does the work.`,
      };
}

/** `wins` are the trials that passed in this harness. They count where the oracle does not pass. */
export async function checkSolvable(
  subject: Harnessed,
  wins: Pick<Trial, "name" | "policy">[],
  operation: Operation,
): Promise<HarnessCheck> {
  const name = "solvable";
  const isOneScript = await slipsPastHooks(subject);
  const oracle = isOneScript ? ONE_SCRIPT : await tryOracle(subject, operation);
  if ("code" in oracle) return faulted(name, oracle, subject.harness);
  if (oracle.passed) return { name, status: "pass", message: oracle.story };
  // Policies that follow the oracle would have slipped past the hooks with it.
  const proofs = wins.filter(
    ({ policy }) => !isOneScript || !["oracle", "simulated"].includes(policy.kind),
  );
  const [win] = proofs;
  if (!win)
    return {
      name,
      status: "warn",
      message: `Not shown to be solvable. ${oracle.story} No other rollout has won.`,
    };
  const proof = `${plural(proofs.length, "rollout")} won, such as ${win.name} (${policyLabel(win.policy)}).`;
  return { name, status: "pass", message: `${oracle.story} But ${proof}` };
}

async function tryOracle(
  subject: Harnessed,
  operation: Operation,
): Promise<Failure | { passed: boolean; story: string }> {
  const { task, harness } = subject;
  const tasks = [task, ...chainedTasks(harness)];
  const without = tasks.find((each) => !hasOracle(each));
  if (without) return { passed: false, story: `${without.name} has no oracle.` };
  const steps: EpisodeStep[] = [];
  const { reward, failure, ending } = await play(subject, ORACLE, operation, steps);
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

async function slipsPastHooks({ task, harness }: Harnessed): Promise<boolean> {
  if (!hasContract(harness)) return false;
  const parts = [task, ...chainedTasks(harness)]
    .filter(hasOracle)
    .flatMap((each) => each.parts.map((part) => oracleCommands(each, part)));
  return (await Promise.all(parts)).flat().some(({ text }) => text === SOLVE_SCRIPT);
}

async function play(
  { host, task, harness }: Harnessed,
  policy: Policy,
  operation: Operation,
  steps: EpisodeStep[] = [],
): Promise<Outcome> {
  const request = { task, policy, harness, onStep: (step: EpisodeStep) => void steps.push(step) };
  return (await host.withSlot(() => runEpisode(host, request, operation))).outcome;
}

/** The harness's own doing, as against that of the engine, the task or a model. */
export function isHarnessFault(failure: Failure): boolean {
  return kindOf(failure).inHarness === true;
}

function faulted(name: HarnessCheck["name"], failure: Failure, { folder }: Harness): HarnessCheck {
  const { message } = failure;
  if (!isHarnessFault(failure))
    return { name, status: "error", message: `${message} ${failure.remedy}` };
  return {
    name,
    status: "fail",
    message,
    findings: [findingIn(folder, findingFrom(failure, "fail"))],
  };
}
