// OpenEnv's plain HTTP side. As in its reference server, a call here has an environment of its own.
import * as z from "zod";
import { plural } from "../../util/text";
import { VERSION } from "../../util/version";
import type { Catalogue } from "./catalogue";
import type { ClientPlayer } from "./client-player";
import type { Episodes } from "./episodes";
import {
  NO_EPISODE,
  observationSchema,
  readRequest,
  type ResetRequest,
  resetSchema,
  type Result,
  stateSchema,
  terminalActionSchema,
} from "./protocol";
import { readAction } from "./session";

export interface Route {
  method: "GET" | "POST";
  path: string;
  summary: string;
  startsEpisode?: boolean;
  answer: (body: unknown, hungUp: AbortSignal) => unknown;
}

const stepSchema = resetSchema.extend({ action: z.record(z.string(), z.unknown()) });
const rpcSchema = z
  .object({ id: z.union([z.string(), z.number()]).optional(), method: z.string().optional() })
  .catch({});

export function routesOf(episodes: Episodes, { tasks }: Catalogue): Route[] {
  async function inFreshEpisode(
    request: ResetRequest,
    hungUp: AbortSignal,
    then?: (player: ClientPlayer) => Promise<Result>,
  ): Promise<Result> {
    const episode = await episodes.start(request, { isRecorded: false });
    const abandon = (): Promise<void> => episode.abandon("its HTTP call is over");
    hungUp.addEventListener("abort", () => void abandon());
    try {
      hungUp.throwIfAborted();
      const opening = await episode.player.opening();
      return then ? await then(episode.player) : opening;
    } finally {
      await abandon();
    }
  }
  const get = (path: string, summary: string, answer: () => unknown): Route => ({
    method: "GET",
    path,
    summary,
    answer,
  });
  const routes: Route[] = [
    get("/health", "Whether the server is up", () => ({ status: "healthy" })),
    get("/metadata", "What is served", () => ({
      name: "envwright",
      description: `Complete the task that the first observation states. This server has ${plural(tasks.length, "task")}.`,
      version: VERSION,
    })),
    get("/schema", "The JSON Schemas of an action, an observation and the state", () => ({
      action: z.toJSONSchema(terminalActionSchema),
      observation: z.toJSONSchema(observationSchema),
      state: z.toJSONSchema(stateSchema),
    })),
    get("/tasks", "The tasks that a reset may name", () => ({ tasks })),
    get("/state", "The state before any episode. Episodes live on /ws.", () => NO_EPISODE),
    get("/openapi.json", "This description", () => describe(routes)),
    {
      method: "POST",
      path: "/reset",
      summary: "The first observation of a fresh episode, which then ends",
      startsEpisode: true,
      answer: (body, hungUp) => inFreshEpisode(readRequest(resetSchema, body), hungUp),
    },
    {
      method: "POST",
      path: "/step",
      summary: "One action in a fresh episode, which then ends",
      startsEpisode: true,
      answer(body, hungUp) {
        const { action, ...request } = readRequest(stepSchema, body);
        return inFreshEpisode(request, hungUp, (player) => player.act(readAction(action, player)));
      },
    },
    {
      method: "POST",
      path: "/mcp",
      summary: "JSON-RPC. The server offers no tools.",
      answer(body) {
        const { id = null, method } = rpcSchema.parse(body);
        const error = { code: -32601, message: "This server has no tools. Play on /ws." };
        return {
          jsonrpc: "2.0",
          id,
          ...(method === "tools/list" ? { result: { tools: [] } } : { error }),
        };
      },
    },
  ];
  return routes;
}

function describe(routes: Route[]): object {
  const responses = { 200: { description: "A JSON object" } };
  const paths = routes.map(({ method, path, summary }): [string, object] => [
    path,
    { [method.toLowerCase()]: { summary, responses } },
  ]);
  // OpenEnv reads the version of its own standard from here.
  const info = { title: "Envwright", version: "1.0.0" };
  return { openapi: "3.1.0", info, paths: Object.fromEntries(paths) };
}
