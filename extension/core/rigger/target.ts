import * as z from "zod";
import { readPair } from "../util/read-number";
import type { Band } from "../workspace/settings";

const rate = z.number().min(0).max(1);
const steps = z.number().positive();

export const targetSchema = z.discriminatedUnion("kind", [
  /** The pass rate. */
  z.object({ kind: z.literal("rate"), band: z.tuple([rate, rate]) }),
  /** The mean number of turns in a win. */
  z.object({ kind: z.literal("steps"), band: z.tuple([steps, steps]) }),
  /** A habit, named in a sentence, that the harness should make the policy lose by. */
  z.object({ kind: z.literal("weakness"), text: z.string() }),
]);

export type Target = z.infer<typeof targetSchema>;

export const PRESETS = ["confirmed", "cheap"] as const;

/** `cheap` believes the first five rollouts, as the EnvHarness paper does. */
export type Preset = (typeof PRESETS)[number];

/** Reads "0.4, 0.6". Undefined unless they are two numbers within `limits`, the lower first. */
export function parseBand(text: string, [least, most]: Band): Band | undefined {
  const [low = NaN, high = NaN] = readPair(text, most <= 1 ? "share" : "decimal") ?? [];
  return least <= low && low < high && high <= most ? [low, high] : undefined;
}

export function describeTarget(target: Target): string {
  switch (target.kind) {
    case "rate":
      return `a pass rate of ${target.band.join(" to ")}`;
    case "steps":
      return `${target.band.join(" to ")} steps in a win`;
    case "weakness":
      return `the weakness "${target.text}"`;
  }
}
