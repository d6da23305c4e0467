// The loop for one task: observe, diagnose, write, validate.
import path from "node:path";
import { loadHarness } from "../harness/load";
import { findTasks } from "../task/discover";
import { loadTask, type Task } from "../task/task";
import { EnvwrightError } from "../errors/errors";
import { isInside } from "../files/files";
import { once } from "../util/operation";
import { evaluateCandidate, measure, type MeasureOptions } from "./measure/evaluate";
import { writeCandidate } from "./candidate";
import type { DesignInput, Designer, Revision } from "./design/designer";
import { diagnose } from "./design/diagnose";
import type { RigJournal, Skip } from "./journal";
import { BATCH, describeScores, rateOf, type Criteria } from "./measure/target-test";
import type { RolloutSampler } from "./measure/sampler";
import { observe } from "./measure/rollouts";
import { type RigRecord, type Rollout, type Round, type TargetResult, scored } from "./record";
import { describeTarget } from "./target";

export const MOST_ROUNDS = 5;
const MOST_OTHERS = 12;

export interface RoundsOptions {
  sampler: RolloutSampler;
  designer: Designer;
  journal: RigJournal;
  revision?: Revision;
  heldOut?: Task[];
  /** `round` is 0 during the baseline. */
  report: (round: number, message: string) => void;
}

export function criteriaOf({ target, preset, baseline }: RigRecord): Criteria {
  return { target, preset, baseRate: rateOf(scored(baseline)) };
}

export function isSuccess({ ruling, blockers }: Round): boolean {
  return ruling?.outcome === "met" && !blockers.length;
}

/** Works on the journal's record until a round succeeds. Otherwise it says why it stopped. */
export async function runRounds(options: RoundsOptions): Promise<Skip | undefined> {
  const { sampler, journal, revision } = options;
  const { record } = journal.entry;
  const { workspace } = sampler.options.host;
  if (record.diagnoseFrom) record.studied ??= await rolloutsOf(sampler, record.diagnoseFrom);
  const side = await observeBaseline(options);
  const skip = revision ? undefined : reasonToSkip(record, side);
  if (skip) return { reason: skip };

  const baseline = await observe(workspace, record.baseline);
  const studied = record.studied && (await observe(workspace, record.studied));
  if (!record.diagnosis.length) record.diagnosis = diagnose(studied ?? baseline);
  const others = once(() => siblingsOf(sampler, options.heldOut));
  for (;;) {
    const last = record.rounds.at(-1);
    if (last && !last.finished) await tryRound(options, last);
    if (last && isSuccess(last)) return undefined;
    if (record.rounds.length >= MOST_ROUNDS)
      return { reason: `No candidate met the target in ${MOST_ROUNDS} rounds.` };
    const stop = await designRound(options, {
      task: sampler.options.task,
      target: record.target,
      policy: record.policy,
      maxSteps: workspace.settings.run.max_steps,
      baseline,
      studied,
      side: side.outcome,
      diagnosis: record.diagnosis,
      rounds: record.rounds,
      latest: await observe(workspace, last?.rollouts.slice(0, BATCH) ?? []),
      others: await others(),
      revision,
    });
    if (stop) return stop;
  }
}

async function rolloutsOf(sampler: RolloutSampler, policyName: string): Promise<Rollout[]> {
  const rollouts = await sampler.existingRollouts(policyName);
  if (rollouts.length) return rollouts;
  throw new EnvwrightError(
    "no-rollouts",
    `${policyName} has no current rollouts of this task to diagnose from.`,
    "Run or import some, or name a policy that has rates.",
    { action: { kind: "list-rates" } },
  );
}

function measureOptions({ journal, report }: RoundsOptions, round: number): MeasureOptions {
  return {
    criteria: criteriaOf(journal.entry.record),
    label: `round ${round}`,
    async onProgress(message) {
      await journal.save();
      report(round, message);
    },
  };
}

async function observeBaseline(options: RoundsOptions): Promise<TargetResult> {
  const { record } = options.journal.entry;
  if (!record.baseline.length) {
    record.baseline = await options.sampler.existingRollouts();
    record.reused = record.baseline.length;
  }
  // A weakness is judged against the baseline, so the baseline itself cannot be.
  const isJudged = record.target.kind !== "weakness";
  const plan = { ...measureOptions(options, 0), exactly: isJudged ? undefined : BATCH };
  const ruling = await measure(options.sampler, record.baseline, plan);
  return isJudged && ruling ? ruling : { outcome: "high", confirmed: false };
}

function reasonToSkip(
  { target, baseline }: RigRecord,
  { outcome, confirmed }: TargetResult,
): string | undefined {
  const scores = scored(baseline);
  if (target.kind === "weakness" && rateOf(scores) === 0) {
    return "The policy loses every rollout already, so no harness can show the weakness to be fatal.";
  }
  if (outcome !== "met") return undefined;
  const sureness = confirmed ? "confirmed" : "unconfirmed";
  return `It has ${describeTarget(target)} already (${sureness}): ${describeScores(target, scores)}.`;
}

/** Adds a round to the record, or says why there is none. */
async function designRound(options: RoundsOptions, input: DesignInput): Promise<Skip | undefined> {
  const { sampler, designer, journal, report } = options;
  const { record } = journal.entry;
  const { budget } = sampler.options;
  const round = record.rounds.length + 1;
  // Checked once a round and not for each repair, so that any budget gets further with each resume.
  budget.require({ rollouts: BATCH });
  await journal.save();
  report(round, "writing a candidate");
  const answer = await designer(input, ({ objections: [objection], reply = "", ...cost }) => {
    const refused = objection && { reply, problem: objection.message };
    const { tokens = null, estimatedTokens } = cost;
    record.calls.push({ round, tokens, estimatedTokens, refused });
    budget.charge(cost);
    return journal.save();
  });
  const isFirstDiagnosis = !record.diagnosis.some(({ kind }) => kind === "model");
  if (isFirstDiagnosis) record.diagnosis.unshift(...(answer.diagnosis ?? []));
  if ("reason" in answer) return { reason: answer.reason, action: answer.action };
  record.rounds.push({
    design: answer.design,
    checks: [],
    rollouts: [],
    blockers: [],
    finished: false,
  });
  await journal.save();
  return undefined;
}

async function tryRound(options: RoundsOptions, round: Round): Promise<void> {
  const { sampler, journal } = options;
  const { host, task } = sampler.options;
  const harness = await loadHarness(await writeCandidate(host.workspace, task, round.design));
  await evaluateCandidate(
    sampler,
    harness,
    round,
    measureOptions(options, journal.entry.record.rounds.length),
  );
  round.finished = true;
  await journal.save();
}

/** The tasks beside this one, which a Chain may add. Unreadable and held-out ones are left out. */
async function siblingsOf(
  { options: { host, task } }: RolloutSampler,
  heldOut: Task[] = [],
): Promise<DesignInput["others"]> {
  const above = path.dirname(task.folder);
  if (!isInside(host.workspace.root, above)) return [];
  const folders = (await findTasks(above)).filter(
    (folder) => folder !== task.folder && path.dirname(folder) === above,
  );
  const tasks = await Promise.all(
    folders.slice(0, MOST_OTHERS).map((folder) => loadTask(folder).catch(() => undefined)),
  );
  return tasks.flatMap((other) =>
    other && !heldOut.some(({ hash }) => hash === other.hash)
      ? { task: other, path: host.workspace.relative(other.folder) }
      : [],
  );
}
