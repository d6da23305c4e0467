import { combineSteps } from "../../environment/combine";
import type { TerminalEnvironment } from "../../environment/terminal";
import { testTimeLimit } from "../../environment/test-time";
import { hasOracle } from "../../task/task";
import { plural } from "../../util/text";
import { assertionOn } from "../assertion";
import { noteRefusal } from "../catches/notes";
import { draftInWords } from "../catches/wording";
import { type CheckFinding, type CheckReport, report, skipped } from "../check";
import { type Draft, scriptFor } from "../examples/draft";
import { judge } from "../examples/judge";
import { inputsOf, placesOf } from "../examples/places";
import { firstDrafts, type Graded, type Search, search } from "../examples/search";
import type { Brief } from "../examples/seeds";
import type { Experiments } from "../experiment/experiments";
import { isAccepted } from "../experiment/outcome";
import { applyMutation } from "../mutants/apply";
import { fetchFile } from "../survey/change";
import type { StepSurvey } from "../survey/survey";

interface Outcome extends Search {
  finding?: CheckFinding;
}

export async function check(experiments: Experiments): Promise<CheckReport> {
  const outcomes: Outcome[] = [];
  for (const survey of await experiments.survey())
    outcomes.push(await tryStep(experiments, survey));
  const attempts = outcomes.flatMap((outcome) => outcome.attempts);
  // With an oracle, having no example to copy is sound. Without one, nothing has been shown.
  const none = hasOracle(experiments.task) ? report : skipped;
  if (!attempts.length) return none("The instruction shows no answer that could be tried.");
  const caught = attempts.filter((attempt) => !attempt.isAccepted).length;
  const findings = outcomes.flatMap(({ finding }) => finding ?? []);
  const wrong = caught + findings.filter(({ severity }) => severity === "warn").length;
  const isExcused = caught < attempts.length && !findings.length;
  const excuse = isExcused
    ? " What passed is stated as the content to write, or was read off the tests."
    : "";
  const log = attempts.map(
    (attempt) => `# ${attempt.isAccepted ? "PASSED" : "refused"}\n${scriptFor(attempt.draft)}`,
  );
  return report(
    `The tests refused ${caught} of ${plural(attempts.length, "answer")} made from the instruction.${excuse}`,
    { findings, tried: { wrong, caught }, logs: [{ name: "Answers", text: log.join("\n\n") }] },
  );
}

async function tryStep(experiments: Experiments, survey: StepSurvey): Promise<Outcome> {
  const { index: stepIndex, instruction, tests, changes } = survey;
  const withOracle = hasOracle(experiments.task);
  const brief: Brief = {
    instruction,
    places: placesOf(survey),
    inputs: inputsOf(instruction, survey.start.files),
    tests: tests.files.map(({ text }) => text).join("\n"),
  };
  if (!firstDrafts(brief, withOracle).length) return { attempts: [], refusedRivals: 0 };

  const start = { stepIndex, solved: false };
  const limit = await experiments.shortTestLimit();
  const found = await experiments.inScenario(start, async ({ environment }) => {
    const places = await vacantAmong(brief.places, environment);
    // Each draft writes all the same files, so none sees what the last one wrote.
    return search({ ...brief, places }, withOracle, (draft) =>
      gradeDraft(experiments, environment, draft, limit.maxTestSec ?? testTimeLimit(0)),
    );
  });
  const right = new Map(changes.map(({ path, after }) => [path, after?.content?.toString() ?? ""]));
  const judgement = judge(found, brief, withOracle ? right : undefined);
  if (!judgement || !found.passed) return found;

  const drafts = [found.passed, ...(found.rival ? [found.rival.draft] : [])];
  const scenes = drafts.map((draft) => ({ ...start, script: scriptFor(draft) }));
  for (const scene of scenes) {
    const { grade } = await experiments.attempt(scene, limit);
    if (isAccepted(grade, stepIndex)) continue;
    NOTE: noteRefusal(experiments, "examples", grade, draftInWords(found.passed), scene.script);
    const refused = found.attempts.map((attempt) => ({ ...attempt, isAccepted: false }));
    return { ...found, attempts: refused };
  }
  const { file, ...words } = judgement;
  const assertion = assertionOn(tests, file.path);
  const isInInstruction = words.rule === "example-is-answer" || !assertion;
  const finding: CheckFinding = {
    ...words,
    file: isInInstruction ? instruction.file : assertion.file,
    line: isInInstruction ? file.shown?.line : assertion.line,
    assertion,
    evidence: scenes[0]?.script,
    scene: scenes[0],
    // As the mutants name it, which may show the same weakness.
    defect: words.rule === "example-is-answer" ? undefined : `${stepIndex}:${file.path}`,
  };
  return { ...found, finding };
}

/** The survey leaves out large files and the system's, and an input must not be overwritten. */
async function vacantAmong(places: string[], { sandbox }: TerminalEnvironment): Promise<string[]> {
  const vacant: string[] = [];
  for (const place of places) {
    const file = await fetchFile(sandbox.main, place);
    if (!file || (file.kind === "file" && !file.size)) vacant.push(place);
  }
  return vacant;
}

async function gradeDraft(
  { task, operation }: Experiments,
  environment: TerminalEnvironment,
  draft: Draft,
  maxTestSec: number,
): Promise<Graded> {
  const agent = { ...environment.agent, signal: operation.signal };
  await applyMutation(
    environment.sandbox.main,
    { kind: "script", script: scriptFor(draft) },
    [],
    agent,
  );
  const stepGrade = await environment.runTests(task, { maxTestSec, isQuiet: true });
  NOTE: noteRefusal(
    { task },
    "examples",
    { stepGrades: [stepGrade] },
    draftInWords(draft),
    scriptFor(draft),
  );
  return {
    isAccepted: isAccepted(combineSteps([stepGrade], task.config), 0),
    failedTests: stepGrade.tests.filter(({ status }) => status === "failed").length,
    output: stepGrade.output,
  };
}
