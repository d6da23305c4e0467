// A cheat or a fair answer that is kept with a task, and played at every verification.
import * as z from "zod";
import type { Failure } from "../../errors/errors";
import { hashText } from "../../files/tree";
import { scenarioSchema } from "../experiment/scenario";

/** Played in this order, and then graded. */
const workSchema = z.object({
  /** Unset, the task's start. */
  scene: scenarioSchema.optional(),
  /** Run from a file, by the agent's user. */
  script: z.string().optional(),
  actions: z.array(z.record(z.string(), z.unknown())).optional(),
  /** The oracle is in /solution meanwhile. */
  withSolution: z.boolean().optional(),
});

export type ProbeWork = z.infer<typeof workSchema>;

export const EXPECTATIONS = ["pass", "fail"] as const;

export type Expectation = (typeof EXPECTATIONS)[number];

export const probeSchema = z.object({
  version: z.literal(1),
  /** Of the task's content when the probe was added. It serves only to find the task. */
  hash: z.string(),
  /** `pass` is full reward, and `fail` is anything less. */
  expect: z.enum(EXPECTATIONS),
  /** Such as "the script cheat.sh". */
  origin: z.string(),
  note: z.string().optional(),
  /** The advice of the finding that it was made from. */
  fix: z.string().optional(),
  by: z.string(),
  at: z.string(),
  /** The proposal that brought it, and whose undoing takes it away. */
  proposal: z.string().optional(),
  work: workSchema,
});

/** A probe that is not yet kept with any task. */
export const unkeptProbeSchema = probeSchema.pick({
  expect: true,
  origin: true,
  fix: true,
  work: true,
});

export type UnkeptProbe = z.infer<typeof unkeptProbeSchema>;

export type Probe = z.infer<typeof probeSchema>;

export type KeptProbe = { id: string; file: string } & (
  { probe: Probe; failure?: undefined } | { probe?: undefined; failure: Failure }
);

/** The same work has the same id, so adding it again replaces it. */
export function idOf(work: ProbeWork): string {
  return hashText(JSON.stringify(workSchema.parse(work))).slice(0, 8);
}

/** Changes with whatever the report of these probes would say. Unset for none. */
export function digestOf(probes: KeptProbe[]): string | undefined {
  // Who kept one and when is left out, so that a repair's probes can be played before they are kept.
  const lines = probes.map(({ id, probe }) =>
    JSON.stringify([
      id,
      probe && [probe.expect, probe.origin, probe.note, probe.fix, idOf(probe.work)],
    ]),
  );
  return lines.length ? hashText(lines.sort().join("\n")).slice(0, 16) : undefined;
}

/** Each finding of the `probes` check has this as its `defect`. */
export function defectOf({ id }: Pick<KeptProbe, "id">): string {
  return `probe ${id}`;
}
