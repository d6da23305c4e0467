import { randomBytes } from "node:crypto";
import type { Duplex } from "node:stream";
import { BoundedBuffer } from "../util/bounded-buffer";
import { timerMs } from "../util/operation";

/** A record longer than this is a command's own output that happens to hold the mark. */
const MAX_RECORD_BYTES = 8 * 1024 ** 2;

export type ChannelEvent = { fields: string[] } | "timeout" | "closed";

/**
 * Splits a shell's output into that of its commands and our own records. A record is a random mark,
 * fields that end in NUL, and the mark again.
 */
export class ShellChannel {
  readonly mark = `envwright-${randomBytes(12).toString("hex")}`;
  private output: BoundedBuffer;
  private unread: Buffer = Buffer.alloc(0);
  private readonly records: string[][] = [];
  private isClosed = false;
  private wake?: () => void;

  constructor(
    private readonly stream: Duplex,
    private readonly maxOutputBytes: number,
  ) {
    this.output = new BoundedBuffer(maxOutputBytes);
    const close = (): void => {
      this.isClosed = true;
      this.wake?.();
    };
    stream
      .on("data", (chunk: Buffer) => this.receive(chunk))
      .on("end", close)
      .on("close", close);
  }

  send(line: string): void {
    this.stream.write(`${line}\n`);
  }

  /** `stop` ends the wait early, as a timeout. */
  async next(timeoutSec: number, signal: AbortSignal, stop?: AbortSignal): Promise<ChannelEvent> {
    if (!this.records.length && !this.isClosed && !signal.aborted && !stop?.aborted) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          signal.removeEventListener("abort", wake);
          stop?.removeEventListener("abort", wake);
          resolve();
        };
        const timer = setTimeout(wake, timerMs(timeoutSec));
        signal.addEventListener("abort", wake);
        stop?.addEventListener("abort", wake);
        this.wake = wake;
      });
    }
    signal.throwIfAborted();
    const fields = this.records.shift();
    if (fields) return { fields };
    return this.isClosed ? "closed" : "timeout";
  }

  /** What commands have printed since the last call. */
  takeOutput(): BoundedBuffer {
    const taken = this.output;
    this.output = new BoundedBuffer(this.maxOutputBytes);
    return taken;
  }

  close(): void {
    this.stream.destroy();
  }

  private receive(chunk: Buffer): void {
    const opening = `<${this.mark}\0`;
    const closing = `${this.mark}>\0`;
    this.unread = this.unread.length ? Buffer.concat([this.unread, chunk]) : chunk;
    for (;;) {
      const start = this.unread.indexOf(opening);
      // The end of a chunk may be the start of a mark.
      const plain = start < 0 ? Math.max(0, this.unread.length - opening.length) : start;
      this.pass(plain);
      const end = start < 0 ? -1 : this.unread.indexOf(closing);
      if (end < 0) break;
      this.records.push(this.unread.subarray(opening.length, end).toString().split("\0"));
      this.unread = this.unread.subarray(end + closing.length);
      this.wake?.();
    }
    if (this.unread.length > MAX_RECORD_BYTES) this.pass(this.unread.length);
  }

  private pass(bytes: number): void {
    this.output.push(this.unread.subarray(0, bytes));
    this.unread = this.unread.subarray(bytes);
  }
}
