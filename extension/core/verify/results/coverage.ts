// What a verdict rests on: how much wrong work, and how much other right work, the tests were given.
import { plural } from "../../util/text";
import type { Tried } from "../check";

export type Coverage = Required<Tried>;

/** Unset where no check has counted, as in the results of earlier releases. */
export function coverageOf(checks: { tried?: Tried }[]): Coverage | undefined {
  if (!checks.some(({ tried }) => tried)) return undefined;
  const sum = (key: keyof Tried): number =>
    checks.reduce((total, { tried }) => total + (tried?.[key] ?? 0), 0);
  return {
    wrong: sum("wrong"),
    caught: sum("caught"),
    fair: sum("fair"),
    accepted: sum("accepted"),
  };
}

/** Such as "The tests refused 9 of 9 wrong answers, and accepted 2 of 3 fair ones." */
export function describeCoverage(coverage: Coverage | undefined): string {
  if (!coverage) return "";
  const { wrong, caught, fair, accepted } = coverage;
  if (!wrong) {
    const others = ` The tests accepted ${accepted} of ${plural(fair, "fair answer")}.`;
    return `No wrong work was tried.${fair ? others : ""}`;
  }
  const others = fair ? `, and accepted ${accepted} of ${plural(fair, "fair one")}` : "";
  return `The tests refused ${caught} of ${plural(wrong, "wrong answer")}${others}.`;
}

/** For a table: "9/9 wrong refused, 2/3 fair accepted". */
export function briefCoverage(coverage: Coverage | undefined): string {
  if (!coverage) return "";
  const { wrong, caught, fair, accepted } = coverage;
  const refused = wrong ? `${caught}/${wrong} wrong refused` : "no wrong work tried";
  return fair ? `${refused}, ${accepted}/${fair} fair accepted` : refused;
}
