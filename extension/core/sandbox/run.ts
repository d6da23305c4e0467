import type { Readable } from "node:stream";
import { BoundedBuffer } from "../util/bounded-buffer";
import { timerMs } from "../util/operation";
import { ancestryOf, killProcesses } from "./processes";
import type { Container, RunOptions, RunResult } from "./sandbox";

const DEFAULT_MAX_OUTPUT_BYTES = 1024 ** 2;

/** Prints the process id first, since a timeout has to kill it: closing the stream would not. */
const TELL_PID = ["sh", "-c", 'echo $$; exec "$@"', "sh"];

interface Started {
  stream: Readable;
  exitCode(): Promise<number | null>;
}

/** Runs the process that `start` creates, with limits on its time and output. */
export async function runWithLimits(
  container: Container,
  command: string[],
  { timeoutSec, signal, maxOutputBytes = DEFAULT_MAX_OUTPUT_BYTES }: RunOptions,
  start: (command: string[]) => Promise<Started>,
): Promise<RunResult> {
  signal?.throwIfAborted();
  const isTimed = timeoutSec !== undefined;
  const started = await start(isTimed ? [...TELL_PID, ...command] : command);
  const output = new BoundedBuffer(maxOutputBytes);
  let pid: number | undefined;
  started.stream.on("data", (chunk: Buffer) => {
    const pidLine =
      isTimed && pid === undefined ? /^\d+\n/.exec(chunk.toString("latin1"))?.[0] : "";
    if (pidLine) pid = Number(pidLine);
    output.push(chunk.subarray(pidLine?.length));
  });

  const ending = await waitForEnd(started.stream, timeoutSec, signal);
  try {
    signal?.throwIfAborted();
    if (ending === "timeout") {
      await killProcesses(container, (process, all) =>
        ancestryOf(process, all).some((one) => one.pid === pid || one.session === pid),
      );
    }
  } finally {
    started.stream.destroy();
  }
  const exitCode = ending === "timeout" ? null : await started.exitCode();
  // Report a stopped container as that, and not as a failed command.
  if (exitCode !== null && exitCode > 125) await container.requireRunning();
  return { exitCode, output: output.contents(), droppedBytes: output.droppedBytes };
}

function waitForEnd(
  stream: Readable,
  timeoutSec: number | undefined,
  signal: AbortSignal | undefined,
): Promise<"end" | "timeout"> {
  return new Promise((resolve) => {
    const finish = (ending: "end" | "timeout"): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve(ending);
    };
    const end = (): void => finish("end");
    const timer = setTimeout(finish, timerMs(timeoutSec ?? Infinity), "timeout");
    stream.once("end", end).once("close", end);
    signal?.addEventListener("abort", end);
    if (signal?.aborted) end();
  });
}
