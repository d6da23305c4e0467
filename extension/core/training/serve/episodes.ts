// Starts the episodes that clients ask for, and sees each to its end.
import { randomInt, randomUUID } from "node:crypto";
import type { EnvironmentWrapper } from "../../environment/environment";
import type { Policy, PolicyIdentity } from "../../policy/policy";
import { withJobSetup } from "../../policy/setup";
import { resolveLimits, runEpisode } from "../../rollout/episode";
import type { EpisodeHost } from "../../rollout/host";
import { runTrial } from "../../rollout/trial";
import { turnByTurn } from "../../rollout/turn-by-turn";
import { type JobPlan, type Limits, RECORD_VERSION, taskRef } from "../../runs/jobs/records";
import type { Trial } from "../../runs/jobs/trials";
import type { Task } from "../../task/task";
import { describeFailure, EnvwrightError, toFailure } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import type { Catalogue } from "./catalogue";
import { ClientPlayer } from "./client-player";
import { Journal, type ServedTotals } from "./journal";
import type { ResetRequest, State } from "./protocol";

export interface EpisodeSetting {
  host: EpisodeHost;
  catalogue: Catalogue;
  /** Whom the episodes count for. */
  identity: PolicyIdentity;
  harness?: EnvironmentWrapper;
  limits?: Limits;
  onTrial?: (trial: Trial, tally: ServedTotals) => void;
}

export interface ServedEpisode {
  player: ClientPlayer;
  state(): State;
  /** Ends it as an error, unless it is over. Resolves once its containers are gone. */
  abandon(why: string): Promise<void>;
}

type Ending = Parameters<ClientPlayer["finish"]>[0];

interface EpisodeSetup {
  task: Task;
  seed: number;
  policy: Policy;
  host: EpisodeHost;
}

export class Episodes {
  readonly journal: Journal;
  private readonly plan: JobPlan;

  constructor(
    private readonly setting: EpisodeSetting,
    private readonly operation: Operation,
  ) {
    const { host, catalogue, identity, harness, limits } = setting;
    const policy = this.policyOf(new ClientPlayer("", new AbortController().signal));
    this.plan = {
      version: RECORD_VERSION,
      tasks: catalogue.tasks,
      policy: withJobSetup(identity, host.workspace.settings, setting),
      harness: harness && taskRef(host.workspace, harness),
      trials: 1,
      seed: 0,
      limits: resolveLimits({ limits, policy, harness }, host.workspace.settings),
    };
    this.journal = new Journal(host.workspace, this.plan);
  }

  async start(request: ResetRequest, { isRecorded = true } = {}): Promise<ServedEpisode> {
    const task = await this.setting.catalogue.draw(request);
    const abandoned = new AbortController();
    const player = new ClientPlayer(task.name, abandoned.signal);
    const setup = {
      task,
      seed: request.seed ?? randomInt(2 ** 31),
      policy: this.policyOf(player),
      host: this.hostUntil(abandoned.signal),
    };
    let trial: string | null = null;
    const play = (): Promise<Ending> => {
      abandoned.signal.throwIfAborted();
      return isRecorded ? this.playRecorded(setup, (folder) => (trial = folder)) : this.play(setup);
    };
    const ended = this.setting.host
      .withSlot(play)
      .catch((error: unknown): Ending => ({
        reward: null,
        failure: toFailure(error),
        ending: "error",
      }))
      .then((ending) => player.finish(ending));
    const id = request.episode_id ?? randomUUID();
    return {
      player,
      state: () => ({
        episode_id: id,
        step_count: player.steps,
        task: task.name,
        done: player.isOver,
        trial,
      }),
      abandon(why) {
        const remedy = 'To have unfinished work graded, send {"submit": true} first.';
        abandoned.abort(
          new EnvwrightError("abandoned", `The episode was abandoned: ${why}.`, remedy),
        );
        return ended;
      },
    };
  }

  private policyOf(player: ClientPlayer): Policy {
    // What a client spends is not known here, so no budget for cost can stop it.
    const price = { input: 0, output: 0 };
    return { identity: this.setting.identity, needsSolution: false, price, start: () => player };
  }

  /** Only the environment hears of the end, so that the episode is still recorded, with its cause. */
  private hostUntil(signal: AbortSignal): EpisodeHost {
    const { host } = this.setting;
    return {
      ...host,
      open: (task, options, { report }) => {
        // The episode awaits this same build, and so learns of a failure.
        host.prepare?.(task, this.operation).catch(() => undefined);
        return host.open(task, options, { signal, report });
      },
    };
  }

  private async play({ host, ...setup }: EpisodeSetup): Promise<Ending> {
    const request = { ...setup, harness: this.setting.harness, limits: this.plan.limits };
    return (await runEpisode(host, request, this.operation)).outcome;
  }

  private async playRecorded(
    { host, task, seed, policy }: EpisodeSetup,
    onFolder: (folder: string) => void,
  ): Promise<Ending> {
    const { harness, catalogue, onTrial } = this.setting;
    const { workspace } = host;
    // A server that stops abandons its episodes, which a cancel would leave without a result.
    const lasting = { ...this.operation, signal: new AbortController().signal };
    const trial = await this.journal.record(workspace.relative(task.folder), (job, index) => {
      const seeded = { ...job, plan: { ...job.plan, episodeSeed: seed } };
      const onBegun = ({ folder }: Trial): void => onFolder(workspace.relative(folder));
      const setting = { host, job: seeded, policy: turnByTurn(policy), harness, onTrial: onBegun };
      return runTrial(setting, { task, index }, lasting);
    });
    onTrial?.(trial, this.journal.tally);
    if (trial.reward !== null) {
      await catalogue.takeReward(trial.task, trial.reward).catch((error: unknown) => {
        const message = `The schedule missed a reward. ${describeFailure(toFailure(error))}`;
        lasting.report({ type: "note", message });
      });
    }
    return { ...trial, ending: trial.ending ?? "error" };
  }
}
