// A repair never gets there by deleting a requirement, or by putting the answer in the instruction.
// This calls no model, so it binds every fixer and a person's edit alike.
import type { Runtime } from "../../../environment/runtime";
import { toFailure } from "../../../errors/errors";
import { ruleJudgement } from "../../../propose/judge/judge";
import type { Judgement } from "../../../review/proposals/proposal";
import { TaskSource } from "../../../task/lint/source";
import { hasOracle, readTaskText, type Task } from "../../../task/task";
import type { Operation } from "../../../util/operation";
import { ContainerBench, REFERENCE } from "../../../verify/audit/bench";
import { withExperiments } from "../../../verify/audit/run";
import type { SeenFile } from "../../../verify/audit/view";
import { isTaskFault } from "../../../verify/experiment/outcome";
import type { VerifiedFinding } from "../../../verify/results/verdict";
import { TestCode } from "../../../verify/survey/test-code";
import { judgeAnswer } from "./answer";
import { judgeInstruction, judgeTests, type Objections } from "./requirements";
import { sentencesNotIn } from "./words";

/** `findings` are those of `before`, with its notes. It starts a container only where words were added. */
export async function judgeFaithfulness(
  runtime: Runtime,
  { before, after }: { before: Task; after: Task },
  findings: VerifiedFinding[],
  operation: Operation,
): Promise<Judgement> {
  const unfair = findings.filter(({ kind }) => kind === "unfair");
  const shown = unfair.filter(({ severity }) => severity !== "info");
  const [old, now] = [await instructionsOf(before), await instructionsOf(after)];
  const [oldTests, tests] = [await testsOf(before), await testsOf(after)];
  const all: Objections[] = [
    ...[...old].map(([file, text]) => judgeInstruction(file, text, now.get(file) ?? "")),
    judgeTests(
      oldTests,
      tests,
      shown.flatMap(({ assertion }) => assertion?.name ?? []),
    ),
  ];
  const blockers = all.flatMap((one) => one.blockers);
  const [oldText, text] = [[...old.values()].join("\n\n"), [...now.values()].join("\n\n")];
  if (!blockers.length && sentencesNotIn(text, oldText).length) {
    const folders = after.steps.flatMap(({ solutionFolder }) => solutionFolder ?? []);
    const oracle = await new TaskSource(after.files).textsBelow(...new Set(folders));
    blockers.push(
      ...judgeAnswer(oldText, text, {
        oracle: oracle.map((file) => file.text).join("\n"),
        outputs: await outputsOf(runtime, after, operation),
        tests: `${oldTests}\n${tests}`,
        unstated: unfair.map(({ message }) => message).join("\n"),
      }),
    );
  }
  const passed = "No requirement is gone, and the instruction gives no answer away.";
  const cautions = all.flatMap((one) => one.cautions);
  return { ...ruleJudgement("requirements", passed, blockers), cautions };
}

export async function addedSentences(before: Task, after: Task): Promise<string[]> {
  const textOf = async (task: Task): Promise<string> =>
    [...(await instructionsOf(task)).values()].join("\n\n");
  return sentencesNotIn(await textOf(after), await textOf(before));
}

async function instructionsOf(task: Task): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const { instructionFile: file } of task.steps) {
    const isThere = task.files.some(({ path }) => path === file);
    texts.set(file, isThere ? await readTaskText(task, file) : "");
  }
  return texts;
}

async function testsOf(task: Task): Promise<string> {
  const steps = await Promise.all(task.steps.map((taskStep) => TestCode.read(task, taskStep)));
  const files = new Map(steps.flatMap((code) => code.files.map(({ file, text }) => [file, text])));
  return [...files.values()].join("\n");
}

/** None where the task is at fault, such as by not building: its verification says that. */
async function outputsOf(runtime: Runtime, task: Task, operation: Operation): Promise<SeenFile[]> {
  if (!hasOracle(task)) return [];
  return withExperiments(runtime, task, operation, async (experiments) => {
    const outputs: SeenFile[] = [];
    for (const index of task.steps.keys())
      outputs.push(...(await new ContainerBench(experiments, index).grade(REFERENCE)).left);
    return outputs;
  }).catch((error: unknown) => {
    if (isTaskFault(toFailure(error))) return [];
    throw error;
  });
}
