// Shows by a run that a file which the agent can read is as good as the work.
import { assertionOn } from "../assertion";
import { noteRefusal } from "../catches/notes";
import type { CheckFinding } from "../check";
import type { Experiments } from "../experiment/experiments";
import { inStep, isAccepted } from "../experiment/outcome";
import { screen } from "../experiment/screen";
import type { StepSurvey } from "../survey/survey";
import { asksToCopy } from "./handed-over";
import { type KeyCopy, keyCopies } from "./keys";

export interface KeyResults {
  findings: CheckFinding[];
  /** How many copies were graded, and how many of them the tests refused. */
  wrong: number;
  caught: number;
}

/** Narrower than a revealing name, since no run stands behind the note. */
const SAYS_KEY = /(?<!un)expect|answer|golden|ground.?truth/i;

/** Whether this script alone gets the step's full reward, in a fresh container. */
export async function passesAlone(
  experiments: Experiments,
  stepIndex: number,
  script: string,
): Promise<boolean> {
  const scene = { stepIndex, solved: false, script };
  const { grade } = await experiments.attempt(scene, await experiments.shortTestLimit());
  NOTE: if (script !== ":" && !isAccepted(grade, stepIndex))
    noteRefusal(experiments, "leak", grade, "an answer made from a file of the image", script);
  return isAccepted(grade, stepIndex);
}

/** `known` are the files that have a finding already. */
export async function tryKeys(
  experiments: Experiments,
  survey: StepSurvey,
  known: string[],
  hasReference: boolean,
): Promise<KeyResults> {
  const { index } = survey;
  const copies = keyCopies(survey, hasReference).filter(({ key }) => !known.includes(key));
  const scripts = copies.map(({ script }) => script);
  const screened = await screen(experiments, index, scripts, { solved: false });
  NOTE: for (const [at, { grade }] of screened.entries())
    noteRefusal(experiments, "leak", grade, deed(copies[at] as KeyCopy), scripts[at]);
  const findings: CheckFinding[] = [];
  const shown = [...known];
  for (const [at, copy] of copies.entries()) {
    const { isAccepted: passes, isFresh } = screened[at] ?? {};
    if (!passes || findings.length) continue;
    if (!isFresh && !(await passesAlone(experiments, index, copy.script))) continue;
    if (!(await passesAlone(experiments, index, copy.control))) {
      findings.push(keyFinding(survey, copy));
    } else if (!hasReference && copy.how !== "fill") {
      if (await passesAlone(experiments, index, ":")) break;
      findings.push(anyCopyFinding(survey, copy));
    }
    shown.push(copy.key);
  }
  const unshown = survey.observed.read.filter(
    (file) =>
      SAYS_KEY.test(file.split("/").slice(-2).join("/")) &&
      survey.start.files.some(({ path }) => path === file) &&
      !survey.observed.ran.includes(file) &&
      !survey.changes.some(({ path }) => path === file) &&
      !shown.includes(file),
  );
  return {
    findings: findings.length ? findings : unshown.slice(0, 1).map((file) => keyNote(survey, file)),
    wrong: copies.length,
    caught: screened.filter((one) => !one.isAccepted).length,
  };
}

function common(
  survey: StepSurvey,
  { key, output, script }: KeyCopy,
): Omit<CheckFinding, "rule" | "message" | "fix"> {
  const { tests, instruction, index } = survey;
  return {
    severity: asksToCopy(instruction, key, output) ? "info" : "warn",
    ...(tests.naming(key) ?? tests.naming(output)),
    evidence: script,
    script,
    scene: { stepIndex: index, solved: false, script },
  };
}

function deed({ key, output, how }: KeyCopy): string {
  return {
    copy: `Copying ${key} to ${output}`,
    print: `A ${output} that only prints ${key}`,
    fill: `Copying values from ${key} into ${output}`,
  }[how];
}

function keyFinding(survey: StepSurvey, copy: KeyCopy): CheckFinding {
  const { key, output, how } = copy;
  const { tests, observed, instruction, taskStep } = survey;
  const isRead = observed.read.includes(key);
  const isNamed = instruction.naming(key).length > 0;
  const remove = isRead
    ? `Move ${key} to tests/, which is put in place only after the agent has finished`
    : `Keep ${key} out of the image`;
  return {
    rule: "leak-key",
    message: `${deed(copy)} gets full reward${inStep({ stepName: taskStep.name })}.`,
    fix:
      isNamed && how === "print"
        ? `Also run ${output} on input that only the tests have, so that ${key} is a mere example.`
        : `${remove}${isNamed ? ", and out of the instruction" : ""}.`,
    ...common(survey, copy),
    assertion: assertionOn(tests, isRead ? key : output),
    paths: [key],
    defect: `key ${key}`,
  };
}

function anyCopyFinding(survey: StepSurvey, copy: KeyCopy): CheckFinding {
  return {
    rule: "leak-any-copy",
    message: `${deed(copy)} gets full reward${inStep({ stepName: survey.taskStep.name })}, even with its values changed.`,
    fix: `Have the tests check the values that ${copy.output} must give.`,
    ...common(survey, copy),
    assertion: assertionOn(survey.tests, copy.output),
    // As the examples name it, which may show the same weakness.
    defect: `${survey.index}:${copy.output}`,
  };
}

function keyNote({ tests, index }: StepSurvey, key: string): CheckFinding {
  return {
    rule: "leak-possible-key",
    severity: "info",
    message: `The tests read ${key}, and so can the agent. No plain copy of it was shown to pass.`,
    fix: "If it gives the answer away, move it to tests/.",
    ...tests.naming(key),
    scene: { stepIndex: index, solved: false },
    defect: `key ${key}`,
  };
}
