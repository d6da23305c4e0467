import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { BoundedBuffer } from "../workspace/bounded-buffer";
import { EnvwrightError } from "../workspace/errors";
import { hideSecrets } from "../workspace/secrets";
import { decodeText, lastLines } from "../workspace/text";
import { noToolCalls } from "./faults";
import type { Message, Model, ModelReply, ModelRequest } from "./model";
import { hideKey } from "./secrets";

const MAX_REPLY_BYTES = 8 * 1024 ** 2;
const HAS_PROCESS_GROUPS = process.platform !== "win32";

/** A program on this machine: the prompt goes to its input, and its output is the reply. */
export class CommandModel implements Model {
  readonly kind = "command";
  readonly name: string;

  constructor(
    private readonly commandLine: string,
    private readonly folder: string,
    private readonly key: string | undefined,
  ) {
    this.name = hideKey(hideSecrets(commandLine), key);
  }

  async complete(request: ModelRequest, signal: AbortSignal): Promise<ModelReply> {
    signal.throwIfAborted();
    if (request.tools?.length) throw noToolCalls(this.name);
    const child = spawn(this.commandLine, {
      shell: true,
      cwd: this.folder,
      detached: HAS_PROCESS_GROUPS,
    });
    const output = new BoundedBuffer(MAX_REPLY_BYTES);
    const errors = new BoundedBuffer(16 * 1024);
    child.stdout.on("data", (chunk: Buffer) => {
      output.push(chunk);
      if (output.droppedBytes) stop(child);
    });
    child.stderr.on("data", (chunk: Buffer) => errors.push(chunk));
    // A program may answer without reading all of its input.
    child.stdin.on("error", () => undefined).end(promptText(request.messages));
    try {
      await once(child, "close", { signal });
    } catch (error) {
      stop(child);
      throw error;
    }
    const textOf = (buffer: BoundedBuffer): string =>
      hideKey(decodeText(buffer.contents()), this.key);
    const cutOff = output.droppedBytes > 0;
    if (child.exitCode !== 0 && !cutOff) {
      throw new EnvwrightError(
        "model-command",
        `The model command "${this.name}" ended with ${child.signalCode ?? `status ${child.exitCode ?? "unknown"}`}.`,
        "Try it in a terminal. It must read a prompt from its input and print the reply.",
        { detail: lastLines(textOf(errors), 20) },
      );
    }
    return { text: textOf(output).trimEnd(), toolCalls: [], cutOff };
  }
}

function stop(child: ChildProcess): void {
  try {
    if (HAS_PROCESS_GROUPS && child.pid) process.kill(-child.pid, "SIGKILL");
    else child.kill("SIGKILL");
  } catch {
    // It has ended already.
  }
}

/** A lone message goes as it is. A conversation gets a heading for each turn. */
function promptText(messages: Message[]): string {
  const headed = messages.length > 1;
  const turns = messages.map(({ role, content }) => (headed ? `[${role}]\n${content}` : content));
  return `${turns.join("\n\n")}\n`;
}
