// The Rigger's part in the review: validating a harness that may have been edited, and revising it.
import type { Runtime } from "../environment/runtime";
import { findingIn } from "../harness/lint";
import { type Harness, loadHarness } from "../harness/load";
import { HARNESS_FILE } from "../harness/spec";
import { openModel } from "../model/open";
import { isSameSetup } from "../policy/setup";
import { policyFor } from "../propose/measure/probe";
import { modelFor } from "../propose/writer";
import type { Judgement, Proposal } from "../review/proposals/proposal";
import type { Proposer, ProposerContext } from "../review/proposals/validate";
import type { EpisodeHost } from "../rollout/host";
import { findingFrom } from "../task/finding";
import { loadTask } from "../task/task";
import { EnvwrightError, toFailure } from "../errors/errors";
import { readText } from "../files/files";
import type { Operation } from "../util/operation";
import { listTree } from "../files/tree";
import { broken, evaluateCandidate, measure } from "./measure/evaluate";
import { Budget } from "../propose/budget";
import { BATCH } from "./measure/target-test";
import { judgementOf } from "./report/judgement";
import { RolloutSampler } from "./measure/sampler";
import { type Evaluation, recordOf } from "./record";
import { rig } from "./rig";

/** `hostOf` says where a runtime's episodes take place. */
export function riggerProposer(hostOf: (runtime: Runtime) => EpisodeHost): Proposer {
  return {
    validate: (context, ...rest) => validate(hostOf(context.runtime), context, ...rest),
    revise: (context, ...rest) => revise(hostOf(context.runtime), context, ...rest),
  };
}

async function validate(
  host: EpisodeHost,
  context: ProposerContext,
  proposal: Proposal,
  operation: Operation,
): Promise<Judgement> {
  const { workspace } = host;
  const record = recordOf(proposal);
  const evaluation: Evaluation = { checks: [], rollouts: [], blockers: [] };
  let harness: Harness;
  try {
    harness = await loadHarness(proposal.folder, { placedAt: workspace.resolve(proposal.target) });
  } catch (error) {
    const failure = toFailure(error);
    const findings = [findingIn(proposal.folder, findingFrom(failure, "fail"))];
    evaluation.checks.push({ name: "static", status: "fail", message: failure.message, findings });
    evaluation.blockers.push(broken(failure.message, failure.line));
    return judgementOf(record, evaluation);
  }

  const task = await loadTask(workspace.resolve(proposal.parent.path));
  await host.check([task]);
  const policy = await policyFor(context, record.policy.name);
  const budget = new Budget();
  const sampler = new RolloutSampler({ host, task, policy, seed: record.seed, budget, operation });
  let done = 0;
  const onProgress = (message: string): void =>
    operation.report({ type: "progress", done, total: Math.max(4, ++done), message });
  const isSame =
    task.hash === proposal.parent.hash &&
    isSameSetup(policy.identity, record.policy) &&
    policy.identity.hash === record.policy.hash;
  // A draft may have been made without a baseline.
  const baseline =
    isSame && record.baseline.length >= BATCH ? record.baseline : await sampler.existingRollouts();
  const now = { ...record, policy: policy.identity, baseline };
  await measure(sampler, baseline, { record: now, label: "round 0", exactly: BATCH, onProgress });
  const label = `validation ${harness.hash}`;
  const options = { record: now, label, exactly: context.trials, onProgress };
  await evaluateCandidate(sampler, harness, evaluation, options);
  return judgementOf(now, evaluation);
}

async function revise(
  host: EpisodeHost,
  context: ProposerContext,
  proposal: Proposal,
  comment: string,
  operation: Operation,
): Promise<Proposal> {
  const { workspace } = host;
  const record = recordOf(proposal);
  const spec = modelFor(context, record.model ?? workspace.settings.forge.model);
  if (!spec) {
    throw new EnvwrightError(
      "no-model",
      "The rules wrote this harness, and they cannot read a comment.",
      "Name a model to revise it, or edit the files yourself and validate.",
      { action: { kind: "set-option", option: "model" } },
    );
  }
  const model = await openModel(spec, workspace, context.access);
  const request = {
    ...record,
    tasks: [await loadTask(workspace.resolve(proposal.parent.path))],
    policy: await policyFor(context, record.policy.name),
    seed: record.seed + 1,
    designer: { model, spec: spec.text },
    revision: { comment, files: await designFiles(proposal.folder) },
  };
  const { proposals, skipped, errors } = await rig(host, request, operation);
  if (proposals[0]) return proposals[0];
  if (errors[0]) throw EnvwrightError.from(errors[0].failure);
  throw new EnvwrightError(
    "no-revision",
    skipped[0]?.reason ?? "",
    "Word the comment another way, or edit the files yourself.",
  );
}

/** harness.json and the Stage and hook files, without the typings beside them. */
async function designFiles(folder: string): Promise<Record<string, string>> {
  const entries = (await listTree(folder)).filter(
    (entry) =>
      entry.kind === "file" &&
      (entry.path === HARNESS_FILE || /(?<!\.d)\.([cm]?[jt]s|sh)$/.test(entry.path)),
  );
  const texts = entries.map(async (entry) => [entry.path, await readText(entry.absolute)] as const);
  return Object.fromEntries(await Promise.all(texts));
}
