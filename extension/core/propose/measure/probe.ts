import path from "node:path";
import { EnvwrightError } from "../../errors/errors";
import type { Judgement, Proposal } from "../../review/proposals/proposal";
import { changeProposal } from "../../review/proposals/store";
import type { ProposerContext } from "../../review/proposals/validate";
import { noteCost } from "../../rollout/estimate";
import { inContainers } from "../../rollout/host";
import { runJob } from "../../rollout/job";
import { openPolicy } from "../../rollout/open-policy";
import { policyNameOf } from "../../runs/rates/choose-policy";
import { loadTask, type Task } from "../../task/task";
import { groupBy } from "../../util/group";
import type { Operation } from "../../util/operation";
import type { Workspace } from "../../workspace/workspace";
import { readMeasured } from "./rates";
import { policyOr } from "../../policy/spec";

/** As many as the papers measure a task with. */
export const USUAL_PROBES = 8;

/** Gives each task `trials` current rollouts of a policy, by running only those that it lacks. */
export async function probeTasks(
  { runtime, access, policy: chosen, trials = USUAL_PROBES }: ProposerContext,
  tasks: Task[],
  spec: string,
  operation: Operation,
): Promise<void> {
  const { workspace } = runtime;
  const options = { ...access, record: undefined };
  const policy = await openPolicy(policyOr(chosen, spec), workspace, options);
  const distinct = [...new Map(tasks.map((task) => [task.folder, task])).values()];
  const rateOf = await readMeasured(workspace, distinct, policy.identity);
  for (const [lacking, some] of groupBy(distinct, (task) => trials - (rateOf(task)?.trials ?? 0))) {
    if (lacking <= 0) continue;
    const request = { tasks: some, policy, trials: lacking };
    await noteCost(workspace, request, operation);
    await runJob(inContainers(runtime), request, operation);
  }
}

/** The parent and the child, each under the name that it has or will have. */
export async function loadParentAndChild(
  workspace: Workspace,
  proposal: Proposal,
): Promise<[Task, Task]> {
  const named = async (folder: string, place: string): Promise<Task> => ({
    ...(await loadTask(workspace.resolve(folder))),
    name: path.basename(place),
  });
  return [
    await named(proposal.parentFolder, proposal.parent.path),
    await named(proposal.path ?? proposal.folder, proposal.target),
  ];
}

type Rates = Pick<Judgement, "before" | "after">;

async function ratesOf(workspace: Workspace, family: [Task, Task], policy: string): Promise<Rates> {
  const rateOf = await readMeasured(workspace, family, policy);
  return { before: rateOf(family[0]), after: rateOf(family[1]) };
}

export function noPolicy(): EnvwrightError {
  return new EnvwrightError(
    "which-policy",
    "No policy is named to probe with.",
    "Name one (--policy on the command line).",
  );
}

/** The rates of a proposal's parent and child. It probes only where the user asked for trials. */
export async function measureChild(
  context: ProposerContext,
  proposal: Proposal,
  planned: string | undefined,
  operation: Operation,
): Promise<Rates> {
  const { workspace } = context.runtime;
  const spec = context.policy?.text ?? planned;
  if (spec === undefined) {
    if (context.trials) throw noPolicy();
    return {};
  }
  const family = await loadParentAndChild(workspace, proposal);
  if (context.trials) await probeTasks(context, family, spec, operation);
  return ratesOf(workspace, family, await policyNameOf(spec, workspace, context.access));
}

/** Writes the current rates into the proposals' validations, probing first where trials are given. */
export async function recordRates(
  context: ProposerContext,
  proposals: Proposal[],
  spec: string,
  operation: Operation,
): Promise<void> {
  const { workspace } = context.runtime;
  const families = new Map<string, [Task, Task]>();
  for (const proposal of proposals)
    families.set(proposal.id, await loadParentAndChild(workspace, proposal));
  const tasks = [...families.values()].flat();
  if (context.trials) await probeTasks(context, tasks, spec, operation);
  const rateOf = await readMeasured(
    workspace,
    tasks,
    await policyNameOf(context.policy?.text ?? spec, workspace, context.access),
  );
  for (const [id, [parent, child]] of families) {
    await changeProposal(workspace, id, async ({ validation }, save) => {
      if (validation?.filesHash !== child.filesHash || validation.parentHash !== parent.hash)
        return;
      await save({ validation: { ...validation, before: rateOf(parent), after: rateOf(child) } });
    });
  }
}
