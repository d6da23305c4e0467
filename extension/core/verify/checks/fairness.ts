import { pathsGivenIn } from "../../task/lint/hidden-requirement";
import { TaskSource } from "../../task/lint/source";
import { testScriptOf } from "../../task/task";
import { groupBy } from "../../util/group";
import { lastLines, plural } from "../../util/text";
import { assertionOn, failedAssertion } from "../assertion";
import { type CheckFinding, type CheckReport, report, skipped } from "../check";
import type { Experiments } from "../experiment/experiments";
import { inStep, isAccepted } from "../experiment/outcome";
import type { Scenario } from "../experiment/scenario";
import { scriptFor, type Texts } from "../fairness/change";
import { fairChanges } from "../fairness/plan";
import { Told } from "../fairness/told";
import { type Outcome, tryChanges } from "../fairness/trial";
import { workFilesOf } from "../fairness/work";
import { lackingFindings } from "../survey/lacking";
import type { StepSurvey } from "../survey/survey";

const EVIDENCE_LINES = 15;

export async function check(experiments: Experiments): Promise<CheckReport> {
  if (!(await experiments.reference())) return withoutReference(experiments);
  const { task } = experiments;
  const source = new TaskSource(task.files);
  const surveys = await experiments.survey();
  const outcomes: Outcome[] = [];
  const findings: CheckFinding[] = [];
  const untried: string[] = [];
  for (const survey of surveys) {
    const told = await Told.from(surveys.slice(0, survey.index + 1), survey);
    const { files, tooLarge } = workFilesOf(survey, told);
    const data = (await source.textsBelow(...survey.taskStep.testFolders)).filter(
      ({ file }) => !survey.tests.files.some((code) => code.file === file),
    );
    const solution = survey.solution.map(({ text }) => text).join("\n");
    const work = { files, told, solution, tests: [...survey.tests.files, ...data] };
    const isGiven = await pathsGivenIn({ ...task, source }, survey.index);
    const { changes, pastLimit } = fairChanges(survey, work, isGiven);
    untried.push(
      ...tooLarge.map((path) => `${path}: too large`),
      ...pastLimit.map(({ when }) => `${when}: past the limit`),
    );

    const texts = new Map(files.map(({ path, text }) => [path, text]));
    const own = await tryChanges(experiments, survey.index, texts, changes);
    const refused = own.filter(({ result }) => result === "refused");
    for (const alike of groupBy(refused, ({ change }) => change.rule + change.path).values()) {
      const finding = await confirm(experiments, survey, texts, alike);
      if (finding) findings.push(finding);
      else for (const outcome of alike) outcome.result = "void";
    }
    outcomes.push(...own);
  }

  const fair = outcomes.filter(({ result }) => result !== "void").length;
  const accepted = outcomes.filter(({ result }) => result === "accepted").length;
  const lines = outcomes.map(({ change, result }) => `${result.padEnd(8)}  ${change.when}`);
  return report(
    fair
      ? `The tests accepted ${accepted} of ${plural(fair, "fair change")} to the right work.`
      : "No fair change to the right work could be tried.",
    {
      findings,
      tried: { fair, accepted },
      logs: [
        { name: "Fair changes", text: lines.join("\n") },
        { name: "Left alone", text: untried.join("\n") },
      ],
    },
  );
}

/** There is no right work to vary, but the tests may be such that none could pass. */
async function withoutReference(experiments: Experiments): Promise<CheckReport> {
  const [survey] = await experiments.survey();
  const findings = survey ? await lackingFindings(experiments, survey) : [];
  return { ...skipped("The task has no oracle."), findings };
}

/** One finding for the refused changes to one file. Unset if a fresh container accepts them. */
async function confirm(
  experiments: Experiments,
  { index: stepIndex, taskStep, tests }: StepSurvey,
  texts: Texts,
  alike: [Outcome, ...Outcome[]],
): Promise<CheckFinding | undefined> {
  const likely = alike.filter(({ change }) => change.isLikely);
  const changes = (likely.length ? likely : alike).map(({ change }) => change);
  const [{ change, screened }] = alike;
  const mutation = { kind: "script", script: scriptFor(texts, changes) } as const;
  const scene: Scenario = { stepIndex, solved: true, mutation };
  // Notes were refused as part of the first grading, which had a fresh container.
  let stepGrade = screened?.grade.stepGrades[screened.isFresh ? stepIndex : 0];
  if (likely.length) {
    const { grade } = await experiments.attempt(scene);
    if (isAccepted(grade, stepIndex) || grade.failure) return undefined;
    stepGrade = grade.stepGrades[stepIndex];
  }
  const assertion =
    (stepGrade && failedAssertion(tests, stepGrade)) ?? assertionOn(tests, change.path);
  const whens = changes.map(({ when }, index) => (index ? when.replace(change.path, "it") : when));
  return {
    rule: change.rule,
    severity: likely.length ? "warn" : "info",
    message: `Right work fails${inStep({ stepName: taskStep.name })} when ${whens.join(", or when ")}.`,
    fix: [...new Set(changes.map(({ fix }) => fix))].join(" "),
    file: assertion?.file ?? testScriptOf(experiments.task, taskStep),
    line: assertion?.line,
    assertion,
    evidence: lastLines(stepGrade?.output ?? "", EVIDENCE_LINES) || undefined,
    scene,
    defect: change.defect,
  };
}
