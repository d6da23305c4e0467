import path from "node:path";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { EnvwrightError, messageOf } from "../../errors/errors";
import { packFiles, unpackFiles } from "../docker/archive";
import { runWithLimits } from "../run";
import {
  type Attachment,
  type Container,
  type DownloadOptions,
  type ExecOptions,
  type FileChange,
  MAIN_SERVICE,
  type RunOptions,
  type RunResult,
  type SandboxFile,
  type UploadOptions,
} from "../sandbox";
import { isRefusal } from "./cluster";
import { announcingExit, ExecStream } from "./exec";
import { asInputLine, launchScript, quote, SCRIPT_READER, SYSTEM_PATH } from "./launch";
import type { Pod } from "./pod";
import { endOf } from "./pod-status";

/** The API learns of a container's end some seconds after its commands do. */
const STATUS_CHECKS = { count: 10, everyMs: 500 };

/** tar ends with 1 if a file changed as it was read, which is no fault here. */
const TAR_FAILED = 2;

export class PodContainer implements Container {
  /** Set once a command's connection is lost. The episode's state is then unknown, so it cannot go on. */
  private fault?: Promise<EnvwrightError>;

  constructor(
    private readonly pod: Pod,
    private readonly defaults: { user: string; keepsHome: boolean },
  ) {}

  run(command: string[], options: RunOptions = {}): Promise<RunResult> {
    return runWithLimits(this, command, options, async (wrapped) => {
      const script = (words: string[]): string =>
        `exec </dev/null 2>&1\n${this.launch(words, options)}`;
      // A task's own commands have a time limit. Only they may leave a process behind.
      const stream = await this.start(
        options.timeoutSec === undefined
          ? script(wrapped)
          : announcingExit(script(["/usr/bin/setsid", ...wrapped])),
      );
      return { stream, exitCode: () => this.exitCodeOf(stream) };
    });
  }

  async attach(command: string[], options: ExecOptions & { tty: boolean }): Promise<Attachment> {
    // Standard error must stay open somewhere, or the node closes the input with it.
    const script = `exec 9>&2 2>&1\n${this.launch(command, options)}`;
    // A terminal would echo a script that came as input.
    const stream = await (options.tty
      ? this.open(["/bin/sh", "-c", script], true)
      : this.start(script));
    const resize = (columns: number, rows: number): Promise<void> => {
      stream.resize(columns, rows);
      return Promise.resolve();
    };
    return { stream, resize };
  }

  async upload(files: SandboxFile[], clear: string[] = [], options?: UploadOptions): Promise<void> {
    if (!files.length && !clear.length) return;
    const archive = await packFiles(files, options);
    const list = (paths: string[]): string => paths.map(quote).join(" ");
    const leaves = files.filter(({ kind }) => kind !== "folder").map((file) => file.path);
    // A mounted folder can be emptied, but not removed. tar replaces anything but a full folder.
    const stream = await this.start(`${SYSTEM_PATH}; set -e; umask 022
      for each in ${list(clear)}; do
        rm -rf -- "$each" || [ -z "$(ls -A -- "$each")" ]; mkdir -p -- "$each"; chmod 777 -- "$each"
      done
      for each in ${list(leaves)}; do [ ! -d "$each" ] || rm -rf -- "$each"; done
      head -c ${archive.length} | TAR_OPTIONS= tar -xp${options?.keepsTimes ? "" : "m"}f - -C / --numeric-owner`);
    stream.write(archive);
    if (await this.exitCodeOf(stream)) await this.copyFailed("into", stream);
  }

  async download(file: string, options: DownloadOptions = {}): Promise<SandboxFile[]> {
    const name = quote(`./${path.posix.basename(file)}`);
    const depth = options.recursive === false ? "--no-recursion" : "";
    const stream = await this.start(`${SYSTEM_PATH}
      cd -- ${quote(path.posix.dirname(file))} && [ -e ${name} -o -L ${name} ] || exit 0
      TAR_OPTIONS= exec tar -cf - --numeric-owner --no-unquote ${depth} ${name}`);
    // A cut-off archive is only a symptom. The exit code names the fault.
    const unpacking = unpackFiles(stream.pipe(new PassThrough()), file, options);
    await Promise.allSettled([unpacking]);
    if ((await this.exitCodeOf(stream.unpipe())) >= TAR_FAILED)
      await this.copyFailed("out of", stream);
    return unpacking;
  }

  /** Kubernetes has no diff of a container, so changes are known only from a listing at the start. */
  async changes(): Promise<FileChange[]> {
    await this.requireRunning();
    throw new EnvwrightError(
      "engine-refused",
      "The changed files of the pod could not be listed.",
      "On Kubernetes that takes a working GNU find in the container. Run the episode again.",
    );
  }

  async requireRunning(): Promise<void> {
    const end = endOf(await this.pod.read());
    if (end) throw end;
    await this.exitCodeOf(await this.start(":"));
  }

  stop(): Promise<void> {
    return this.pod.remove();
  }

  private launch(command: string[], options: ExecOptions): string {
    const { user, keepsHome } = this.defaults;
    return launchScript(command, { ...options, user: options.user ?? user, keepsHome });
  }

  private async start(script: string): Promise<ExecStream> {
    const stream = await this.open(SCRIPT_READER, false);
    stream.write(asInputLine(script));
    return stream;
  }

  private async open(command: string[], tty: boolean): Promise<ExecStream> {
    if (this.fault) throw await this.fault;
    const query = new URLSearchParams([
      ...Object.entries({
        stdin: true,
        stdout: true,
        stderr: !tty,
        tty,
        container: MAIN_SERVICE,
      }).map(([name, value]): [string, string] => [name, String(value)]),
      ...command.map((word): [string, string] => ["command", word]),
    ]);
    const stream = await this.pod.cluster
      .connect(`${this.pod.path}/exec?${query.toString()}`, (socket) => new ExecStream(socket))
      .catch(async (error: unknown) => {
        throw isRefusal(error, 401, 403)
          ? error
          : await (this.fault ??= this.explain(messageOf(error)));
      });
    void stream.ended.then(({ fault }) => {
      if (fault) this.fault ??= this.explain(fault);
    });
    return stream;
  }

  private async exitCodeOf(stream: ExecStream): Promise<number> {
    const { exitCode, fault = "it was closed" } = await stream.resume().ended;
    if (exitCode === undefined) throw await (this.fault ??= this.explain(fault));
    return exitCode;
  }

  private async explain(fault: string): Promise<EnvwrightError> {
    try {
      for (let check = 0; check < STATUS_CHECKS.count; check++) {
        const end = endOf(await this.pod.read());
        if (end) return end;
        await sleep(STATUS_CHECKS.everyMs);
      }
    } catch (error) {
      if (error instanceof EnvwrightError) return error;
    }
    return new EnvwrightError(
      "connection-lost",
      `The connection to the pod was lost: ${fault.replace(/\.$/, "")}.`,
      "Check the network to the cluster, and run the episode again.",
    );
  }

  private async copyFailed(direction: string, { errors }: ExecStream): Promise<never> {
    await this.requireRunning();
    throw new EnvwrightError(
      "copy-failed",
      `Files could not be copied ${direction} the pod.`,
      "Check that the container has free disk space, and that nothing removed its tar.",
      { detail: errors.trim() },
    );
  }
}
