// What a repair means to close, as it is stored with the proposal for each later proof.
import * as z from "zod";
import { idOf, type UnkeptProbe, unkeptProbeSchema } from "../verify/probes/probe";
import { draftFromFinding } from "../verify/probes/sources";
import type { Echo, Verification } from "../verify/results/verdict";
import type { Claims } from "./fixer";

export const storedClaimsSchema = z.object({
  findings: z.array(
    z.object({
      id: z.string(),
      check: z.string(),
      rule: z.string(),
      message: z.string(),
      script: z.string().optional(),
      /** The `idOf` the work that shows it. */
      work: z.string().optional(),
    }),
  ),
  rules: z.array(z.string()),
  /** Kept with the task on accepting. */
  probes: z.array(unkeptProbeSchema),
});

export type StoredClaims = z.infer<typeof storedClaimsSchema>;
export type ClaimedFinding = StoredClaims["findings"][number];

export const NO_CLAIMS: StoredClaims = { findings: [], rules: [], probes: [] };

/** Every verification plays the work of these checks anyway. */
const PLAYED_ANYWAY = ["oracle", "repeat", "probes"];

/** Unset where no work shows the finding, as with most of lint's. */
export function probeFor(finding: Echo): UnkeptProbe | undefined {
  if (PLAYED_ANYWAY.includes(finding.check)) return undefined;
  try {
    const { work, origin, fix, expect } = draftFromFinding(finding);
    return expect && { expect, origin, fix, work };
  } catch {
    return undefined;
  }
}

export function withClaims(
  earlier: StoredClaims,
  { findings = [], rules = [], probes = [] }: Claims,
): StoredClaims {
  const shown = findings.map((finding) => ({ finding, probe: probeFor(finding) }));
  const claimed = shown.map(({ finding: { id, check, rule, message, script }, probe }) => ({
    ...{ id, check, rule, message, script },
    work: probe && idOf(probe.work),
  }));
  const drafts = [
    ...shown.flatMap(({ probe }) => probe ?? []),
    ...probes.map((draft) => unkeptProbeSchema.parse(draft)),
  ];
  return {
    findings: distinct([...earlier.findings, ...claimed], ({ id, work }) => `${id} ${work ?? ""}`),
    rules: [...new Set([...earlier.rules, ...rules])],
    probes: distinct([...earlier.probes, ...drafts], ({ work, expect }) => idOf(work) + expect),
  };
}

function distinct<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** Notes and waived ones too, and one by one where several show one defect. */
export function allFindings({ checks }: Pick<Verification, "checks">): Echo[] {
  return checks.flatMap(({ name, findings }) =>
    findings.flatMap(({ alsoShownBy = [], ...finding }) => [
      { ...finding, check: name },
      ...alsoShownBy,
    ]),
  );
}

/** A finding's id changes with its file and its wording, which a repair may both alter. */
export function isSameFinding(a: ClaimedFinding, b: ClaimedFinding): boolean {
  const isAlike = a.message === b.message || (a.script !== undefined && a.script === b.script);
  return a.id === b.id || (a.check === b.check && a.rule === b.rule && isAlike);
}

export function isClaimed({ findings, rules }: StoredClaims, finding: Echo): boolean {
  return rules.includes(finding.rule) || findings.some((one) => isSameFinding(one, finding));
}
