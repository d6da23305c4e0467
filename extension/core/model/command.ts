import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { BoundedBuffer } from "../util/bounded-buffer";
import { EnvwrightError } from "../errors/errors";
import { hideKey } from "../util/secrets";
import { decodeText, lastLines } from "../util/text";
import { hideArguments, programName, withAbsolutePaths } from "./command-line";
import { noToolCalls } from "./faults";
import type { CallListener, Message, Model, ModelReply, ModelRequest } from "./model";
import { splitThinking } from "./reasoning";
import { withoutEchoedKey } from "./secrets";

const MAX_REPLY_BYTES = 8 * 1024 ** 2;
const HAS_PROCESS_GROUPS = process.platform !== "win32";

/** A program on this machine: the prompt goes to its input, and its output is the reply. */
export class CommandModel implements Model {
  readonly kind = "command";
  readonly name: string;

  constructor(
    private readonly commandLine: string,
    private readonly root: string,
    private readonly key: string | undefined,
  ) {
    this.name = programName(commandLine);
  }

  async complete(
    request: ModelRequest,
    signal: AbortSignal,
    listener?: CallListener,
  ): Promise<ModelReply> {
    signal.throwIfAborted();
    if (request.tools?.length) throw noToolCalls(this.name);
    // The program may be an agent that looks around, and the workspace holds the solutions.
    const folder = await mkdtemp(path.join(tmpdir(), "envwright-model-"));
    try {
      const reply = await this.run(promptText(request.messages), folder, signal, listener);
      return withoutEchoedKey(reply, request, this.key);
    } finally {
      // A folder that cannot be removed must not cost the reply.
      await rm(folder, { recursive: true, force: true }).catch(() => undefined);
    }
  }

  private async run(
    prompt: string,
    folder: string,
    signal: AbortSignal,
    listener?: CallListener,
  ): Promise<ModelReply> {
    const child = spawn(withAbsolutePaths(this.commandLine, this.root), {
      shell: true,
      cwd: folder,
      // The shell and npm note in these where the user was.
      env: { ...process.env, PWD: folder, OLDPWD: undefined, INIT_CWD: undefined },
      detached: HAS_PROCESS_GROUPS,
    });
    const output = new BoundedBuffer(MAX_REPLY_BYTES);
    const errors = new BoundedBuffer(16 * 1024);
    child.stdout.on("data", (chunk: Buffer) => {
      output.push(chunk);
      listener?.onOutput();
      if (output.droppedBytes) stop(child);
    });
    child.stderr.on("data", (chunk: Buffer) => errors.push(chunk));
    // A program may answer without reading all of its input.
    child.stdin.on("error", () => undefined).end(prompt);
    try {
      await once(child, "close", { signal });
    } catch (error) {
      stop(child);
      throw error;
    }
    const cutOff = output.droppedBytes > 0;
    if (child.exitCode !== 0 && !cutOff) {
      const lastWords = lastLines(hideKey(decodeText(errors.contents()), this.key), 20);
      throw new EnvwrightError(
        "model-command",
        `The model command "${this.name}" ended with ${child.signalCode ?? `status ${child.exitCode ?? "unknown"}`}.`,
        "Try it in a terminal, in an empty folder. It must read a prompt from its input and print the reply.",
        { detail: hideArguments(lastWords, this.commandLine, this.root) },
      );
    }
    return { ...splitThinking(decodeText(output.contents()).trimEnd()), toolCalls: [], cutOff };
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
