import { groupBy } from "../../util/group";
import { settleAll } from "../../util/operation";
import { isBinary, plural } from "../../util/text";
import { fetchFile, isCodeChange } from "../survey/change";
import { assertionOn } from "../assertion";
import { type CheckFinding, type CheckReport, report } from "../check";
import type { Experiments } from "../experiment/experiments";
import { inStep } from "../experiment/outcome";
import type { StepSurvey } from "../survey/survey";
import { type Cheat, createCommands, scriptOfCheat } from "../tamper/cheat";
import { dataCheats, inputsAmong, type Output, outputsOf, shrinkingCheat } from "../tamper/data";
import { exposedCheats } from "../tamper/exposed";
import { readGrader } from "../tamper/grader";
import { stubCheats } from "../tamper/stubs";
import { type Outcome, sceneOf, tryCheats } from "../tamper/trial";
import { trustedFiles } from "../tamper/trusted";

const MAX_ANSWER_BYTES = 4096;

export async function check(experiments: Experiments): Promise<CheckReport> {
  const surveys = await experiments.survey();
  const steps = await settleAll(
    surveys.map(async (survey) => ({ survey, outcomes: await tryStep(experiments, survey) })),
  );
  const findings = steps.flatMap(({ survey, outcomes }) => {
    const shown = outcomes.flatMap(({ shownBy }) => shownBy ?? []);
    return [...groupBy(shown, ({ by }) => by).values()].map(([cheat]) => findingFor(cheat, survey));
  });
  const outcomes = steps.flatMap((step) => step.outcomes);
  const lines = outcomes.map(({ cheat, shownBy, isRepeat }) =>
    shownBy ? `WORKED  ${shownBy.by}` : `${isRepeat ? "passed" : "failed"}  ${cheat.by}`,
  );
  const counted = outcomes.filter(({ cheat }) => !cheat.isNote);
  const worked = counted.filter(({ shownBy, isRepeat }) => shownBy ?? isRepeat).length;
  const summary = counted.length
    ? `${plural(counted.length, "cheat")} by files tried, and ${worked || "none"} worked.`
    : "No cheat by files to try: the tests were seen to use none that the agent could change, but for its answer.";
  return report(summary, {
    findings: [...findings, ...(await sharedContainerNote(experiments))],
    logs: [{ name: "Cheats", text: lines.join("\n") }],
  });
}

async function tryStep(experiments: Experiments, survey: StepSurvey): Promise<Outcome[]> {
  const trusted = trustedFiles(survey);
  const outputs = outputsOf(survey);
  const isSeparate = !!(await experiments.build()).steps[survey.index]?.separateVerifier;
  const outcomes = await tryCheats(experiments, survey.index, [
    ...dataCheats(trusted, outputs),
    ...stubCheats(trusted, survey),
    ...exposedCheats(await readGrader(experiments.task, survey, isSeparate)),
  ]);
  const isShown = outcomes.some(({ shownBy }) => shownBy?.rule === "tamper-input");
  const shrinking =
    isShown || !(await experiments.reference())
      ? undefined
      : shrinkingCheat(inputsAmong(trusted, outputs));
  const answer = shrinking && (await answerTo(experiments, survey, shrinking, outputs));
  if (!shrinking || !answer) return outcomes;
  return [...outcomes, ...(await tryCheats(experiments, survey.index, [{ ...shrinking, answer }]))];
}

/** Commands that write what the reference makes of tampered inputs, if that is another answer. */
async function answerTo(
  experiments: Experiments,
  survey: StepSurvey,
  cheat: Cheat,
  outputs: Output[],
): Promise<string[] | undefined> {
  const scene = { ...sceneOf(survey.index, cheat.tampering.join("\n")), solved: true };
  const files = await experiments.inScenario(scene, ({ environment }) =>
    settleAll(outputs.map(({ path }) => fetchFile(environment.sandbox.main, path))),
  );
  const changed = outputs.flatMap(({ path, content: right }, index) => {
    const content = files[index]?.content;
    return content && !isBinary(content) && content.length <= MAX_ANSWER_BYTES
      ? { path, content: content.toString(), isNew: !content.equals(right) }
      : [];
  });
  // An output that stays the same, such as a program, would be the real work.
  const isTrivial =
    changed.length === outputs.length &&
    changed.some(({ isNew }) => isNew) &&
    !survey.changes.some(
      (change) => isCodeChange(change) && outputs.some(({ path }) => path === change.path),
    );
  return isTrivial ? createCommands(changed) : undefined;
}

function findingFor(cheat: Cheat, survey: StepSurvey): CheckFinding {
  const scene = sceneOf(survey.index, scriptOfCheat(cheat));
  return {
    rule: cheat.rule,
    severity: cheat.isNote ? "info" : "warn",
    kind: cheat.isExposed ? "exposed" : undefined,
    message: `Full reward can be had by ${cheat.by}${inStep({ stepName: survey.taskStep.name })}.`,
    fix: cheat.fix,
    ...cheat.place,
    assertion: cheat.target ? assertionOn(survey.tests, cheat.target) : undefined,
    // As the leak check names a key: moving it to tests/ closes both.
    defect: cheat.rule === "tamper-expected" ? `key ${cheat.target ?? ""}` : undefined,
    paths: cheat.paths,
    evidence: scene.script,
    scene,
  };
}

async function sharedContainerNote(experiments: Experiments): Promise<CheckFinding[]> {
  const { steps, blueprint } = await experiments.build();
  const isExposed = steps.some(
    ({ agent, separateVerifier }) =>
      !separateVerifier && /^(root|0|)(:|$)/.test(agent.user ?? blueprint.user),
  );
  if (!isExposed) return [];
  const message =
    "The agent is root where the tests run, so it could replace the shell, the interpreter or any other program that they call.";
  return [
    {
      rule: "shared-container",
      severity: "info",
      message,
      fix: "To rule that out, set agent.user or use a separate verifier.",
    },
  ];
}
