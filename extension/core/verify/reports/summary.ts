import { plural } from "../../util/text";
import { type Verdict, VERDICTS, type Verification } from "../results/verdict";

/** Such as "12 tasks: 9 gold, 2 flagged, 1 failed." */
export function summariseVerdicts(verifications: Pick<Verification, "verdict">[]): string {
  const count = (wanted: Verdict): number =>
    verifications.filter(({ verdict }) => verdict === wanted).length;
  const counts = VERDICTS.toReversed().flatMap((verdict) =>
    count(verdict) ? `${count(verdict)} ${verdict}` : [],
  );
  return `${plural(verifications.length, "task")}${counts.length ? ": " : ""}${counts.join(", ")}.`;
}
