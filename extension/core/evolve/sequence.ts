import { diffArrays } from "diff";
import * as z from "zod";
import type { Objection } from "../review/proposals/proposal";
import { plural } from "../util/text";
import type { SequenceLine } from "./lineage/lineage";

export const EVOLVE = "evolve";

export const DIRECTIONS = ["length", "scenario", "skill"] as const;
export type Direction = (typeof DIRECTIONS)[number];

export const EFFORTS = ["low", "high", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

const words = z.string().trim().min(1, "it is blank");
/** Only an estimate rests on these, so a wrong one spoils no plan. */
const guess = z.number().positive().max(1).optional().catch(undefined);

const pairSchema = z.object({ scenario: words, skill: words, p_scenario: guess, p_skill: guess });

/** One step of a solution: the situation, the skill applied in it, and how usual each is. */
export type Pair = z.infer<typeof pairSchema>;

/** What the Proposer answers. */
export const editSchema = z.object({
  original: z.array(pairSchema).min(1),
  edited: z.array(pairSchema).min(1),
  plan: z.union([z.array(words).min(1), words.transform((text) => [text])]),
});

export const planSchema = editSchema.extend({
  version: z.literal(1),
  direction: z.enum(DIRECTIONS),
  effort: z.enum(EFFORTS),
});

/** The contents of a child's plan file. */
export type EvolutionPlan = z.infer<typeof planSchema>;

function isSame(a = "", b = ""): boolean {
  const plain = (text: string): string =>
    text.toLowerCase().replace(/\s+/g, " ").replace(/\.$/, "");
  return plain(a) === plain(b);
}

function isSamePair(a?: Pair, b?: Pair): boolean {
  return isSame(a?.scenario, b?.scenario) && isSame(a?.skill, b?.skill);
}

export function diffSequences(original: Pair[], edited: Pair[]): SequenceLine[] {
  return diffArrays(original, edited, { comparator: isSamePair }).flatMap(
    ({ added, removed, value }) =>
      value.map(({ scenario, skill }): SequenceLine => {
        const kind = added ? "added" : "removed";
        return { kind: added || removed ? kind : "same", scenario, skill };
      }),
  );
}

/** How many pairs an edit touches and whether they adjoin, or how it leaves its direction. */
type Extent = { touched: number; isOneSpan: boolean } | string;

function extentOfInsertion({ original, edited }: EvolutionPlan): Extent {
  const lost = diffSequences(original, edited).find(({ kind }) => kind === "removed");
  if (lost) return `it may only insert pairs, but "${lost.scenario}" was changed, moved or dropped`;
  const touched = edited.length - original.length;
  const firstChange = original.findIndex((pair, index) => !isSamePair(pair, edited[index]));
  const isOneSpan = original.every(
    (pair, index) =>
      firstChange < 0 || index < firstChange || isSamePair(pair, edited[index + touched]),
  );
  return { touched, isOneSpan };
}

function extentOfReplacement(plan: EvolutionPlan, part: "scenario" | "skill"): Extent {
  const { original, edited } = plan;
  if (original.length !== edited.length) {
    return `it must keep all ${plural(original.length, "pair")} and add none, but has ${edited.length}`;
  }
  const changed = (key: typeof part): number[] =>
    original.flatMap((pair, index) => (isSame(pair[key], edited[index]?.[key]) ? [] : index));
  const other = part === "skill" ? "scenario" : "skill";
  const [kept] = changed(other);
  if (kept !== undefined)
    return `it must keep every ${other}, but that of pair ${kept + 1} differs`;
  const places = changed(part);
  const isOneSpan = places.every((place, index) => place - index === places[0]);
  return { touched: places.length, isOneSpan };
}

/** Whether the edit keeps to its direction, and to the scope of its effort. */
export function editObjections(plan: EvolutionPlan): Objection[] {
  const { direction, effort } = plan;
  const extent =
    direction === "length" ? extentOfInsertion(plan) : extentOfReplacement(plan, direction);
  const object = (code: string, message: string): Objection[] => [{ code, message }];
  if (typeof extent === "string")
    return object("wrong-direction", `This is no ${direction} edit: ${extent}.`);
  if (!extent.touched) return object("no-edit", "The edited sequence is the same as the original.");
  const outOfScope = {
    low: extent.touched > 1 && `Low effort edits one pair, but this edits ${extent.touched}.`,
    high: !extent.isOneSpan && "High effort edits one contiguous span, but these pairs lie apart.",
    max: false as const,
  }[effort];
  return outOfScope ? object("out-of-scope", outOfScope) : [];
}
