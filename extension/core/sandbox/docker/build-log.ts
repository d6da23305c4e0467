import protobuf from "protobufjs/light";
import * as z from "zod";
import { BoundedBuffer } from "../../util/bounded-buffer";

const STEP_LOG_BYTES = 64 * 1024;

// The fields of BuildKit's StatusResponse that a log needs.
const STATUS = protobuf.Root.fromJSON({
  nested: {
    Status: {
      fields: {
        steps: { id: 1, rule: "repeated", type: "Step" },
        logs: { id: 3, rule: "repeated", type: "Log" },
      },
    },
    Step: {
      fields: {
        digest: { id: 1, type: "string" },
        name: { id: 3, type: "string" },
        started: { id: 5, type: "bytes" },
        error: { id: 7, type: "string" },
      },
    },
    Log: { fields: { digest: { id: 1, type: "string" }, text: { id: 4, type: "bytes" } } },
  },
}).lookupType("Status");

const statusSchema = z.object({
  steps: z.array(
    z.object({
      digest: z.string(),
      name: z.string(),
      started: z.custom<{ length: number }>(),
      error: z.string(),
    }),
  ),
  logs: z.array(z.object({ digest: z.string(), text: z.custom<Uint8Array>() })),
});

export interface FailedStep {
  /** Such as `[builder 3/5] RUN make`. */
  name: string;
  error: string;
  output: string;
}

/** Turns BuildKit's status messages into text, and remembers the step that failed. */
export class BuildLog {
  private readonly outputs = new Map<string, BoundedBuffer>();
  private failed?: { digest: string; name: string; error: string };

  constructor(private readonly write: (text: string) => void) {}

  add(encoded: string): void {
    const { steps, logs } = statusSchema.parse(STATUS.decode(Buffer.from(encoded, "base64")));
    for (const step of steps) {
      if (step.started.length && !this.outputs.has(step.digest)) {
        this.outputs.set(step.digest, new BoundedBuffer(STEP_LOG_BYTES));
        if (/^\[[^\]]*\d+\/\d+\]/.test(step.name)) this.write(`${step.name}\n`);
      }
      if (step.error && !step.error.includes("context canceled")) this.failed ??= step;
    }
    for (const { digest, text } of logs) {
      this.outputs.get(digest)?.push(Buffer.from(text));
      this.write(Buffer.from(text).toString());
    }
  }

  get failedStep(): FailedStep | undefined {
    if (!this.failed) return undefined;
    const output = this.outputs.get(this.failed.digest)?.contents().toString() ?? "";
    return { name: this.failed.name, error: this.failed.error, output };
  }
}
