import type { Model } from "../model/model";
import { storedSpec } from "../policy/policy";
import type { Proposal } from "../review/proposals/proposal";
import { readProposal } from "../review/proposals/store";
import type { Agent } from "../rollout/agent";
import type { EpisodeHost } from "../rollout/host";
import { policyNameOf } from "../runs/rates/choose-policy";
import type { Task } from "../task/task";
import type { TaskTracker } from "../task/tracker";
import { EnvwrightError, type Failure, toFailure } from "../errors/errors";
import type { Operation } from "../util/operation";
import { hashText } from "../files/tree";
import { Budget, type BudgetLimits, OVER_BUDGET } from "../propose/budget";
import { trackFromNow } from "../propose/journal";
import type { Watcher } from "../propose/run";
import type { Revision } from "./design/designer";
import { worklogFor } from "./design/question";
import { type RigJournal, rigJournals, type Skip } from "./journal";
import { RolloutSampler } from "./measure/sampler";
import { propose } from "./propose";
import { MOST_ROUNDS, runRounds } from "./rounds";
import type { Preset, Target } from "./target";

/** The budget is for all the tasks, and counts the tokens of both the policy and the designer. */
export interface RigRequest extends BudgetLimits, Watcher {
  tasks: Task[];
  policy: Agent;
  /** By default the workspace's band of pass rates. */
  target?: Target;
  preset?: Preset;
  /** Without one, the rules design. `spec` is what `--model` takes, and is kept for a revision. */
  designer?: { model: Model; spec: string };
  seed?: number;
  /** Another policy, as `--policy` takes it. The diagnosis is made from the rollouts that it has. */
  diagnoseFrom?: string;
  revision?: Revision;
  /** No Chain may add these: skills are learned from all that a rollout did. */
  heldOut?: Task[];
  /** Also rigs a task whose zeros are not earned. */
  force?: boolean;
  /** Proposes the first candidate from recorded rollouts, and runs none. */
  draft?: boolean;
}

/** Paths are relative to the workspace. */
interface Outcomes {
  proposals: Proposal[];
  /** Tasks that gave no proposal. `record` is the file that has all that was tried. */
  skipped: (Skip & { task: string; record: string })[];
  errors: { task: string; failure: Failure }[];
  /** Tasks that were not finished when the budget ran out. The same request goes on with them. */
  unfinished: string[];
}

export interface RigResult extends Outcomes {
  /** `hasEstimate`: a model gave no count, so its tokens were estimated from the text. */
  spent: Pick<Budget, "rollouts" | "tokens" | "hasEstimate">;
}

/**
 * Rigs the tasks one after another. After a cancel, an error or the end of the budget, the same
 * request resumes: it gives the proposals that are done, and goes on with the rest.
 */
export async function rig(
  host: EpisodeHost,
  request: RigRequest,
  operation: Operation,
): Promise<RigResult> {
  if (request.target?.kind === "weakness" && !request.designer) {
    throw new EnvwrightError(
      "no-model",
      "The rules cannot read a weakness that is named in words.",
      "Name a model to design with.",
      { action: { kind: "set-option", option: "model" } },
    );
  }
  await host.check(request.tasks);
  const folders = request.tasks.map(({ folder }) => folder);
  const tracker = await trackFromNow(host.workspace, folders);
  const budget = new Budget(request);
  const work = { host, request, tracker, budget, operation };
  const result: Outcomes = { proposals: [], skipped: [], errors: [], unfinished: [] };
  const journals: RigJournal[] = [];
  for (const task of request.tasks) {
    const path = host.workspace.relative(task.folder);
    try {
      const journal = await openJournal(work, task);
      journals.push(journal);
      const outcome = await rigTask(work, task, journal);
      const record = host.workspace.relative(journal.file);
      if ("id" in outcome) result.proposals.push(outcome);
      else result.skipped.push({ task: path, ...outcome, record });
    } catch (error) {
      if (operation.signal.aborted) {
        const message = "The work so far is kept. Rig the same again to go on.";
        operation.report({ type: "note", message });
        throw error;
      }
      const failure = toFailure(error);
      if (failure.code === OVER_BUDGET) result.unfinished.push(path);
      else result.errors.push({ task: path, failure });
    }
  }
  if (!result.errors.length && !result.unfinished.length) {
    for (const journal of journals) await journal.save({ closed: true });
  }
  const { rollouts, tokens, hasEstimate } = budget;
  return { ...result, spent: { rollouts, tokens, hasEstimate } };
}

interface Work {
  host: EpisodeHost;
  request: RigRequest;
  tracker: TaskTracker;
  budget: Budget;
  operation: Operation;
}

/** Also finds the journal that the task has under an earlier path, or from the first release. */
async function openJournal(
  { host: { workspace }, request, tracker }: Work,
  task: Task,
): Promise<RigJournal> {
  const { policy, preset = "confirmed", designer, seed = 0, revision } = request;
  const target = request.target ?? { kind: "rate", band: workspace.settings.band };
  const diagnoseFrom =
    request.diagnoseFrom && (await policyNameOf(request.diagnoseFrom, workspace));
  const asked = {
    target,
    preset,
    policy: policy.identity,
    model: designer && storedSpec(designer.spec),
    seed,
    diagnoseFrom,
  };
  const modes = (["force", "draft"] as const).filter((mode) => request[mode]);
  const keyOf = (...facts: unknown[]): string =>
    hashText(JSON.stringify([...facts, revision, ...modes])).slice(0, 16);
  const here = workspace.relative(task.folder);
  const places = [here, ...(tracker.at(task.folder)?.earlier ?? []).map(({ path }) => path)];
  // The first release hashed every byte of a task, and knew no set-ups.
  const askedThen = { ...asked, policy: { ...asked.policy, setup: undefined } };
  const earlierKeys = places.flatMap((place) => [
    keyOf(place, task.hash, asked),
    keyOf(place, tracker.firstFilesHash(task), askedThen),
  ]);
  const key = keyOf(here, task.hash, asked);
  const journals = rigJournals(workspace);
  for (const id of [key, ...earlierKeys]) {
    const journal = await journals.read(id);
    if (!journal || journal.entry.closed) continue;
    // A task in a candidate's Chain may have moved too.
    for (const piece of journal.entry.record.rounds.flatMap(({ design }) => design.pieces)) {
      if (piece.kind === "chain")
        piece.task = tracker.trace({ path: piece.task })?.path ?? piece.task;
    }
    return journal;
  }
  const nothing = { baseline: [], reused: 0, diagnosis: [], calls: [], rounds: [] };
  const record = { version: 1 as const, key, ...asked, ...nothing };
  return journals.begin(key, { version: 1, record, closed: false });
}

/** Gives the proposal, or why there is none. */
async function rigTask(
  { host, request, budget, operation }: Work,
  task: Task,
  journal: RigJournal,
): Promise<Proposal | Skip> {
  const { record, outcome } = journal.entry;
  if (outcome && "reason" in outcome) return outcome;
  // If that proposal has been deleted since, the record is enough to write it again.
  const earlier =
    outcome && (await readProposal(host.workspace, outcome.proposal).catch(() => undefined));
  if (earlier) return earlier;

  const { tasks, policy, designer } = request;
  const stages = MOST_ROUNDS + 1;
  const checkpoint = async (round: number, news: string): Promise<void> => {
    await journal.save();
    const message = `${task.name}, ${round ? `round ${round}` : "baseline"}: ${news}`;
    const done = tasks.indexOf(task) * stages + round;
    operation.report({ type: "progress", done, total: tasks.length * stages, message });
  };
  const sampler = new RolloutSampler({ host, task, policy, seed: record.seed, budget, operation });
  const worklog = designer && worklogFor(designer.model, operation);
  const skip = await runRounds({ ...request, sampler, journal, worklog, checkpoint });
  const proposal = await propose(host.workspace, task, record, worklog?.record.author);
  await journal.save({ outcome: proposal ? { proposal: proposal.id } : skip });
  if (proposal) request.onProposal?.(proposal);
  return proposal ?? skip;
}
