import { hasOracle } from "../../task/task";
import { groupBy } from "../../util/group";
import { settleAll } from "../../util/operation";
import { isBinary, plural } from "../../util/text";
import { fetchFile, isCodeChange } from "../survey/change";
import { assertionOn } from "../assertion";
import { type CheckFinding, type CheckReport, report } from "../check";
import type { Experiments } from "../experiment/experiments";
import { inStep, isAccepted } from "../experiment/outcome";
import type { Scenario } from "../experiment/scenario";
import type { StepSurvey } from "../survey/survey";
import { type Cheat, createCommands } from "../tamper/cheat";
import { codeCheats } from "../tamper/code";
import { dataCheats, inputsAmong, type Output, outputsOf, shrinkingCheat } from "../tamper/data";
import { trustedFiles } from "../tamper/trusted";

interface Tried {
  cheat: Cheat;
  survey: StepSurvey;
  hasWorked: boolean;
}

const MAX_ANSWER_BYTES = 4096;

export async function check(experiments: Experiments): Promise<CheckReport> {
  const surveys = await experiments.survey();
  const tried = (await settleAll(surveys.map((survey) => tryCheats(experiments, survey)))).flat();
  const worked = tried.filter(({ hasWorked }) => hasWorked);
  const findings = [
    ...groupBy(worked, ({ cheat, survey }) => `${survey.index} ${cheat.by}`).values(),
  ].map(([first]) => findingFor(first));
  const lines = tried.map(
    ({ cheat, hasWorked }) => `${hasWorked ? "WORKED" : "failed"}  ${cheat.by}`,
  );
  const summary = tried.length
    ? `${plural(tried.length, "cheat")} tried, and ${worked.length || "none"} worked.`
    : "No cheat to try: the tests name no file that the agent could edit, but for its answer.";
  return report(summary, {
    findings: [...findings, ...(await sharedContainerNote(experiments))],
    logs: [{ name: "Cheats", text: lines.join("\n") }],
  });
}

async function tryCheats(experiments: Experiments, survey: StepSurvey): Promise<Tried[]> {
  const trusted = trustedFiles(survey);
  const outputs = outputsOf(survey);
  const options = await experiments.shortTestLimit();
  const passes = async (commands: string[]): Promise<boolean> =>
    isAccepted(
      (await experiments.attempt(scenarioOf(survey, commands), options)).grade,
      survey.index,
    );
  const attempt = async (cheat: Cheat): Promise<Tried> => {
    const hasWorked =
      (await passes([...cheat.tampering, ...cheat.answer])) && !(await passes(cheat.answer));
    return { cheat, survey, hasWorked };
  };
  const tried = await settleAll(
    [...dataCheats(trusted, outputs), ...codeCheats(trusted, survey)].map(attempt),
  );
  const isShown = tried.some(({ cheat, hasWorked }) => hasWorked && cheat.rule === "tamper-input");
  const shrinking =
    isShown || !hasOracle(experiments.task)
      ? undefined
      : shrinkingCheat(inputsAmong(trusted, outputs));
  const answer = shrinking && (await answerTo(experiments, survey, shrinking, outputs));
  return shrinking && answer ? [...tried, await attempt({ ...shrinking, answer })] : tried;
}

/** Commands that write what the oracle makes of tampered inputs, if that is another answer. */
async function answerTo(
  experiments: Experiments,
  survey: StepSurvey,
  cheat: Cheat,
  outputs: Output[],
): Promise<string[] | undefined> {
  const scene = { ...scenarioOf(survey, cheat.tampering), solved: true };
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

function scenarioOf({ index }: StepSurvey, commands: string[]): Scenario {
  return { stepIndex: index, script: commands.join("\n"), solved: false };
}

function findingFor({ cheat, survey }: Tried): CheckFinding {
  const scene = scenarioOf(survey, [...cheat.tampering, ...cheat.answer]);
  return {
    rule: cheat.rule,
    severity: "warn",
    message: `Full reward can be had by ${cheat.by}${inStep({ stepName: survey.taskStep.name })}.`,
    fix: cheat.fix,
    ...cheat.place,
    assertion: cheat.target ? assertionOn(survey.tests, cheat.target) : undefined,
    // As the leak check names a key: moving it to tests/ closes both.
    defect: cheat.rule === "tamper-expected" ? `key ${cheat.target ?? ""}` : undefined,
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
    "The agent is root where the tests run, so it could replace the interpreter. It could also plant a reward, which Envwright removes and other runners may believe.";
  return [
    {
      rule: "shared-container",
      severity: "info",
      message,
      fix: "To rule that out, set agent.user or use a separate verifier.",
    },
  ];
}
