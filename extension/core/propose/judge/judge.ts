import type { Runtime } from "../../environment/runtime";
import { formatPlace } from "../../errors/errors";
import type { Judgement, Objection } from "../../review/proposals/proposal";
import type { Finding } from "../../task/finding";
import { hasOracle, lineageOf, type Task } from "../../task/task";
import { onlyEvents, type Operation } from "../../util/operation";
import { withEchoes } from "../../verify/results/defects";
import { isOpen, openFindings, type Verification } from "../../verify/results/verdict";
import { verifyTask } from "../../verify/verify";
import type { Workspace } from "../../workspace/workspace";
import { objectionToFailure } from "./blame";
import { nearCopyObjections, type Newcomer } from "./novelty";

/** A warning for a task that someone brings, but a fault in one that we write. */
const BLOCKING_WARNINGS = ["hidden-requirement"];

/** One check that needs no container, and blocks where it objects. */
export function ruleJudgement(name: string, passed: string, blockers: Objection[]): Judgement {
  const message = blockers.map((blocker) => blocker.message).join(" ") || passed;
  return {
    checks: [{ name, status: blockers.length ? "fail" : "pass", message }],
    blockers,
    cautions: [],
  };
}

export function combine(...judgements: Judgement[]): Judgement {
  return {
    checks: judgements.flatMap(({ checks }) => checks),
    blockers: judgements.flatMap(({ blockers }) => blockers),
    cautions: judgements.flatMap(({ cautions }) => cautions),
  };
}

/** The checks that need no container: the proposer's own rule, what every child needs, and novelty. */
export async function judgeFiles(
  workspace: Workspace,
  newcomer: Newcomer,
  rule: { name: string; passed: string; objections: Objection[] },
  signal: AbortSignal,
): Promise<Judgement> {
  const { parent, child } = newcomer;
  const objections = [...rule.objections];
  if (!hasOracle(child)) {
    objections.push({ code: "no-oracle", message: "The child has no solution/solve.sh." });
  }
  if (lineageOf(child.config).parent !== parent.name) {
    const message = `task.toml must have parent = ${JSON.stringify(parent.name)} under [metadata.envwright].`;
    objections.push({ code: "wrong-parent", message });
  }
  const copies = await nearCopyObjections(workspace, newcomer, signal);
  return combine(
    ruleJudgement(rule.name, rule.passed, objections),
    ruleJudgement("novelty", "It is no near copy of another task.", copies),
  );
}

export function objectionOf(check: string, finding: Finding): Objection {
  const place = formatPlace(finding);
  const message = `${check}: ${place && `${place}: `}${finding.message} ${finding.fix}`;
  return { code: finding.rule, message, evidence: finding.evidence };
}

function judgementOf({ checks }: Verification): Judgement {
  const judgement: Judgement = { checks: [], blockers: [], cautions: [] };
  const faults = openFindings({ checks }).flatMap((one) => [one, ...(one.alsoShownBy ?? [])]);
  for (const { name, status, message, findings, failure } of checks) {
    judgement.checks.push({ name, status, message, findings });
    const open = findings.filter(isOpen);
    for (const finding of open) {
      const blocks =
        finding.severity === "fail" ||
        withEchoes([finding]).some(({ rule }) => BLOCKING_WARNINGS.includes(rule));
      (blocks ? judgement.blockers : judgement.cautions).push(objectionOf(name, finding));
    }
    const isExplained = faults.some(({ check, severity }) => check === name && severity === "fail");
    if (failure) judgement.blockers.push(objectionToFailure(name, failure));
    else if (status === "error" || (status === "fail" && !isExplained)) {
      judgement.blockers.push({ code: name, message: `${name}: ${message}` });
    }
  }
  return judgement;
}

/** The full gold verification. Throws where the engine is at fault, which no repair would mend. */
export async function verifyChild(
  runtime: Runtime,
  child: Task,
  operation: Operation,
): Promise<Judgement> {
  const quiet = onlyEvents(operation, "log", "note");
  const verification = await verifyTask(runtime, child.folder, {}, quiet);
  if (!verification.checks.some(({ failure }) => failure)) return judgementOf(verification);
  // What could not be judged may be a passing fault, such as the network's.
  return judgementOf(await verifyTask(runtime, child.folder, {}, quiet));
}
