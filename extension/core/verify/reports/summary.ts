import { plural } from "../../util/text";
import { type Verdict, VERDICTS, type Verification } from "../results/verdict";
import { waiversBehind } from "../results/waived";

/** Such as "12 tasks: 9 gold, 2 flagged, 1 failed." */
export function summariseVerdicts(
  verifications: Pick<Verification, "verdict" | "checks">[],
): string {
  const count = (wanted: Verdict): number =>
    verifications.filter(({ verdict }) => verdict === wanted).length;
  const waived = verifications.filter(waiversBehind).length;
  const remark = (verdict: Verdict): string =>
    verdict === "gold" && waived ? ` (${waived} by waiver)` : "";
  const counts = VERDICTS.toReversed().flatMap((verdict) =>
    count(verdict) ? `${count(verdict)} ${verdict}${remark(verdict)}` : [],
  );
  return `${plural(verifications.length, "task")}${counts.length ? ": " : ""}${counts.join(", ")}.`;
}
