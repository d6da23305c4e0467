import { Duplex, pipeline, Readable, Transform } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import * as z from "zod";
import { EnvwrightError } from "../../errors/errors";
import { fileEntry, folderEntry } from "../files";
import { runWithLimits } from "../run";
import type {
  Attachment,
  Container,
  DownloadOptions,
  ExecOptions,
  FileChange,
  RunOptions,
  RunResult,
  SandboxFile,
  UploadOptions,
} from "../sandbox";
import { packFiles, unpackFiles } from "./archive";
import { type Connection, explain, httpStatus, unlessAbsent } from "./connection";

const CHANGE_KINDS = ["modified", "added", "deleted"] as const;
const changesSchema = z
  .array(z.object({ Path: z.string(), Kind: z.literal([0, 1, 2]) }))
  .nullable();
const processCountsSchema = z.object({
  pids_stats: z.object({ current: z.number(), limit: z.number().positive() }),
});
/** The engine's own helper needs several threads in the container. */
const PROCESSES_TO_START_ONE = 16;
const FRAME_HEADER_BYTES = 8;

export class DockerContainer implements Container {
  private readonly container: Docker.Container;

  constructor(
    private readonly connection: Connection,
    id: string,
  ) {
    this.container = connection.docker.getContainer(id);
  }

  async run(command: string[], options: RunOptions = {}): Promise<RunResult> {
    const result = await this.explained(() =>
      runWithLimits(this, command, options, async (wrapped) => {
        const { exec, stream } = await this.start(wrapped, { ...options, tty: false }, false);
        return { stream, exitCode: () => exitCodeOf(exec) };
      }),
    );
    // Report a reached process limit as that, and not as a failed command.
    if ((result.exitCode ?? 0) > 125) await this.requireFreeProcesses();
    return result;
  }

  private async requireFreeProcesses(): Promise<void> {
    const stats = await this.container.stats({ stream: false, "one-shot": true }).catch(ignore);
    const counts = processCountsSchema.safeParse(stats).data?.pids_stats;
    if (!counts || counts.limit - counts.current > PROCESSES_TO_START_ONE) return;
    throw new EnvwrightError(
      "out-of-processes",
      `The container has used up its ${counts.limit} processes and threads, so no more can start.`,
      "Look at the last commands for one that starts processes without end.",
    );
  }

  attach(command: string[], options: ExecOptions & { tty: boolean }): Promise<Attachment> {
    return this.explained(async () => {
      const { exec, stream } = await this.start(command, options, true);
      // A process that has just ended cannot be resized, and need not be.
      const resize = (w: number, h: number): Promise<void> =>
        exec.resize({ w, h }).then(ignore, ignore);
      return { stream, resize };
    });
  }

  private async start(
    Cmd: string[],
    { user: User, cwd: WorkingDir, env = {}, tty: Tty }: ExecOptions & { tty: boolean },
    AttachStdin: boolean,
  ): Promise<{ exec: Docker.Exec; stream: Duplex }> {
    const Env = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const attached = { AttachStdin, AttachStdout: true, AttachStderr: true };
    const exec = await this.container.exec({ Cmd, User, WorkingDir, Env, Tty, ...attached });
    const socket = await exec.start({ hijack: true, stdin: AttachStdin, Tty });
    if (Tty) return { exec, stream: socket.on("error", ignore) };
    const readable = pipeline(socket, unframe(), ignore);
    return { exec, stream: Duplex.from({ readable, writable: socket }).on("error", ignore) };
  }

  upload(files: SandboxFile[], clear: string[] = [], options?: UploadOptions): Promise<void> {
    // The engine replaces a folder by a file of the same name, and back, which empties it with no
    // process in the container: that is ten times faster, and needs no tool the agent could swap.
    const emptying = clear.flatMap((folder) => [fileEntry(folder, ""), folderEntry(folder, 0o777)]);
    const put = async (entries: SandboxFile[]): Promise<unknown> =>
      this.container.putArchive(await packFiles(entries, options), { path: "/" });
    return this.explained(async () => {
      try {
        await put([...emptying, ...files]);
      } catch (error) {
        // A mounted folder cannot be replaced.
        if (!clear.length || httpStatus(error) !== 500) throw error;
        const script =
          'for folder; do mkdir -p "$folder"; find "$folder" -mindepth 1 -delete || exit; done';
        const { exitCode } = await this.run(["sh", "-c", script, "sh", ...clear], { user: "0" });
        if (exitCode !== 0) throw notEmptied(clear);
        await put(files);
      }
    });
  }

  download(path: string, options: DownloadOptions = {}): Promise<SandboxFile[]> {
    return this.explained(async () => {
      const archive = await unlessAbsent(this.container.getArchive({ path })).catch(
        unlessNotFolder,
      );
      return archive instanceof Readable ? unpackFiles(archive, path, options) : [];
    });
  }

  changes(): Promise<FileChange[]> {
    return this.explained(async () => {
      const changes = changesSchema.parse(await this.container.changes()) ?? [];
      // The engine does not look into volumes, so all that they hold counts as changed.
      const { Mounts } = await this.container.inspect();
      const volumes = Mounts.filter(({ Type }) => Type === "volume");
      const stored = await Promise.all(
        volumes.map(({ Destination }) => this.download(Destination, { maxFileBytes: -1 })),
      );
      return [
        ...changes.map(({ Path, Kind }) => ({ path: Path, kind: CHANGE_KINDS[Kind] })),
        ...stored.flat().map(({ path }) => ({ path, kind: "modified" as const })),
      ];
    });
  }

  async requireRunning(): Promise<void> {
    const details = await unlessAbsent(this.container.inspect()).catch((error: unknown) => {
      throw explain(error, this.connection.address);
    });
    if (details?.State.Running) return;
    if (details?.State.OOMKilled) {
      const remedy = "Raise memory_mb in task.toml, or use less memory.";
      throw new EnvwrightError(
        "container-stopped",
        "The container stopped: it ran out of memory.",
        remedy,
      );
    }
    throw new EnvwrightError(
      "container-stopped",
      `The container stopped: ${details ? `its main process ended with status ${details.State.ExitCode}` : "it was removed"}.`,
      'If nothing else stopped it, check that the ENTRYPOINT of the image ends with exec "$@".',
      details ? {} : { cause: "machine" },
    );
  }

  async stop(): Promise<void> {
    await this.explained(() => this.container.stop({ t: 0 }));
  }

  private async explained<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      if (httpStatus(error)) await this.requireRunning();
      throw explain(error, this.connection.address);
    }
  }
}

function notEmptied(folders: string[]): EnvwrightError {
  return new EnvwrightError(
    "not-emptied",
    `${folders.join(" and ")} could not be emptied, so what the agent left there might count.`,
    "Mount nothing there, or give the image a working find.",
  );
}

function ignore(): void {
  return;
}

/** A path that leads through a file does not exist either, though the engine calls it a fault. */
function unlessNotFolder(error: unknown): undefined {
  if (error instanceof Error && error.message.includes("not a directory")) return undefined;
  throw error;
}

async function exitCodeOf(exec: Docker.Exec): Promise<number | null> {
  for (;;) {
    // The stream can end a moment before the engine has noted the exit.
    const { Running, ExitCode } = await exec.inspect();
    if (!Running) return ExitCode;
    await sleep(5);
  }
}

/** Joins the engine's frames of standard output and error into one stream of bytes. */
function unframe(): Transform {
  let header = Buffer.alloc(0);
  let remaining = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      for (let rest = chunk; rest.length > 0;) {
        const piece = rest.subarray(0, remaining || FRAME_HEADER_BYTES - header.length);
        rest = rest.subarray(piece.length);
        if (remaining) {
          this.push(piece);
          remaining -= piece.length;
        } else if ((header = Buffer.concat([header, piece])).length === FRAME_HEADER_BYTES) {
          remaining = header.readUInt32BE(4);
          header = Buffer.alloc(0);
        }
      }
      done();
    },
  });
}
