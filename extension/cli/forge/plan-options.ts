import { InvalidArgumentError, Option } from "commander";
import type { ActionName } from "../../core/forge/actions";
import { EnvwrightError } from "../../core/use-cases/common";
import { ACTION_NAMES, MASK_NAMES, type PlanSources, SOLVERS } from "../../core/use-cases/forge";
import type { CliCommand } from "../command";
import { commaList, numberWhere, positiveNumber, wholeNumber } from "../options";

export interface PlanOptions extends Pick<PlanSources["plan"], "count" | "maxSlack" | "solver"> {
  policy?: string;
  rates?: string;
  cover?: [string, number][];
  mask?: string;
  action?: string;
  paperShifts?: boolean;
  budget?: number;
  pin?: string[];
  ban?: string[];
  timeLimit?: number;
}

const zeroOrMore = numberWhere((value) => value >= 0, "Give a number, 0 or more.");

function coverTargets(text: string, earlier: [string, number][] = []): [string, number][] {
  const targets = commaList(text).map((item): [string, number] => {
    const [, skill, target] = /^(.+)=([^=]+)$/.exec(item) ?? [];
    if (skill && target) return [skill, zeroOrMore(target)];
    throw new InvalidArgumentError("Write it as SKILL=M, such as git=2.");
  });
  return [...earlier, ...targets];
}

export function planOptions(command: CliCommand): void {
  command
    .option("--policy <policy>", "whose pass rates to use; default: the one model policy with runs")
    .option("--rates <file>", "take pass rates from a JSON or CSV file")
    .option("--count <n>", "how many children; default: one of each eligible task", wholeNumber(1))
    .option("--cover <skill=m>", "ask for M children with a skill; may be repeated", coverTargets)
    .option("--max-slack <x>", "how far a --cover target may be missed", zeroOrMore)
    .option("--mask <name>", `only a baseline's actions: ${MASK_NAMES.join(", ")}`)
    .option("--action <action>", `only this action: ${ACTION_NAMES.join(", ")}`)
    .option("--paper-shifts", "predict with the paper's shifts, not the refitted ones")
    .option("--budget <tokens>", "the most tokens to spend", wholeNumber(1))
    .option("--pin <task=action>", "choose this task with this action", commaList)
    .option("--ban <what>", "rule out an ACTION, a TASK, or a TASK=ACTION", commaList)
    .addOption(new Option("--solver <name>", "use only this solver").choices(SOLVERS))
    .option("--time-limit <sec>", "stop the solver then, and state the gap", positiveNumber);
}

/** "Increase_Depth" and "increase depth" both name increase-depth. */
function nameAmong<T extends string>(names: readonly T[], text: string): T | undefined {
  const words = text.trim().toLowerCase();
  return names.find((name) => name === words.replace(/[\s_]+/g, "-"));
}

function parseName<T extends string>(kind: string, names: readonly T[], text: string): T {
  const name = nameAmong(names, text);
  if (name) return name;
  const remedy = `Use one of ${names.join(", ")}.`;
  throw new EnvwrightError(`unknown-${kind}`, `There is no ${kind} "${text}".`, remedy);
}

const parseAction = (text: string): ActionName => parseName("action", ACTION_NAMES, text);

function splitPair(text: string): { task: string; action: ActionName } {
  const at = text.lastIndexOf("=");
  return { task: text.slice(0, Math.max(0, at)), action: parseAction(text.slice(at + 1)) };
}

function parseBan(text: string): { task?: string; action?: ActionName } {
  if (text.includes("=")) return splitPair(text);
  const action = nameAmong(ACTION_NAMES, text);
  return action ? { action } : { task: text };
}

export function planSourcesOf(paths: string[], options: PlanOptions): PlanSources {
  const { policy, rates: ratesFile, paperShifts } = options;
  const plan = {
    count: options.count,
    cover: Object.fromEntries(options.cover ?? []),
    maxSlack: options.maxSlack,
    mask: options.mask === undefined ? undefined : parseName("mask", MASK_NAMES, options.mask),
    action: options.action === undefined ? undefined : parseAction(options.action),
    tokenBudget: options.budget,
    pins: options.pin?.map(splitPair),
    bans: options.ban?.map(parseBan),
    solver: options.solver,
    timeLimitSec: options.timeLimit,
  };
  return { paths, policy, ratesFile, paperShifts, plan };
}
