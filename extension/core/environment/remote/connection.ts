import { on, once } from "node:events";
import type { WebSocket } from "ws";
import * as z from "zod";
import { EnvwrightError, messageOf } from "../../errors/errors";
import { timerMs } from "../../util/operation";
import { shorten } from "../../util/text";
import { parseAction } from "../environment";
import { type RemoteServer, unreachable } from "./server";

const HANDSHAKE_TIMEOUT_MS = 30_000;
const GOODBYE_TIMEOUT_MS = 2000;
const MAX_REPLY_BYTES = 64 * 1024 ** 2;

const resultSchema = z.object({
  observation: z.record(z.string(), z.unknown()),
  reward: z.union([z.number(), z.boolean().transform(Number)]).nullish(),
  done: z.boolean().default(false),
});

const replySchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("observation"), data: resultSchema }),
  z.object({
    type: z.literal("error"),
    data: z.object({
      message: z.string(),
      code: z.string().default("UNKNOWN"),
      errors: z.array(z.object({ loc: z.array(z.unknown()), msg: z.string() })).catch([]),
    }),
  }),
]);

export type RemoteResult = z.infer<typeof resultSchema>;
export type RemoteReply = z.infer<typeof replySchema>;

/** One session on an OpenEnv server. Each request has one reply. */
export class RemoteConnection {
  /** Listens from the start, since a server that is full says so before it is asked. */
  private readonly replies: AsyncIterator<unknown[], unknown>;

  private constructor(
    private readonly server: RemoteServer,
    private readonly socket: WebSocket,
  ) {
    socket.on("error", () => undefined);
    this.replies = on(socket, "message", { close: ["close"] });
  }

  static async open(server: RemoteServer, signal: AbortSignal): Promise<RemoteConnection> {
    const { WebSocket } = await import("ws");
    const socket = new WebSocket(`${server.url.replace(/^http/, "ws")}/ws`, {
      headers: server.headers,
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
      maxPayload: MAX_REPLY_BYTES,
    });
    const connection = new RemoteConnection(server, socket);
    try {
      await once(socket, "open", { signal });
      return connection;
    } catch (error) {
      socket.terminate();
      signal.throwIfAborted();
      throw unreachable(server, error);
    }
  }

  async request(
    type: "reset" | "step",
    data: object,
    { timeoutSec, signal }: { timeoutSec: number; signal: AbortSignal },
  ): Promise<RemoteReply> {
    signal.throwIfAborted();
    let cause = "it closed the connection";
    const hangUp = (): void => this.socket.terminate();
    const timer = setTimeout(() => {
      cause = `it gave no answer in ${timeoutSec} s`;
      hangUp();
    }, timerMs(timeoutSec));
    signal.addEventListener("abort", hangUp);
    this.socket.send(JSON.stringify({ type, data }), () => undefined);
    const next = await this.replies.next().catch((error: unknown) => {
      cause = messageOf(error);
    });
    clearTimeout(timer);
    signal.removeEventListener("abort", hangUp);
    signal.throwIfAborted();
    if (next?.done === false) return this.read(String(next.value[0]));
    throw new EnvwrightError(
      "connection-lost",
      `The OpenEnv server at ${this.server.url} was lost: ${cause}.`,
      "See the server's log. If it is only slow, raise the step timeout.",
    );
  }

  /** Waits for the server to close, so that its session is free for the next episode. */
  async close(): Promise<void> {
    if (this.socket.readyState === this.socket.OPEN) {
      this.socket.send(JSON.stringify({ type: "close" }), () => undefined);
      const signal = AbortSignal.timeout(GOODBYE_TIMEOUT_MS);
      await once(this.socket, "close", { signal }).catch(() => undefined);
    }
    this.socket.terminate();
  }

  private read(text: string): RemoteReply {
    const { data } = replySchema.safeParse(parseAction(text));
    if (data) return data;
    throw new EnvwrightError(
      "bad-reply",
      `The reply of ${this.server.url} is no OpenEnv observation.`,
      "Check that the url is that of an OpenEnv server.",
      { detail: shorten(text, 500) },
    );
  }
}
