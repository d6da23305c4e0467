// The loop for one task: observe, diagnose, write, validate.
import path from "node:path";
import { EnvwrightError } from "../errors/errors";
import { isInside } from "../files/files";
import { loadHarness } from "../harness/load";
import type { Worklog } from "../propose/ask";
import type { Attempt } from "../review/proposals/proposal";
import { findTasks } from "../task/discover";
import { loadTask, type Task } from "../task/task";
import { readTestTable } from "../verify/earned/test-table";
import { writeCandidate } from "./candidate";
import type { DesignInput, DesignResult, Revision } from "./design/designer";
import { diagnose, failingTests } from "./design/diagnose";
import { SYSTEM_PROMPT, userPrompt } from "./design/prompts";
import { askWith } from "./design/question";
import { readReply } from "./design/reply";
import { findRoute } from "./design/route";
import { designByRules } from "./design/rules";
import type { RigJournal, Skip } from "./journal";
import { evaluateCandidate, measure, type MeasureOptions } from "./measure/evaluate";
import { observe, type RolloutWithSteps } from "./measure/rollouts";
import type { RolloutSampler } from "./measure/sampler";
import { BATCH, describeScores, rateOf, screenTarget } from "./measure/target-test";
import { whyUnearned } from "./measure/unearned";
import {
  isSuccess,
  type RigRecord,
  type Rollout,
  type Route,
  scored,
  type Symptom,
  type TargetResult,
} from "./record";
import { describeTarget, type Target } from "./target";

export const MOST_ROUNDS = 5;
const MOST_OTHERS = 12;

interface RoundsOptions {
  sampler: RolloutSampler;
  journal: RigJournal;
  /** The model that designs. Without one, the rules do. */
  worklog?: Worklog;
  revision?: Revision;
  heldOut?: Task[];
  force?: boolean;
  draft?: boolean;
  /** Saves the journal and shows progress. `round` is 0 during the baseline. */
  checkpoint: (round: number, message: string) => Promise<void>;
}

/** Works on the journal's record until a round succeeds or none is left. Gives why it stopped. */
export async function runRounds(options: RoundsOptions): Promise<Skip> {
  const { sampler, journal, revision, draft } = options;
  const { record } = journal.entry;
  const { host, task } = sampler.options;
  const { workspace } = host;
  const measuring = (round: number): MeasureOptions => ({
    record,
    label: `round ${round}`,
    onProgress: (message) => options.checkpoint(round, message),
  });
  const unearned = async (): Promise<Skip | undefined> =>
    options.force || revision || record.rounds.length ? undefined : whyUnearned(sampler, record);
  const before = await unearned();
  if (before) return before;
  await recallRollouts(sampler, record);
  const ruling = draft ? judgeRecorded(record) : await observeBaseline(sampler, measuring(0));
  const side = ruling.outcome;
  const after = record.baseline.length > record.reused && (await unearned());
  if (after) return after;
  const reason = revision ? undefined : reasonToSkip(record.target, measuredIn(record), ruling);
  if (reason) return { reason };

  const baseline = await observe(workspace, measuredIn(record));
  const studied = record.studied && (await observe(workspace, record.studied));
  if (!record.diagnosis.length)
    record.diagnosis = await diagnosisOf(sampler, record, studied ?? baseline);
  const others = await siblingsOf(sampler, options.heldOut);
  const { max_steps: maxSteps } = workspace.settings.run;
  const route = async (): Promise<Route> => {
    if (record.route) return record.route;
    await options.checkpoint(record.rounds.length + 1, "finding the steps that a Stage can do");
    return (record.route = await findRoute(sampler.options));
  };
  const input = {
    ...record,
    task,
    maxSteps,
    baseline,
    studied,
    side,
    others,
    revision,
    findRoute: route,
  };
  for (;;) {
    const last = record.rounds.at(-1);
    if (last && draft) return { reason: "A draft is written." };
    if (last && !last.finished) {
      const harness = await loadHarness(await writeCandidate(workspace, task, last.design));
      await evaluateCandidate(sampler, harness, last, measuring(record.rounds.length));
      last.finished = true;
      await journal.save();
    }
    if (last && isSuccess(last)) return { reason: "A candidate met the target." };
    if (record.rounds.length >= MOST_ROUNDS)
      return { reason: `No candidate met the target in ${MOST_ROUNDS} rounds.` };

    const latest = await observe(workspace, last?.rollouts.slice(0, BATCH) ?? []);
    const { diagnosis = [], ...answer } = await design(options, { ...input, latest });
    if (!record.diagnosis.some(({ kind }) => kind === "model"))
      record.diagnosis.unshift(...diagnosis);
    if ("reason" in answer) return answer;
    record.rounds.push({ ...answer, checks: [], rollouts: [], blockers: [], finished: false });
    await journal.save();
  }
}

async function recallRollouts(sampler: RolloutSampler, record: RigRecord): Promise<void> {
  if (record.diagnoseFrom && !record.studied) {
    const rollouts = await sampler.existingRollouts(record.diagnoseFrom);
    if (!rollouts.length) {
      throw new EnvwrightError(
        "no-rollouts",
        `${record.diagnoseFrom} has no current rollouts of this task to diagnose from.`,
        "Run or import some, or name a policy that has rates.",
        { action: { kind: "list-rates" } },
      );
    }
    record.studied = rollouts;
  }
  if (!record.baseline.length) {
    record.baseline = await sampler.existingRollouts();
    record.reused = record.baseline.length;
  }
}

/** A draft may have no rollouts but those that it is diagnosed from. */
function measuredIn({ baseline, studied = [] }: RigRecord): Rollout[] {
  return baseline.length ? baseline : studied;
}

/** For a draft, which runs no rollout. */
function judgeRecorded(record: RigRecord): TargetResult {
  const scores = scored(measuredIn(record));
  if (!scores.length) {
    throw new EnvwrightError(
      "no-rollouts",
      `A draft is made from recorded rollouts, and ${record.policy.name} has no current ones of this task.`,
      "Run or import some, or diagnose from a policy that has rates.",
      { action: { kind: "list-rates" } },
    );
  }
  if (record.target.kind === "weakness") return { outcome: "high", confirmed: false };
  return screenTarget({ ...record, baseRate: rateOf(scores) }, scores);
}

async function diagnosisOf(
  sampler: RolloutSampler,
  { diagnoseFrom }: RigRecord,
  rollouts: RolloutWithSteps[],
): Promise<Symptom[]> {
  const { host, task } = sampler.options;
  // A script or a simulation fails the tests that it never got to, which says nothing of the task.
  const trials = (await sampler.existingTrials(diagnoseFrom)).filter(({ policy }) =>
    ["model", "recorded"].includes(policy.kind),
  );
  const table = await readTestTable(task, trials);
  const tests = failingTests(table, rollouts, (folder) => host.workspace.relative(folder));
  return [...diagnose(rollouts), ...tests];
}

async function observeBaseline(
  sampler: RolloutSampler,
  options: MeasureOptions,
): Promise<TargetResult> {
  const { record } = options;
  // A weakness is judged against the baseline, so the baseline itself cannot be.
  const exactly = record.target.kind === "weakness" ? BATCH : undefined;
  const result = await measure(sampler, record.baseline, { ...options, exactly });
  return !exactly && result ? result : { outcome: "high", confirmed: false };
}

function reasonToSkip(
  target: Target,
  baseline: Rollout[],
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

/** For a model, each round is a new conversation that holds all earlier rounds, so it can resume. */
async function design(
  { sampler, journal, worklog, checkpoint, draft }: RoundsOptions,
  input: DesignInput,
): Promise<DesignResult> {
  const { budget } = sampler.options;
  const round = input.rounds.length + 1;
  // Checked once a round and not for each repair, so that any budget gets further with each resume.
  budget.require({ rollouts: draft ? 0 : BATCH });
  await checkpoint(round, "writing a candidate");
  if (!worklog) return designByRules(input);
  const onAttempt = ({ objections: [objection], reply = "", ...cost }: Attempt): Promise<void> => {
    const refused = objection && { reply, problem: objection.message };
    const { tokens = null, estimatedTokens } = cost;
    journal.entry.record.calls.push({ round, tokens, estimatedTokens, refused });
    budget.charge(cost);
    return journal.save();
  };
  const read = (reply: string): Promise<DesignResult> => readReply(reply, input);
  const user = await userPrompt(input);
  return askWith(worklog, { system: SYSTEM_PROMPT, user, read, onAttempt });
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
