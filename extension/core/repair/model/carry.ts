// An audit is stored for one content. So that a repair of something else does not wash a confirmed
// finding away, its work is played on the repaired task, and what still holds is stored for that.
import type { Runtime } from "../../environment/runtime";
import type { Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import { plural } from "../../util/text";
import { AUDIT, keepingConfirmed } from "../../verify/audit/record";
import { type CheckFinding, report } from "../../verify/check";
import { readRecord, saveAudit } from "../../verify/results/store";
import { judgeCheck, type Verification } from "../../verify/results/verdict";
import { probeFor, type StoredClaims } from "../claims";
import { Player } from "../proof/player";
import { addedSentences } from "./faithful/judge";

/** `verification` is that of `after`. Gives whether it stored anything, which outdates that. */
export async function carryAudit(
  runtime: Runtime,
  { before, after }: { before: Task; after: Task },
  verification: Verification,
  claims: StoredClaims,
  operation: Operation,
): Promise<boolean> {
  const { workspace } = runtime;
  const audit = (await readRecord(workspace, before.hash))?.audit;
  const { findings } = judgeCheck(AUDIT, audit?.report ?? report(""), { levels: {}, waivers: [] });
  const confirmed = findings.filter(({ severity }) => severity !== "info");
  const builds = verification.checks.some(
    ({ name, status }) => name === "build" && /pass|warn/.test(status),
  );
  if (!audit || !confirmed.length || !builds || before.hash === after.hash) return false;

  const player = new Player(runtime, after, verification.image, operation);
  const hasMoreWords = (await addedSentences(before, after)).length > 0;
  const holding: CheckFinding[] = [];
  for (const finding of confirmed) {
    const claim = claims.findings.find(({ id }) => id === finding.id);
    // The proof plays claimed work as a probe. A claim without work says that a rule is now stated.
    if (claim && (claim.work !== undefined || hasMoreWords)) continue;
    const probe = probeFor({ ...finding, check: AUDIT });
    const mustPass = probe?.expect === "pass";
    if (probe && (await player.play(probe.work, mustPass)).passes !== mustPass)
      holding.push(finding);
  }
  const own = (await readRecord(workspace, after.hash))?.audit;
  const summary = `Before a repair, an audit confirmed ${plural(confirmed.length, "finding")}. The task has not been audited since.`;
  const carried = report(summary, { findings: holding });
  await saveAudit(
    workspace,
    after.hash,
    own?.key
      ? { ...own, report: keepingConfirmed(own.report, carried) }
      : { report: carried, steps: audit.steps },
  );
  return true;
}
