import { TRAINER } from "../../policy/setup";
import { outsidePolicy } from "../../policy/spec";
import type { EpisodeHost } from "../../rollout/host";
import type { Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import { Catalogue } from "./catalogue";
import { Episodes, type EpisodeSetting } from "./episodes";
import { Gate } from "./gate";
import { requireToken } from "./guard";
import type { Tally } from "./journal";
import { routesOf } from "./routes";

export const SERVE_DEFAULTS = {
  address: "127.0.0.1",
  port: 8000,
  episodes: 64,
  idleTimeoutSec: 600,
  maxMessageKb: 1024,
  policy: TRAINER,
};

export interface ServeRequest extends Pick<EpisodeSetting, "harness" | "limits" | "onTrial"> {
  tasks: Task[];
  /** Hands out the lineages of `tasks` by their schedule, and reports the rewards to it. */
  isScheduled?: boolean;
  /** The name that the episodes are recorded under. */
  policy?: string;
  address?: string;
  /** 0 takes any free port. */
  port?: number;
  token?: string;
  idleTimeoutSec?: number;
  maxMessageKb?: number;
}

export interface RunningServer {
  url: string;
  taskCount: number;
  /** It grows as episodes end. */
  tally: Tally;
  /** Ends every episode, removes its containers, and gives the folders of the jobs. */
  stop(): Promise<string[]>;
}

/** Offers tasks over OpenEnv, to at most `host.jobs` clients at once. */
export async function startServer(
  host: EpisodeHost,
  request: ServeRequest,
  operation: Operation,
): Promise<RunningServer> {
  const { address = SERVE_DEFAULTS.address, port = SERVE_DEFAULTS.port } = request;
  requireToken(address, request.token);
  const identity = await outsidePolicy(request.policy ?? SERVE_DEFAULTS.policy, host.workspace);
  const catalogue = await Catalogue.open(host.workspace, request.tasks, !!request.isScheduled);
  await host.check(request.tasks);
  const stopping = new AbortController();
  const { harness, limits, onTrial } = request;
  const episodes = new Episodes(
    { host, catalogue, identity, harness, limits, onTrial },
    { ...operation, signal: stopping.signal },
  );
  const { token, idleTimeoutSec, maxMessageKb } = request;
  const gate = new Gate(episodes, routesOf(episodes, catalogue), {
    token,
    capacity: host.jobs,
    idleTimeoutSec: idleTimeoutSec ?? SERVE_DEFAULTS.idleTimeoutSec,
    maxBytes: (maxMessageKb ?? SERVE_DEFAULTS.maxMessageKb) * 1024,
  });
  return {
    url: await gate.listen(address, port),
    taskCount: catalogue.tasks.length,
    tally: episodes.journal.tally,
    async stop() {
      const closed = gate.close();
      stopping.abort();
      await closed;
      await episodes.journal.close();
      return episodes.journal.jobs;
    },
  };
}
