// The Rigger, skills and co-evolution. Paths are absolute, or as the user typed them.
import type { Runtime } from "../environment/runtime";
import { EnvwrightError } from "../errors/errors";
import { type ModelAccess, openModel } from "../model/open";
import type { ModelSpec } from "../model/spec";
import { bestSkills } from "../policy/retrieve";
import { readSkills, type Skill } from "../policy/skills";
import type { PolicySpec } from "../policy/spec";
import { acceptClean } from "../review/proposals/accept-clean";
import { coevolve, type CoevolveRequest } from "../rigger/coevolution/coevolve";
import type { Coevolution } from "../rigger/coevolution/record";
import { instructionOf } from "../rigger/design/prompt-parts";
import { rig, type RigRequest, type RigResult } from "../rigger/rig";
import { type CompareRequest, compareSkills, type Comparison } from "../rigger/skills/compare";
import { type Learned, learnSkills } from "../rigger/skills/learn";
import { inContainers } from "../rollout/host";
import { openPolicy } from "../rollout/open-policy";
import { loadTask } from "../task/task";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import { loadReadableTasks, loadTasks } from "./load-tasks";
import { policyOrDefault } from "./policies";

export { WITH_SKILLS } from "../policy/skills";
export { DEFAULT_ROUNDS } from "../rigger/coevolution/coevolve";
export { listCoevolutions } from "../rigger/coevolution/record";
export { viewRig } from "../rigger/report/view";
export { HELD_OUT_TRIALS } from "../rigger/skills/compare";
export { describeGain, gainOver } from "../rigger/skills/gain";
export { parseBand, PRESETS } from "../rigger/target";

export interface LearnInput {
  paths: string[];
  /** By default the one in the settings. */
  policy?: PolicySpec;
  /** Writes the harnesses and the skills. Without one, rules do. */
  model?: ModelSpec;
  /** A file to add that model's replies to. The policy's are not recorded. */
  record?: string;
  access?: ModelAccess;
}

type Opened = "tasks" | "heldOut" | "policy" | "designer" | "revision";

export type RigInput = LearnInput & Omit<RigRequest, Opened> & Pick<CoevolveRequest, "accept">;
export type CoevolveInput = LearnInput &
  Omit<CoevolveRequest, Opened | "draft"> & { heldOut: string[] };
export type CompareInput = Pick<LearnInput, "paths" | "policy"> & Omit<CompareRequest, Opened>;

async function openDesigner(
  workspace: Workspace,
  { model, record, access }: LearnInput,
): Promise<RigRequest["designer"]> {
  if (model) {
    return { spec: model.text, model: await openModel(model, workspace, { ...access, record }) };
  }
  if (!record) return undefined;
  throw new EnvwrightError(
    "nothing-to-record",
    "The rules call no model, so there is nothing to record.",
    "Name a model, or leave out the recording.",
    { action: { kind: "set-option", option: "model" } },
  );
}

/** The same input resumes. A task that cannot be read is among the errors. */
export async function rigTasks(
  runtime: Runtime,
  input: RigInput,
  operation: Operation,
): Promise<RigResult> {
  const { workspace } = runtime;
  const spec = policyOrDefault(workspace, input.policy);
  const policy = await openPolicy(spec, workspace, input.access);
  const designer = await openDesigner(workspace, input);
  const { tasks, unreadable } = await loadTasks(input.paths, { workspace, operation });
  const result = await rig(inContainers(runtime), { ...input, tasks, policy, designer }, operation);
  result.errors.unshift(...unreadable.map(({ path, failure }) => ({ task: path, failure })));
  if (input.accept) result.proposals = await acceptClean(workspace, result.proposals);
  return result;
}

/** The same input resumes. */
export async function coevolveTasks(
  runtime: Runtime,
  input: CoevolveInput,
  operation: Operation,
): Promise<Coevolution> {
  const { workspace } = runtime;
  const opened = {
    policy: policyOrDefault(workspace, input.policy),
    designer: await openDesigner(workspace, input),
    tasks: await loadReadableTasks(input.paths, { workspace, operation }),
    heldOut: await loadReadableTasks(input.heldOut, { workspace, operation }),
  };
  return coevolve(inContainers(runtime), { ...input, ...opened }, operation);
}

export async function learnFromRollouts(
  workspace: Workspace,
  input: LearnInput,
  operation: Operation,
): Promise<Learned> {
  const policy = policyOrDefault(workspace, input.policy).text;
  const model = (await openDesigner(workspace, input))?.model;
  const tasks = await loadReadableTasks(input.paths, { workspace, operation });
  return learnSkills(workspace, { tasks, policy, model }, operation);
}

/** With a task, only the skills that a policy would get for it. */
export async function listSkills(workspace: Workspace, task?: string): Promise<Skill[]> {
  const skills = await readSkills(workspace);
  if (task === undefined) return skills;
  return bestSkills(skills, await instructionOf(await loadTask(workspace.locate(task))));
}

export async function compareWithSkills(
  runtime: Runtime,
  input: CompareInput,
  operation: Operation,
): Promise<Comparison> {
  const { workspace } = runtime;
  const policy = policyOrDefault(workspace, input.policy);
  const tasks = await loadReadableTasks(input.paths, { workspace, operation });
  return compareSkills(inContainers(runtime), { ...input, tasks, policy }, operation);
}
