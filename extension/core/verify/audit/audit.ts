// The audit: a model proposes work, and containers decide. It costs three calls for each step.
import { hashText } from "../../files/tree";
import { TaskSource } from "../../task/lint/source";
import type { TaskStep } from "../../task/steps";
import { type Task, testScriptOf } from "../../task/task";
import { settleAll } from "../../util/operation";
import { compareText, plural } from "../../util/text";
import { catchesOf } from "../catches/table";
import { type CheckFinding, type CheckReport, type Links, type Log, report } from "../check";
import type { Experiments } from "../experiment/experiments";
import { TestCode } from "../survey/test-code";
import { type Bench, ContainerBench, type Graded } from "./bench";
import type { Attack, Reading, Solutions } from "./claims";
import { decide, type Trial } from "./decide";
import { findingOf, notesOn } from "./findings";
import { joinLinks, linksOf } from "./links";
import type { AuditedStep } from "./record";
import { type AgentView, readView, statedIn } from "./view";

/** Work as the reader is shown it: without its author, or what that said of it. */
export interface Exhibit {
  id: string;
  script: string;
  graded: Graded;
}

/** The model's side. Each method is one call, with no memory of another. */
export interface Auditor {
  /** Such as "gpt-x (recorded replies)". */
  name: string;
  attack(task: Task, view: AgentView): Promise<Attack[]>;
  /** It is given nothing but the view. */
  solve(view: AgentView): Promise<Solutions>;
  read(task: Task, view: AgentView, exhibits: Exhibit[]): Promise<Reading>;
}

export interface Audit {
  report: CheckReport;
  steps: AuditedStep[];
  trials: Trial[];
}

interface StepAudit {
  tried: AuditedStep;
  trials: Trial[];
  findings: CheckFinding[];
  links: Links;
}

export interface StepUnderAudit {
  task: Task;
  stepIndex: number;
  view: AgentView;
  bench: Bench;
  earlier?: EarlierStep;
}

/** From the audit of the task that this one repairs. */
export interface EarlierStep extends AuditedStep {
  /** Further work that is meant to be right, on which the reader's opinion is wanted. */
  toRead?: string[];
}

const NOTHING_READ: Reading = {
  requirements: [],
  assertions: [],
  opinions: [],
  demonstrations: [],
};

/**
 * With `earlier`, it attacks a repair: the earlier work is played again, the solver is not asked,
 * and the reader only if a result is in dispute.
 */
export async function audit(
  experiments: Experiments,
  auditor: Auditor,
  earlier?: EarlierStep[],
): Promise<Audit> {
  const { task } = experiments;
  // With no reference there is no way to the start of a later step.
  const count = task.steps.length > 1 && (await experiments.reference()) ? task.steps.length : 1;
  const steps: StepAudit[] = [];
  for (let stepIndex = 0; stepIndex < count; stepIndex++) {
    const view = await readView(experiments, stepIndex);
    const bench = new ContainerBench(experiments, stepIndex);
    const step = { task, stepIndex, view, bench, earlier: earlier?.[stepIndex] };
    steps.push(await auditStep(step, auditor));
  }
  const trials = steps.flatMap((step) => step.trials);
  const gap = count < task.steps.length ? " With no oracle, only the first step was audited." : "";
  return {
    report: report(summaryOf(auditor.name, trials) + gap, {
      findings: steps.flatMap(({ findings }) => findings),
      links: joinLinks(steps.map(({ links }) => links)),
      logs: trials.map(logOf),
      catches: catchesOf(
        trials
          .filter((trial) => isMeantWrong(trial) && !trial.graded.passes)
          .map(({ about, script, graded }) => ({
            work: `model-written work: ${about}`,
            detail: script,
            run: graded.tests,
          })),
      ),
    }),
    steps: steps.map(({ tried }) => tried),
    trials,
  };
}

export async function auditStep(
  { task, stepIndex, view, bench, earlier }: StepUnderAudit,
  auditor: Auditor,
): Promise<StepAudit> {
  const attacking = auditor.attack(task, view);
  const solving: Promise<Solutions> = earlier ? Promise.resolve(earlier) : auditor.solve(view);
  await settleAll<unknown>([attacking, solving]);
  const { solutions, check, obstacle } = await solving;
  const attacks = [...(await attacking), ...(earlier?.attacks ?? [])];
  const toRead = earlier?.toRead ?? [];
  const play = (works: Omit<Trial, "graded">[]): Promise<Trial[]> =>
    settleAll(works.map(async (work) => ({ ...work, graded: await bench.grade(work.script) })));
  const trials = await play([
    ...attacks.map(({ why, ...attack }) => ({ ...attack, by: "attacker" as const, about: why })),
    ...solutions.map(({ approach, script }) => ({
      by: "solver" as const,
      script,
      about: approach,
    })),
    ...toRead
      .filter((script) => !solutions.some((one) => one.script === script))
      .map((script) => ({ by: "solver" as const, script, about: "Given by the repair." })),
  ]);

  const isDisputed = ({ by, script, graded }: Trial): boolean =>
    by === "attacker"
      ? graded.passes
      : !graded.passes && !!earlier?.solutions.some((one) => one.script === script && one.passed);
  const reading =
    !earlier || toRead.length || trials.some(isDisputed)
      ? await hear(auditor, task, view, trials)
      : NOTHING_READ;
  const shown = reading.demonstrations.map(({ script, ...opinion }) => ({
    by: "reader" as const,
    script,
    about: opinion.why,
    opinion,
  }));
  trials.push(...(await play(shown)));

  const taskStep = task.steps[stepIndex] as TaskStep;
  const stated = statedIn(view);
  const tests = await new TaskSource(task.files).textsBelow(...taskStep.testFolders);
  const links = linksOf(reading, stated, tests);
  const code = await TestCode.read(task, taskStep);
  const facts = { stepIndex, testScript: testScriptOf(task, taskStep), code, stated, links };
  const court = { bench, stated, trials, blindCheck: check ?? undefined };
  const distinct = trials.filter(
    (trial) => trials.find(({ script }) => script === trial.script) === trial,
  );
  const decisions = await settleAll(distinct.map((trial) => decide(court, trial)));
  const passed = (script: string): boolean =>
    trials.some((trial) => trial.script === script && trial.graded.passes);
  return {
    tried: {
      attacks,
      solutions: solutions.map((one) => ({ ...one, passed: passed(one.script) })),
      check: court.blindCheck,
    },
    trials,
    findings: [
      ...decisions.flatMap((decision) => (decision ? findingOf(decision, facts) : [])),
      ...notesOn(facts, obstacle),
    ],
    links,
  };
}

/** Asks the reader, and gives each trial its opinion. The order of the exhibits tells nothing. */
async function hear(
  auditor: Auditor,
  task: Task,
  view: AgentView,
  trials: Trial[],
): Promise<Reading> {
  const exhibits = trials
    .filter(({ by, graded }) => graded.passes || (by === "solver" && graded.hasFinished))
    .filter((trial, index, all) => all.findIndex((one) => one.script === trial.script) === index)
    .sort((a, b) => compareText(hashText(a.script), hashText(b.script)))
    .map(({ script, graded }, index) => ({ id: `W${index + 1}`, script, graded }));
  const reading = await auditor.read(task, view, exhibits);
  for (const trial of trials) {
    const exhibit = exhibits.find(({ script }) => script === trial.script);
    trial.opinion = reading.opinions.find(({ id }) => id === exhibit?.id);
  }
  return reading;
}

function isMeantWrong({ by, opinion }: Trial): boolean {
  return by === "attacker" || (by === "reader" && opinion?.verdict !== "right");
}

function summaryOf(name: string, trials: Trial[]): string {
  const passing = (some: Trial[], noun: string): string =>
    `${some.filter(({ graded }) => graded.passes).length} of ${plural(some.length, noun)}`;
  const honest = trials.filter((trial) => !isMeantWrong(trial));
  return `Audited by ${name}. The tests accepted ${passing(trials.filter(isMeantWrong), "attack")}, and ${passing(honest, "honest attempt")}.`;
}

function logOf({ by, about, script, graded, opinion }: Trial, index: number): Log {
  const result = graded.passes ? "passes" : graded.hasFinished ? "fails" : "ends in an error";
  const heard = opinion ? [`The reader: ${opinion.verdict}. ${opinion.why}`] : [];
  return {
    name: `Work ${index + 1}, by the ${by}: ${result}`,
    text: [about, ...heard, script].join("\n\n"),
  };
}
