import type { TaskStep } from "../../task/steps";
import { testScriptOf } from "../../task/task";
import { formatReward } from "../../util/format-reward";
import { groupBy } from "../../util/group";
import { settleAll } from "../../util/operation";
import { plural } from "../../util/text";
import { type CheckFinding, type CheckReport, couldNotJudge, report, skipped } from "../check";
import type { Experiments } from "../experiment/experiments";
import { countMutants, withinBudget } from "../mutants/budget";
import type { Mutant, Mutation } from "../mutants/mutation";
import { findRoute, type Route, scenarioOf } from "../mutants/route";
import { type Target, targetsOf } from "../mutants/targets";
import { CONTROL_FAILED, inStep, isAccepted, testLogs } from "../experiment/outcome";

/** `void`: the mutation was not in force. `scratch`: the tests do not need the file at all. */
type MutantResult = "caught" | "survived" | "void" | "scratch";

interface Tried {
  target: Target;
  mutant: Mutant;
  result: MutantResult;
}

const FIXES: Record<Mutant["rule"], string> = {
  "mutant-undo": "Add a test for this change, or take it out of the instruction.",
  "mutant-empty": "Test what the file holds, not only that it exists.",
  "mutant-cut": "Test that the file is complete: compare all of it, or its length too.",
  "mutant-garble": "Compare it with the right answer, not only with its form.",
  "mutant-stop": "Have a test send the service a request.",
};

const RESULT_LABELS: Record<MutantResult, string> = {
  caught: "caught  ",
  survived: "SURVIVED",
  void: "void    ",
  scratch: "scratch ",
};

export async function check(experiments: Experiments): Promise<CheckReport> {
  if (!(await experiments.reference())) return skipped("The task has no oracle.");
  const surveys = await experiments.survey();
  const found = surveys.map(targetsOf);
  const all = found.flatMap(({ targets }) => targets);
  const unseen = surveys.reduce((sum, { unseenChanges }) => sum + unseenChanges, 0);
  const spared = [
    ...found.flatMap((each) => each.spared),
    ...(unseen ? [`${plural(unseen, "more changed path")}: past the limit`] : []),
  ];
  const sparedLog = { name: "Left alone", text: spared.join("\n") };
  if (!all.length) {
    return report("0 of 0 mutants ran.", { findings: [nothingToMutate()], logs: [sparedLog] });
  }

  const targets = withinBudget(all, experiments.settings.max_mutants);
  const route = await findRoute(experiments, surveys, targets);
  if (typeof route !== "function") {
    const score =
      route.reward === null ? "gives no reward" : `scores ${formatReward(route.reward)}`;
    const failure = {
      code: CONTROL_FAILED,
      message: `The unmutated control ${score}, so a mutant that fails would prove nothing.`,
      remedy: "Look for tests that are flaky, or that depend on when the files were written.",
    };
    return couldNotJudge(failure, { logs: testLogs(route, ", for the control") });
  }

  const tried = (await settleAll(targets.map((target) => tryTarget(route, target)))).flat();
  const survivors = tried.filter(({ result }) => result === "survived");
  // Once a probe has shown a file to be scratch, its mutants are no longer owed.
  const scratch = tried
    .filter(({ result }) => result === "scratch")
    .map(({ target }) => target.path);
  const owed = countMutants(
    all.map((one) => (scratch.includes(one.path) ? { ...one, mutants: [] } : one)),
  );
  const lines = tried.map(
    ({ mutant, result }) =>
      `${RESULT_LABELS[result]}  ${mutant.when}${mutant.detail ? ` (${mutant.detail.replaceAll("\n", "; ")})` : ""}`,
  );
  const findings = [
    ...groupBy(survivors, ({ target, mutant }) => `${target.stepIndex}${mutant.when}`).values(),
  ].map((alike) => findingFor(experiments, alike));
  const isIdle = tried.every(({ result }) => result === "void" || result === "scratch");
  const isExcused = survivors.length > 0 && survivors.every(({ mutant }) => mutant.isDoubtful);
  const excuse = isExcused ? ", but may be harmless" : "";
  return report(
    `${tried.length} of ${plural(owed, "mutant")} ran, and ${survivors.length || "none"} survived${excuse}.`,
    {
      findings: isIdle ? [nothingToMutate()] : findings,
      logs: [{ name: "Mutants", text: lines.join("\n") }, sparedLog],
    },
  );
}

async function tryTarget(route: Route, target: Target): Promise<Tried[]> {
  const resultOf = async (mutation: Mutation): Promise<MutantResult> => {
    const { grade, isVoid } = await route(target.stepIndex, mutation);
    if (!isAccepted(grade)) return "caught";
    return isVoid ? "void" : "survived";
  };
  const attempt = async (mutant: Mutant): Promise<Tried> => {
    const result = await resultOf(mutant.mutation);
    const confirmation = result === "survived" ? mutant.confirmation : undefined;
    return { target, mutant, result: confirmation ? await resultOf(confirmation) : result };
  };
  const probe = target.probe && (await attempt(target.probe));
  if (probe && probe.result !== "caught") return [{ ...probe, result: "scratch" }];
  return [...(probe ? [probe] : []), ...(await settleAll(target.mutants.map(attempt)))];
}

function findingFor({ task }: Experiments, alike: [Tried, ...Tried[]]): CheckFinding {
  const [{ target, mutant }] = alike;
  const taskStep = task.steps[target.stepIndex] as TaskStep;
  return {
    rule: mutant.rule,
    severity: mutant.isDoubtful ? "info" : "warn",
    message: `The tests still pass when ${mutant.when}${inStep({ stepName: taskStep.name })}.`,
    fix: FIXES[mutant.rule],
    file: testScriptOf(task, taskStep),
    ...target.place,
    evidence: alike.flatMap((each) => each.mutant.detail ?? []).join("\n") || undefined,
    scene: scenarioOf(target.stepIndex, mutant.mutation),
  };
}

function nothingToMutate(): CheckFinding {
  return {
    rule: "nothing-to-mutate",
    severity: "info",
    message: "No change of the oracle could be mutated, so the strength of the tests is not shown.",
    fix: "Read the tests yourself. Work in a sidecar, a volume, a process or a package is out of this check's sight.",
  };
}
