// One process in a pod, over the API's WebSocket. A frame's first byte names its channel.
import { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import * as z from "zod";

const CHANNELS = { input: 0, output: 1, errors: 2, status: 3, size: 4 } as const;
const FRAME_BYTES = 32 * 1024;

/** Pings keep a load balancer from dropping a quiet shell, and find a connection that has died. */
const PING_EVERY_MS = 20_000;
const MOST_SILENT_PINGS = 4;

const ANNOUNCED_EXIT = /envwright-exit (\d+)\n/;
/** As on Docker, the last output has this long to arrive. */
const LINGER_MS = 2000;

/**
 * A node reports an exit only once no process holds the output open, which a background process may
 * do for ever. So this script also reports the exit, on standard error.
 */
export function announcingExit(script: string): string {
  return `(${script}); set -- $?; echo "envwright-exit $1" >&2; exit "$1"`;
}

const statusSchema = z.object({
  status: z.string(),
  message: z.string().optional(),
  details: z
    .object({
      causes: z.array(z.object({ reason: z.string().optional(), message: z.string() })).default([]),
    })
    .optional(),
});

/** `fault` says why there is no exit code. Both are unset if we closed the stream ourselves. */
export interface Ending {
  exitCode?: number;
  fault?: string;
}

/** Write to the process's input, and read its output. */
export class ExecStream extends Duplex {
  readonly ended: Promise<Ending>;
  /** What went to standard error. */
  errors = "";
  private readonly status: Buffer[] = [];
  private silentPings = 0;
  private linger?: NodeJS.Timeout;
  private announced?: Ending;

  constructor(private readonly socket: WebSocket) {
    super();
    const pings = setInterval(() => this.ping(), PING_EVERY_MS).unref();
    socket.on("message", (frame: Buffer) => this.receive(frame[0], frame.subarray(1)));
    socket.on("pong", () => (this.silentPings = 0));
    this.ended = new Promise((resolve) => {
      socket.on("close", () => {
        clearInterval(pings);
        clearTimeout(this.linger);
        resolve(
          this.announced ?? (this.destroyed ? {} : endingOf(Buffer.concat(this.status).toString())),
        );
        this.push(null);
      });
    });
  }

  resize(columns: number, rows: number): void {
    this.send(CHANNELS.size, Buffer.from(JSON.stringify({ Width: columns, Height: rows })));
  }

  override _read(): void {
    this.socket.resume();
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    for (let start = 0; start < chunk.length; start += FRAME_BYTES) {
      this.send(CHANNELS.input, chunk.subarray(start, start + FRAME_BYTES));
    }
    done();
  }

  override _destroy(_error: Error | null, done: () => void): void {
    this.socket.terminate();
    done();
  }

  private receive(channel: number | undefined, data: Buffer): void {
    this.silentPings = 0;
    if (!data.length || this.destroyed) return;
    if (channel === CHANNELS.output && !this.push(data)) this.socket.pause();
    if (channel === CHANNELS.status) this.status.push(data);
    if (channel !== CHANNELS.errors) return;
    this.errors = (this.errors + data.toString()).slice(-2000);
    const code = ANNOUNCED_EXIT.exec(this.errors)?.[1];
    if (code === undefined) return;
    this.linger ??= setTimeout(() => {
      this.announced = { exitCode: Number(code) };
      this.socket.terminate();
    }, LINGER_MS);
  }

  private send(channel: number, data: Buffer): void {
    if (this.socket.readyState === this.socket.OPEN)
      this.socket.send(Buffer.concat([Buffer.of(channel), data]));
  }

  private ping(): void {
    if (this.socket.readyState !== this.socket.OPEN || this.socket.isPaused) return;
    if (++this.silentPings > MOST_SILENT_PINGS) this.socket.terminate();
    else this.socket.ping();
  }
}

function endingOf(text: string): Ending {
  try {
    const { status, message = "it failed", details } = statusSchema.parse(JSON.parse(text));
    const code = details?.causes.find(({ reason }) => reason === "ExitCode")?.message;
    if (status === "Success") return { exitCode: 0 };
    return code ? { exitCode: Number(code) } : { fault: message };
  } catch {
    return { fault: "it closed in the middle of a command" };
  }
}
