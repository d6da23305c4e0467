// Each finding that the repair claims is gone, and the work that showed it gives the right result.
import type { Objection, Proof } from "../../review/proposals/proposal";
import { settleAll } from "../../util/operation";
import { defectOf, idOf, type UnkeptProbe } from "../../verify/probes/probe";
import type { Echo } from "../../verify/results/verdict";
import { allFindings, type ClaimedFinding, isSameFinding } from "../claims";
import { type Comparison, hasRun, type Part } from "./part";

export const NOT_CLOSED = "not-closed";

interface Result {
  run: Proof["runs"][number];
  blocker?: Objection;
}

const OUTCOMES = { pass: "accepted", fail: "refused" };
const OPPOSITES = { pass: "fail", fail: "pass" } as const;

export async function proveClaims(comparison: Comparison): Promise<Part> {
  const { claims, after } = comparison;
  const remaining = allFindings(after.verification);
  const played = await settleAll(
    claims.probes.map((one) => probeResult(comparison, one, remaining)),
  );
  const isPlayed = ({ work }: ClaimedFinding): boolean => work !== undefined;
  const results = [
    ...played,
    ...claims.findings.flatMap((claimed) => {
      const result = findingResult(comparison, claimed, remaining);
      // Its own script may be refused while the check finds the same defect with another.
      const isTold = played.some(({ run, blocker }) => blocker && run.title === claimed.message);
      return isPlayed(claimed) &&
        (isTold || !remaining.some((one) => isSameFinding(claimed, one) && one.severity !== "info"))
        ? []
        : result;
    }),
    ...claims.rules
      .filter(
        (rule) =>
          !claims.findings.some((one) => one.rule === rule) ||
          remaining.some((one) => one.rule === rule),
      )
      .map((rule) => ruleResult(comparison, rule, remaining)),
  ];
  return {
    runs: results.map(({ run }) => run),
    blockers: results.flatMap(({ blocker }) => blocker ?? []),
  };
}

function resultOf(
  title: string,
  before: string,
  after: string,
  blocker?: Omit<Objection, "code">,
): Result {
  return {
    run: { title, before, after, status: blocker ? "fail" : "pass" },
    blocker: blocker && { code: NOT_CLOSED, ...blocker },
  };
}

/** The verification of the repaired task has played it, along with the probes that are kept. */
async function probeResult(
  { before, after, claims }: Comparison,
  { work, expect, origin }: UnkeptProbe,
  remaining: Echo[],
): Promise<Result> {
  const shown = claims.findings.find((finding) => finding.work === idOf(work));
  const title = shown?.message ?? `The work from ${origin}`;
  const [right, wrong] = [OUTCOMES[expect], OUTCOMES[OPPOSITES[expect]]];
  // It is a finding because that very work gave the wrong result.
  const earlier = shown
    ? wrong
    : await before.player.play(work).then(
        ({ passes }) => OUTCOMES[passes ? "pass" : "fail"],
        () => "not judged",
      );
  const kept = after.probes.find(({ probe }) => probe && idOf(probe.work) === idOf(work));
  if (kept?.probe?.expect !== expect) {
    const message = `This work must be ${right}, and a probe of the task says the opposite: ${title}`;
    return resultOf(title, earlier, "not run", { message });
  }
  const fault = remaining.find(({ defect }) => defect === defectOf(kept));
  if (fault?.rule === "probe-void") {
    const message = `The work that showed this no longer applies, so nothing shows that it is mended: ${title}`;
    return resultOf(title, earlier, "does not apply", { message });
  }
  if (fault) {
    const message = `The work that showed this is still ${wrong}: ${title}`;
    return resultOf(title, earlier, wrong, { message, evidence: fault.evidence ?? fault.script });
  }
  return hasRun(after, "probes")
    ? resultOf(title, earlier, right)
    : resultOf(title, earlier, "not run", {
        message: `The work that showed this could not be played: ${title}`,
      });
}

function findingResult({ after }: Comparison, claimed: ClaimedFinding, remaining: Echo[]): Result {
  const { message: title, check } = claimed;
  const same = remaining.find((one) => isSameFinding(claimed, one));
  if (same) {
    const message = `It is still found: ${title}`;
    return resultOf(title, "found", "found", { message, evidence: same.evidence });
  }
  if (hasRun(after, check)) return resultOf(title, "found", "gone");
  const message = `The ${check} check did not run again, so nothing shows that this is gone: ${title}`;
  return resultOf(title, "found", "not run", { message });
}

function ruleResult({ before }: Comparison, rule: string, remaining: Echo[]): Result {
  const found = allFindings(before.verification).find((one) => one.rule === rule);
  const left = remaining.find((one) => one.rule === rule);
  const blocker = left && {
    message: `It is still found: ${left.message}`,
    evidence: left.evidence,
  };
  return resultOf(
    found?.message ?? `Findings of ${rule}`,
    found ? "found" : "none",
    left ? "found" : found ? "gone" : "none",
    blocker,
  );
}
