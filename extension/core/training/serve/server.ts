import { TRAINER } from "../../policy/setup";
import { outsidePolicy } from "../../policy/spec";
import type { EpisodeHost } from "../../rollout/host";
import type { Operation } from "../../util/operation";
import { Catalogue, type CatalogueRequest } from "./catalogue";
import { Episodes, type EpisodeSetting } from "./episodes";
import { requireToken } from "./guard";
import type { ServedTotals } from "./journal";
import { Listener } from "./listener";
import { routesOf } from "./routes";

export const SERVE_DEFAULTS = {
  address: "127.0.0.1",
  port: 8000,
  episodes: 64,
  idleTimeoutSec: 600,
  maxMessageKb: 1024,
  policy: TRAINER,
};

export interface ServeRequest extends CatalogueRequest, Pick<EpisodeSetting, "limits" | "onTrial"> {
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
  tally: ServedTotals;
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
  const catalogue = await Catalogue.open(host.workspace, request, operation);
  await host.check(request.tasks);
  const stopping = new AbortController();
  const { harness, limits, onTrial } = request;
  const episodes = new Episodes(
    { host, catalogue, identity, harness, limits, onTrial },
    { ...operation, signal: stopping.signal },
  );
  const { token, idleTimeoutSec, maxMessageKb } = request;
  const listener = new Listener(episodes, routesOf(episodes, catalogue), {
    token,
    capacity: host.jobs,
    idleTimeoutSec: idleTimeoutSec ?? SERVE_DEFAULTS.idleTimeoutSec,
    maxBytes: (maxMessageKb ?? SERVE_DEFAULTS.maxMessageKb) * 1024,
  });
  return {
    url: await listener.listen(address, port),
    taskCount: catalogue.tasks.length,
    tally: episodes.journal.tally,
    async stop() {
      const closed = listener.close();
      stopping.abort();
      await closed;
      await episodes.journal.close();
      return episodes.journal.jobs;
    },
  };
}
