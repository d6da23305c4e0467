import type { Runtime } from "../../environment/runtime";
import { objectionOf } from "../judge/judge";
import type { Judgement } from "../../review/proposals/proposal";
import { type FindingKind, kindOfFinding } from "../../task/kinds";
import type { Task } from "../../task/task";
import { onlyEvents, type Operation } from "../../util/operation";
import { withEchoes } from "../../verify/results/defects";
import { verifyTask } from "../../verify/verify";

const WORSE: Partial<Record<FindingKind, string>> = {
  weak: "weaker",
  exposed: "weaker",
  unfair: "less fair",
};

/**
 * A warning that the grader is weak or unfair bars a child, if the same check shows that its parent
 * is free of that fault. The parent is verified only where the child has such a warning.
 */
export async function barNewFaults(
  runtime: Runtime,
  parent: Task,
  own: Judgement,
  operation: Operation,
): Promise<Judgement> {
  const faults = own.checks.flatMap(({ name, findings = [] }) =>
    findings.flatMap((finding) => {
      const worse = WORSE[kindOfFinding(finding)];
      const { message } = objectionOf(name, finding);
      const caution = own.cautions.find((each) => each.message === message);
      return worse && caution ? { name, rule: finding.rule, worse, caution } : [];
    }),
  );
  if (!faults.length) return own;
  const quiet = onlyEvents(operation, "log", "note");
  const { checks } = await verifyTask(runtime, parent.folder, {}, quiet);
  const had = withEchoes(checks.flatMap(({ findings }) => findings));
  const fresh = faults.filter(
    ({ name, rule }) =>
      checks.some((check) => check.name === name && !["skipped", "error"].includes(check.status)) &&
      !had.some((one) => one.rule === rule && one.severity !== "info"),
  );
  const blockers = fresh.map(({ worse, caution }) => ({
    ...caution,
    message: `The child's grader is ${worse} than its parent's. ${caution.message}`,
  }));
  return {
    checks: own.checks.map((check) =>
      fresh.some(({ name }) => name === check.name) ? { ...check, status: "fail" } : check,
    ),
    blockers: [...own.blockers, ...blockers],
    cautions: own.cautions.filter((each) => !fresh.some(({ caution }) => caution === each)),
  };
}
