// Any agent of Harbor as a policy. Each episode is one trial of the real Harbor.
import pLimit from "p-limit";
import { isSubmit } from "../environment/environment";
import type { Grade } from "../environment/grade";
import { toFailure } from "../errors/errors";
import { refuseUnkeptBudgets } from "../harbor/config";
import { Harbor, type HarborTrial } from "../harbor/trial";
import type { ModelAccess } from "../model/open";
import { providerOf, scriptOf } from "../policy/harbor";
import { costOf } from "../policy/model-policy";
import { skillsPrompt } from "../policy/retrieve";
import type { PolicyPlan } from "../policy/spec";
import type { Ending, Limits } from "../runs/jobs/records";
import type { AtifStep } from "../runs/trajectory/atif";
import { actionOfCall } from "../runs/trajectory/steps";
import { NO_CONSENT } from "../sandbox/sandbox";
import { isRemote, noContainer } from "../task/remote";
import { readInstruction, type Task } from "../task/task";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import type { Agent, AgentEpisode } from "./agent";
import { type Episode, episodeOf } from "./episode";
import { checkCarriable, withHarborTask } from "./harbor-harness";
import { judgeByReplay, needsJudging, unjudged } from "./harbor-judge";
import type { EpisodeHost } from "./host";

type HarborPlan = Extract<PolicyPlan, { type: "harbor" }>;

/** A hosted sandbox may run hundreds of trials at once, and this machine could not replay as many. */
const REPLAYS_AT_ONCE = 8;

export function harborAgent(plan: HarborPlan, workspace: Workspace, access: ModelAccess): Agent {
  const { identity, choice, origin, skills } = plan;
  const { settings } = workspace;
  const provider = providerOf(choice, access);
  const prices = new Map(Object.entries(settings.prices));
  const { model = "" } = choice;
  const price = prices.get(model) ?? prices.get(model.replace(/^[^/]*\//, ""));
  const replays = pLimit(REPLAYS_AT_ONCE);
  const opened = new WeakMap<EpisodeHost, Harbor>();

  function harborOn(host: EpisodeHost): Harbor {
    const consent = host.runtime?.consent ?? NO_CONSENT;
    const harbor = opened.get(host) ?? new Harbor({ choice, origin, provider, settings, consent });
    opened.set(host, harbor);
    return harbor;
  }

  async function judge(
    host: EpisodeHost,
    episode: AgentEpisode,
    trial: HarborTrial,
    operation: Operation,
  ): Promise<Grade> {
    if (scriptOf(choice) || !needsJudging(trial)) return trial.grade;
    const absent = await host.check([episode.task]).then(() => undefined, toFailure);
    if (absent)
      return unjudged(trial.grade, "That needs a container engine of Envwright's own.", operation);
    return replays(() =>
      judgeByReplay(host, { ...episode, agent: choice.agent, trial }, operation),
    );
  }

  /** The server has refused a key that Harbor was never given. */
  function withKeyRemedy(grade: Grade, { runtime }: EpisodeHost): Grade {
    const { keyName: variable } = provider;
    if (!grade.failure) return grade;
    if (grade.failure.code !== "model-key" || runtime?.consent.variables.includes(variable))
      return grade;
    const remedy = `Harbor gets the key in ${variable} only with your consent.`;
    return {
      ...grade,
      failure: { ...grade.failure, remedy, action: { kind: "allow-host-access", variable } },
    };
  }

  async function adviceFor(task: Task): Promise<string | undefined> {
    const [first] = task.steps;
    return skills && first && skillsPrompt(skills, await readInstruction(task, first));
  }

  async function run(
    host: EpisodeHost,
    episode: AgentEpisode,
    operation: Operation,
  ): Promise<Episode> {
    const { task, limits, addStep } = episode;
    if (isRemote(task.config)) throw noContainer();
    const start = performance.now();
    const advice = await adviceFor(task);
    const trial = await withHarborTask(
      host,
      { ...episode, agent: choice.agent },
      operation,
      (subject) => harborOn(host).run({ ...subject, advice, addStep }, operation),
    );
    const grade = withKeyRemedy(await judge(host, episode, trial, operation), host);
    const { promptTokens, completionTokens, costUsd } = trial.spending;
    const isPriced = price && promptTokens !== null && completionTokens !== null;
    const turns = trial.legs.flatMap((steps = []) =>
      steps.filter((step) => step.source === "agent" && !step.is_copied_context),
    );
    return episodeOf(grade, {
      ending: grade.failure ? "error" : endingOf(trial, turns, limits),
      steps: turns.length,
      promptTokens,
      completionTokens,
      costUsd: costUsd ?? (isPriced ? costOf({ promptTokens, completionTokens }, price) : null),
      seconds: Math.round(performance.now() - start) / 1000,
    });
  }

  return {
    identity,
    needsSolution: scriptOf(choice) === "oracle",
    price,
    checkBudgets: (budgets) => {
      refuseUnkeptBudgets(choice, budgets);
    },
    async check(host, { tasks, harness }) {
      if (harness) checkCarriable(tasks, harness, choice.agent);
      await harborOn(host).check();
    },
    run,
  };
}

function endingOf({ ending, task, grade }: HarborTrial, turns: AtifStep[], limits: Limits): Ending {
  const { maxSteps = Infinity, maxTimeSec = Infinity, agentTimeoutMultiplier = 1 } = limits;
  const ownSec = task.steps[grade.stepGrades.length - 1]?.agent.timeoutSec ?? Infinity;
  if (ending === "timeout" && maxTimeSec < ownSec * agentTimeoutMultiplier) return "max-time";
  if (ending) return ending;
  const lastCalls = turns.at(-1)?.tool_calls ?? [];
  if (lastCalls.some((call) => isSubmit(actionOfCall(call) ?? {}))) return "submitted";
  return turns.length >= maxSteps ? "max-steps" : "finished";
}
