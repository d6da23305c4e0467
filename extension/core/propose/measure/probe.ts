import { describeFailure, EnvwrightError, type Failure } from "../../errors/errors";
import { policyOr } from "../../policy/spec";
import type { Judgement, Proposal } from "../../review/proposals/proposal";
import { changeProposal } from "../../review/proposals/store";
import type { ProposerContext } from "../../review/proposals/validate";
import type { Agent } from "../../rollout/agent";
import { noteCost } from "../../rollout/estimate";
import { inContainers } from "../../rollout/host";
import { runJob } from "../../rollout/job";
import { openPolicy } from "../../rollout/open-policy";
import type { Job } from "../../runs/jobs/jobs";
import { policyNameOf } from "../../runs/rates/choose-policy";
import { type Statistics, statisticsOf } from "../../runs/rates/statistics";
import { formatErrors } from "../../runs/wording";
import type { Task } from "../../task/task";
import { groupBy } from "../../util/group";
import type { Operation } from "../../util/operation";
import type { Workspace } from "../../workspace/workspace";
import { loadParent, parentOf } from "../rewrite/propose";
import { readMeasured } from "./rates";

/** As many as the papers measure a task with. */
export const USUAL_PROBES = 8;

/** The policy that the user chose, else `stored`. A recording is of the writer's replies only. */
export function policyFor(
  { runtime, access, policy }: ProposerContext,
  stored: string,
): Promise<Agent> {
  return openPolicy(policyOr(policy, stored), runtime.workspace, { ...access, record: undefined });
}

/** Gives each task `trials` current rollouts of a policy, by running only those that it lacks. */
export async function probeTasks(
  context: ProposerContext,
  tasks: Task[],
  spec: string,
  operation: Operation,
): Promise<void> {
  const { runtime, trials = USUAL_PROBES } = context;
  const { workspace } = runtime;
  const policy = await policyFor(context, spec);
  const distinct = [...new Map(tasks.map((task) => [task.folder, task])).values()];
  const rateOf = await readMeasured(workspace, distinct, policy.identity);
  for (const [lacking, some] of groupBy(distinct, (task) => trials - (rateOf(task)?.trials ?? 0))) {
    if (lacking <= 0) continue;
    const request = { tasks: some, policy, trials: lacking };
    await noteCost(workspace, request, operation);
    const job = await runJob(inContainers(runtime), request, operation);
    context.onProbed?.(job);
    const { failure, ...statistics } = outcomeOf(workspace, [job]);
    if (!failure) continue;
    const message = `Not counted: ${formatErrors(statistics)}. ${describeFailure(failure)}`;
    operation.report({ type: "note", message, action: failure.action });
  }
}

/** What the jobs of a probe came to, with the first of their errors. */
export function outcomeOf(
  { settings }: Workspace,
  jobs: Job[],
): Statistics & { failure?: Failure } {
  const trials = jobs.flatMap((job) => job.trials);
  const failure = trials.find((trial) => trial.failure)?.failure;
  return { ...statisticsOf(trials, settings.band), failure };
}

/** Each under the name that it has or will have. */
export async function loadParentAndChild(
  workspace: Workspace,
  proposal: Proposal,
): Promise<[Task, Task]> {
  const { path: accepted, folder, target } = proposal;
  const child = await loadParent(workspace.resolve(accepted ?? folder), accepted ?? target);
  return [(await parentOf(workspace, proposal)).task, child.task];
}

export function noPolicy(): EnvwrightError {
  return new EnvwrightError("which-policy", "No policy is named to probe with.", "Name one.", {
    action: { kind: "set-option", option: "policy" },
  });
}

/** Gives a way to look up the tasks' rates. It probes only where the user asked for trials. */
async function measure(
  context: ProposerContext,
  tasks: Task[],
  spec: string,
  operation: Operation,
): ReturnType<typeof readMeasured> {
  const { workspace } = context.runtime;
  if (context.trials) await probeTasks(context, tasks, spec, operation);
  const policy = await policyNameOf(context.policy?.text ?? spec, workspace, context.access);
  return readMeasured(workspace, tasks, policy);
}

export async function measureChild(
  context: ProposerContext,
  proposal: Proposal,
  planned: string | undefined,
  operation: Operation,
): Promise<Pick<Judgement, "before" | "after">> {
  const spec = context.policy?.text ?? planned;
  if (spec === undefined) {
    if (context.trials) throw noPolicy();
    return {};
  }
  const [parent, child] = await loadParentAndChild(context.runtime.workspace, proposal);
  const rateOf = await measure(context, [parent, child], spec, operation);
  return { before: rateOf(parent), after: rateOf(child) };
}

/** Writes the current rates into those of the proposals' validations that are current too. */
export async function recordRates(
  context: ProposerContext,
  proposals: Proposal[],
  spec: string,
  operation: Operation,
): Promise<void> {
  const { workspace } = context.runtime;
  const pairs = new Map<string, [Task, Task]>();
  for (const proposal of proposals)
    pairs.set(proposal.id, await loadParentAndChild(workspace, proposal));
  const rateOf = await measure(context, [...pairs.values()].flat(), spec, operation);
  for (const [id, [parent, child]] of pairs) {
    await changeProposal(workspace, id, async ({ validation }, save) => {
      if (validation?.filesHash !== child.filesHash || validation.parentHash !== parent.hash)
        return;
      await save({ validation: { ...validation, before: rateOf(parent), after: rateOf(child) } });
    });
  }
}
