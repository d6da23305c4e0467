import { type FileHandle, open } from "node:fs/promises";
import { writeAtomic } from "../../files/files";
import type { AtifHead, AtifStep } from "./atif";
import type { Spending } from "../rates/statistics";

export const TRAJECTORY_FILE = "agent/trajectory.json";
export const OPEN_STEPS = '"steps":[';

type Closing = Pick<AtifHead, "extra" | "final_metrics">;

export function finalMetrics(spent: Spending, steps: number): AtifHead["final_metrics"] {
  return {
    total_prompt_tokens: spent.promptTokens ?? undefined,
    total_completion_tokens: spent.completionTokens ?? undefined,
    total_cost_usd: spent.costUsd ?? undefined,
    total_steps: steps,
  };
}

function fieldsOf(object: object): string {
  return JSON.stringify(object).slice(1, -1);
}

/**
 * Keeps an ATIF file valid after every step, at a cost that does not grow with it: each step is
 * written over the file's closing line, with that line after it again.
 */
export class TrajectoryWriter {
  private handle: FileHandle | undefined;
  private closingAt = 0;
  private readonly closing: string;

  constructor(
    private readonly file: string,
    private readonly head: Pick<AtifHead, "schema_version" | "session_id" | "agent">,
    closing: Closing,
  ) {
    this.closing = closingLine(closing);
  }

  async add(step: AtifStep): Promise<void> {
    if (this.handle) {
      await this.writeEnd(`\n,${JSON.stringify(step)}`, this.closing);
      return;
    }
    // ATIF wants at least one step, so the file begins to exist with its first.
    const start = `{${fieldsOf(this.head)},${OPEN_STEPS}\n${JSON.stringify(step)}`;
    await writeAtomic(this.file, start + this.closing);
    this.closingAt = Buffer.byteLength(start);
    this.handle = await open(this.file, "r+");
  }

  async finish(closing: Closing): Promise<void> {
    const line = closingLine(closing);
    await this.writeEnd("", line);
    await this.handle?.truncate(this.closingAt + Buffer.byteLength(line));
  }

  async close(): Promise<void> {
    await this.handle?.close();
  }

  private async writeEnd(added: string, closing: string): Promise<void> {
    const bytes = Buffer.from(added + closing);
    for (let done = 0; this.handle && done < bytes.length;) {
      const left = bytes.length - done;
      done += (await this.handle.write(bytes, done, left, this.closingAt + done)).bytesWritten;
    }
    this.closingAt += Buffer.byteLength(added);
  }
}

function closingLine(closing: Closing): string {
  return `\n],${fieldsOf(closing)}}\n`;
}
