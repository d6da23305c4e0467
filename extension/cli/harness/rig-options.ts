// The options that `rig` and `coevolve` share.
import { InvalidArgumentError, Option } from "commander";
import type { Target } from "../../core/rigger/target";
import { typedModel, typedPolicy } from "../../core/use-cases/policies";
import { parseBand, PRESETS, type RigInput } from "../../core/use-cases/rig";
import type { Band } from "../../core/workspace/settings";
import type { CliCommand } from "../command";
import { wholeNumber } from "../options";

export interface RigOptions {
  policy?: string;
  model?: string;
  band?: Band;
  steps?: Band;
  weakness?: string;
}

export const POLICY_OPTION = [
  "-p, --policy <policy>",
  "the policy; default: the one in the settings",
] as const;

export const SEED_OPTION = [
  "--seed <n>",
  "the seed of the rollouts; default: 0",
  wholeNumber(0),
] as const;

export function modelOptions(work: string): (command: CliCommand) => unknown {
  return (command) =>
    command
      .option("--model <model>", `the model that ${work}; default: rules, which need none`)
      .option("--record <file>", "add that model's replies to a recording");
}

function bandWithin(least: number, most: number, example: string): (text: string) => Band {
  return (text) => {
    const band = parseBand(text, [least, most]);
    if (band) return band;
    throw new InvalidArgumentError(
      `Give two numbers from ${least} to ${most}, the lower first, as in ${example}.`,
    );
  };
}

function sentence(text: string): string {
  if (text.trim()) return text.trim();
  throw new InvalidArgumentError("Name the weakness in a sentence.");
}

export function rigOptions(command: CliCommand): void {
  command
    .option(...POLICY_OPTION)
    .with(modelOptions("designs"))
    .option(
      "--band <lo,hi>",
      "the target pass rate; default: the band in the settings",
      bandWithin(0, 1, "0.4,0.6"),
    )
    .addOption(
      new Option("--steps <lo,hi>", "aim at this many steps in a win instead")
        .argParser(bandWithin(1, 1000, "25,35"))
        .conflicts("band"),
    )
    .addOption(
      new Option("--weakness <sentence>", "make this weakness fatal instead; needs --model")
        .argParser(sentence)
        .conflicts(["band", "steps"]),
    )
    .addOption(
      new Option("--preset <name>", "cheap believes five rollouts, unconfirmed")
        .choices(PRESETS)
        .default("confirmed"),
    )
    .option("--max-rollouts <n>", "stop after this many rollouts in all", wholeNumber(5))
    .option("--max-tokens <n>", "stop after this many tokens in all", wholeNumber(1))
    .option(...SEED_OPTION)
    .option("--force", "also rig a task whose zeros are not earned")
    .option("--accept", "accept each proposal that is ready and has no caution, unread");
}

function targetOf({ band, steps, weakness }: RigOptions): Target | undefined {
  if (weakness) return { kind: "weakness", text: weakness };
  if (steps) return { kind: "steps", band: steps };
  return band && { kind: "rate", band };
}

/** The other options already have the names and types of the use cases' input. */
export function rigInput<Options extends RigOptions>(
  paths: string[],
  options: Options,
): Omit<Options, "policy" | "model"> & RigInput {
  const { policy, model, ...rest } = options;
  const specs = { policy: typedPolicy(policy), model: typedModel(model) };
  return { ...rest, ...specs, paths, target: targetOf(options) };
}
