import pLimit from "p-limit";
import type { WebSocket } from "ws";
import * as z from "zod";
import { type Action, SUBMIT } from "../../environment/environment";
import { actionSchema } from "../../runs/jobs/records";
import { EnvwrightError } from "../../errors/errors";
import { timerMs } from "../../util/operation";
import type { ClientPlayer } from "./client-player";
import type { Episodes, ServedEpisode } from "./episodes";
import {
  errorData,
  NO_EPISODE,
  parseMessage,
  ProtocolError,
  readRequest,
  resetSchema,
  terminalActionSchema,
} from "./protocol";

const MOST_WAITING_MESSAGES = 32;
const GOODBYE_TIMEOUT_MS = 2000;

const messageSchema = z.object({ type: z.unknown().optional(), data: z.unknown().optional() });

export function readAction(data: unknown, { isTerminal }: ClientPlayer): Action {
  if (!isTerminal) return readRequest(actionSchema, data);
  const { command, submit } = readRequest(terminalActionSchema, data);
  return submit ? SUBMIT : { command };
}

/** Tells the client why, and hangs up on one that does not answer the goodbye. */
export function dismiss(socket: WebSocket, error?: ProtocolError): void {
  if (error)
    socket.send(JSON.stringify({ type: "error", data: errorData(error) }), () => undefined);
  socket.close();
  setTimeout(() => socket.terminate(), GOODBYE_TIMEOUT_MS).unref();
}

/** One connection, which has one episode at a time. Its messages are answered in order. */
export class Session {
  /** Resolves once the connection is closed, and its episode cleared away. */
  readonly ended: Promise<void>;
  private episode?: ServedEpisode;
  private endedBecause?: string;
  private idleTimer?: NodeJS.Timeout;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly socket: WebSocket,
    private readonly episodes: Episodes,
    private readonly idleTimeoutSec: number,
  ) {
    socket.on("message", (data: Buffer) => this.receive(data.toString()));
    socket.on("error", (error) => this.end(`its connection failed (${error.message})`));
    this.ended = new Promise((resolve) => socket.once("close", resolve)).then(() => {
      this.end("its client left");
      return this.inTurn(() => this.episode?.abandon("its client left"));
    });
    this.watchIdleness();
  }

  get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  expel(why: string): void {
    if (this.isOpen) dismiss(this.socket, new ProtocolError("SESSION_ERROR", `Closed: ${why}.`));
    this.end(why);
  }

  private end(why: string): void {
    clearTimeout(this.idleTimer);
    this.endedBecause ??= why;
    void this.episode?.abandon(why);
  }

  private watchIdleness(): void {
    if (this.endedBecause || this.inTurn.pendingCount) return;
    const why = `its client was idle for ${this.idleTimeoutSec} s`;
    this.idleTimer = setTimeout(() => this.expel(why), timerMs(this.idleTimeoutSec));
  }

  private receive(text: string): void {
    if (this.endedBecause) return;
    if (this.inTurn.pendingCount >= MOST_WAITING_MESSAGES) {
      this.expel("its client sent on and on without waiting for answers");
      return;
    }
    void this.inTurn(async () => {
      if (this.endedBecause) return;
      clearTimeout(this.idleTimer);
      const reply = await this.answer(text).catch((error: unknown) => ({
        type: "error",
        data: errorData(error),
      }));
      this.watchIdleness();
      // Waiting for the write keeps a client that never reads from filling the memory.
      if (reply) await new Promise((sent) => this.socket.send(JSON.stringify(reply), sent));
    });
  }

  private async answer(text: string): Promise<object | undefined> {
    const { type, data } = readRequest(messageSchema, parseMessage(text));
    switch (type) {
      case "reset":
        return { type: "observation", data: await (await this.reset(data)).opening() };
      case "step": {
        const player = this.episode?.player;
        if (player)
          return { type: "observation", data: await player.act(readAction(data, player)) };
        throw new EnvwrightError("not-started", "There is no episode yet.", "Send a reset first.");
      }
      case "state":
        return { type: "state", data: this.episode?.state() ?? NO_EPISODE };
      case "close":
        dismiss(this.socket);
        this.end("its client left");
        return undefined;
      default:
        throw new ProtocolError("UNKNOWN_TYPE", "The types are reset, step, state and close.");
    }
  }

  private async reset(data: unknown): Promise<ClientPlayer> {
    const request = readRequest(resetSchema, data ?? {});
    const earlier = this.episode;
    // The earlier episode survives a request that names no task of ours.
    this.episode = await this.episodes.start(request);
    if (this.endedBecause) this.end(this.endedBecause);
    await earlier?.abandon("its client asked for another");
    return this.episode.player;
  }
}
