// The compression of a tar file is told by its first bytes, whatever the file is called.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { pipeline, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { Decompress } from "fzstd";
import { EnvwrightError, systemCode } from "../../errors/errors";

type Bytes = AsyncIterable<Uint8Array>;

export const MAGIC_BYTES = 10;
/** zstd can grow 30,000 times, and the library gives all the output of a piece at once. */
const ZSTD_PIECE_BYTES = 1024;

export function decompress(start: Buffer, input: Readable): Readable {
  const magic = start.subarray(0, MAGIC_BYTES).toString("hex");
  // A fault of the input destroys the output too, where the reader meets it.
  if (magic.startsWith("1f8b")) return pipeline(input, createGunzip(), () => undefined);
  if (magic.startsWith("28b52ffd")) return Readable.from(unzstd(input), { highWaterMark: 1 });
  if (magic.startsWith("fd377a585a00")) return Readable.from(through("xz", input));
  if (/^425a683[1-9]314159265359/.test(magic)) return Readable.from(through("bzip2", input));
  return input;
}

async function* unzstd(input: Bytes): Bytes {
  const ready: Uint8Array[] = [];
  const stream = new Decompress((chunk) => chunk.length && ready.push(chunk));
  for await (const chunk of input) {
    for (let at = 0; at < chunk.length; at += ZSTD_PIECE_BYTES) {
      stream.push(chunk.subarray(at, at + ZSTD_PIECE_BYTES));
      yield* ready.splice(0);
    }
  }
  stream.push(new Uint8Array(), true);
  yield* ready;
}

/** Uses the machine's own program for these, as tar does. */
async function* through(program: string, input: Readable): Bytes {
  const child = spawn(program, ["-dc"], { windowsHide: true });
  try {
    await once(child, "spawn");
    const ended = Promise.all([text(child.stderr), once(child, "close")]);
    pipeline(input, child.stdin, () => undefined);
    yield* child.stdout as Bytes;
    const [complaint] = await ended;
    if (child.exitCode !== 0) throw new Error(complaint.trim());
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw error;
    throw new EnvwrightError(
      "missing-program",
      `The archive is compressed with ${program}, which is not installed.`,
      `Install ${program}, or unpack the archive and import its folder.`,
    );
  } finally {
    child.kill();
    input.destroy();
  }
}
