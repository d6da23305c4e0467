import { InvalidArgumentError, Option } from "commander";
import type { ActionName } from "../../core/forge/actions";
import { EnvwrightError } from "../../core/use-cases/common";
import {
  ACTION_NAMES,
  COMPONENTS,
  MASK_NAMES,
  METHODS,
  type PlanSources,
  SOLVERS,
} from "../../core/use-cases/forge";
import type { CliCommand } from "../command";
import { commaList, numberWhere, positiveNumber, wholeNumber } from "../options";

export interface PlanOptions extends Pick<
  PlanSources["plan"],
  "method" | "count" | "maxSlack" | "solver"
> {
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
    .addOption(
      new Option(
        "--method <name>",
        "choose one of six actions, which is the default, or the parts to edit",
      ).choices(METHODS),
    )
    .option("--rates <file>", "take pass rates from a JSON or CSV file")
    .option("--count <n>", "how many children; default: one of each eligible task", wholeNumber(1))
    .option("--cover <skill=m>", "ask for M children with a skill; may be repeated", coverTargets)
    .option("--max-slack <x>", "how far a --cover target may be missed", zeroOrMore)
    .option("--mask <name>", `only a baseline's actions: ${MASK_NAMES.join(", ")}`)
    .option("--action <action>", `only this action: ${ACTION_NAMES.join(", ")}`)
    .option("--paper-shifts", "predict with the paper's shifts and effects, not the refitted ones")
    .option("--budget <tokens>", "the most tokens to spend", wholeNumber(1))
    .option(
      "--pin <task=action>",
      "choose this task with this action, or by components with this part",
      commaList,
    )
    .option(
      "--ban <what>",
      "rule out an ACTION, a TASK, or a TASK=ACTION; by components, parts",
      commaList,
    )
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

type Method = PlanOptions["method"];
type Rule = NonNullable<PlanSources["plan"]["bans"]>[number];

/** A name of the other method is taken too, so that the plan can say what is wrong with it. */
function splitPair(text: string, method: Method): Rule & { task: string } {
  const at = text.lastIndexOf("=");
  const [task, name] = [text.slice(0, Math.max(0, at)), text.slice(at + 1)];
  const isPart =
    method === "components" ? !nameAmong(ACTION_NAMES, name) : nameAmong(COMPONENTS, name);
  return isPart
    ? { task, component: parseName("component", COMPONENTS, name) }
    : { task, action: parseAction(name) };
}

function parseBan(text: string, method: Method): Rule {
  if (text.includes("=")) return splitPair(text, method);
  const action = nameAmong(ACTION_NAMES, text);
  const component = method === "components" ? nameAmong(COMPONENTS, text) : undefined;
  return action ? { action } : component ? { component } : { task: text };
}

export function planSourcesOf(paths: string[], options: PlanOptions): PlanSources {
  const { policy, rates: ratesFile, paperShifts } = options;
  const { method } = options;
  const plan = {
    method,
    count: options.count,
    cover: Object.fromEntries(options.cover ?? []),
    maxSlack: options.maxSlack,
    mask: options.mask === undefined ? undefined : parseName("mask", MASK_NAMES, options.mask),
    action: options.action === undefined ? undefined : parseAction(options.action),
    tokenBudget: options.budget,
    pins: options.pin?.map((text) => splitPair(text, method)),
    bans: options.ban?.map((text) => parseBan(text, method)),
    solver: options.solver,
    timeLimitSec: options.timeLimit,
  };
  return { paths, policy, ratesFile, paperShifts, plan };
}
