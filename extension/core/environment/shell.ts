import { ancestryOf, killProcesses, type Process, sendSignal } from "../sandbox/processes";
import type { Container, ExecOptions } from "../sandbox/sandbox";
import { quote } from "../util/quote";
import { EnvwrightError } from "../errors/errors";
import { type ChannelEvent, ShellChannel } from "./shell-channel";

const MAX_OUTPUT_BYTES = 32 * 1024;
const START_TIMEOUT_SEC = 30;
const INTERRUPT_TIMEOUT_SEC = 1.5;

const INTERRUPTED = "[The command was interrupted.]";

const NO_PAGERS = { PAGER: "cat", GIT_PAGER: "cat", MANPAGER: "cat", SYSTEMD_PAGER: "cat" };

/**
 * Starts a shell for each line "start", and tells when one ends. The shell is interactive, as most
 * .bashrc files do nothing otherwise; its prompts go to standard error, which is closed off.
 */
const SUPERVISOR = `while read -r line; do
  [ "$line" = start ] || continue
  bash --norc --noediting -i 2>/dev/null
  printf '<%s\\0ended\\0%s\\0%s>\\0' "$mark" $? "$mark"
done 2>/dev/null`;

const PREPARE = "exec 57>&1; set +o history +H; unset HISTFILE; trap 'kill -INT $$' USR1";
const READ_BASHRC = "[ -f ~/.bashrc ] && . ~/.bashrc </dev/null >/dev/null";

/** Whether a process with this command line is the shell itself, and no work of the agent. */
export function isEpisodeShell(commandLine: string): boolean {
  return /^(sh -c read -r mark; |bash --norc --noediting -i$)/.test(commandLine);
}

export interface ShellResult {
  output: string;
  exitCode: number;
  timedOut: boolean;
  droppedBytes: number;
}

interface ShellState {
  pid: number;
  /** The processes that were running when the last command ended. A timeout does not kill them. */
  earlier: Set<number>;
}

/** One shell for a whole episode. If a command exits or hangs it, the next step gets a new one. */
export class PersistentShell {
  private session?: { channel: ShellChannel; state: ShellState };
  /** Commands that bring a new shell to the same folder and exported variables. */
  private restore = "";

  constructor(
    private readonly container: Container,
    private readonly options: ExecOptions,
    private readonly signal: AbortSignal,
  ) {}

  /** `stop` ends the command as its time limit would. */
  async run(command: string, timeoutSec: number, stop?: AbortSignal): Promise<ShellResult> {
    const { channel, state } = (this.session ??= await this.open());
    if (stop?.aborted)
      return { output: INTERRUPTED, exitCode: 130, timedOut: true, droppedBytes: 0 };
    // The redirections undo those that the command makes with `exec`. The empty line resets bash's
    // parser, which after an unclosed quote would misread the report.
    channel.send(
      `\\builtin eval ${quote(command)} </dev/null >&57 2>&57 57>&-\n\n${report(channel)}`,
    );
    let event = await channel.next(timeoutSec, this.signal, stop);
    const timedOut = event === "timeout";
    const [notice, stopCode] = stop?.aborted
      ? [INTERRUPTED, 130]
      : [`[The command was stopped after ${Number(timeoutSec.toFixed(1))} s.]`, 124];
    if (timedOut) event = await this.interrupt(channel, state);

    const kept = channel.takeOutput();
    const [kind, status] = typeof event === "string" ? [] : event.fields;
    const notices = timedOut ? [notice] : [];
    if (kind === "done") {
      this.session = { channel, state: this.stateFrom(event) };
    } else {
      await this.restart(channel, kind === "ended");
      notices.push("[The shell ended. A new one has its folder and exported variables.]");
    }
    const text = kept.contents().toString();
    return {
      output: notices.length ? [text.trimEnd(), ...notices].join("\n").trimStart() : text,
      exitCode: timedOut ? stopCode : Number(status ?? 137),
      timedOut,
      droppedBytes: kept.droppedBytes,
    };
  }

  /** Unset while no shell runs. */
  get pid(): number | undefined {
    return this.session?.state.pid;
  }

  /** Whether the shell is waiting for a command. If not, the agent's code is still running in it. */
  async isIdle(): Promise<boolean> {
    if (!this.session) return true;
    const { channel } = this.session;
    channel.send(report(channel));
    const event = await channel.next(INTERRUPT_TIMEOUT_SEC, this.signal);
    if (typeof event !== "string" && event.fields[0] === "done") return true;
    this.close();
    return false;
  }

  close(): void {
    this.session?.channel.close();
    this.session = undefined;
  }

  private async open(): Promise<{ channel: ShellChannel; state: ShellState }> {
    const env = { ...NO_PAGERS, ...this.options.env };
    const command = ["sh", "-c", `read -r mark; ${SUPERVISOR}`];
    const { stream } = await this.container.attach(command, { ...this.options, env, tty: false });
    const channel = new ShellChannel(stream, MAX_OUTPUT_BYTES);
    channel.send(channel.mark);
    try {
      return { channel, state: await this.startShell(channel) };
    } catch (error) {
      channel.close();
      throw error;
    }
  }

  private async startShell(channel: ShellChannel): Promise<ShellState> {
    // The second try leaves out a .bashrc that ends the shell.
    for (const bashrc of [READ_BASHRC, ":"]) {
      const restore = `eval ${quote(this.restore)}`;
      channel.send(
        `start\n${PREPARE}; ${bashrc}; unalias -a; unset PROMPT_COMMAND; ${restore}\n${report(channel)}`,
      );
      const event = await channel.next(START_TIMEOUT_SEC, this.signal);
      if (typeof event === "string") break;
      if (event.fields[0] === "done") return this.stateFrom(event);
    }
    await this.container.requireRunning();
    throw new EnvwrightError(
      "no-shell",
      "No shell could be started in the container.",
      "Check that the image has bash, and that the agent's user and the working folder exist.",
      { detail: channel.takeOutput().contents().toString().trim() || undefined },
    );
  }

  private async restart(channel: ShellChannel, supervisorLives: boolean): Promise<void> {
    if (supervisorLives) {
      this.session = { channel, state: await this.startShell(channel) };
    } else {
      this.close();
      this.session = await this.open();
    }
  }

  /** Kills the running command and its children. The shell is kept if it still responds. */
  private async interrupt(
    channel: ShellChannel,
    { pid, earlier }: ShellState,
  ): Promise<ChannelEvent> {
    const isFromCommand = (process: Process, all: Process[]): boolean => {
      const origin = ancestryOf(process, all).find((one) => earlier.has(one.pid));
      return origin !== process && (origin?.pid === pid || origin?.pid === 1);
    };
    // The trap waits for the command's end, then drops the rest of its line.
    await sendSignal(this.container, "USR1", [pid]);
    await killProcesses(this.container, isFromCommand);
    const event = await channel.next(INTERRUPT_TIMEOUT_SEC, this.signal);
    if (event !== "timeout") return event;
    await sendSignal(this.container, "KILL", [pid]);
    await killProcesses(this.container, isFromCommand);
    return channel.next(INTERRUPT_TIMEOUT_SEC, this.signal);
  }

  private stateFrom(event: ChannelEvent): ShellState {
    const [, , pid, folder = "", exported = "", processes = ""] =
      typeof event === "string" ? [] : event.fields;
    this.restore = `${exported}\ncd ${quote(folder)}`;
    return { pid: Number(pid), earlier: new Set(processes.match(/\d+/g)?.map(Number)) };
  }
}

/** Prints the record that ends a command. It uses builtins only, so it costs no process. */
function report({ mark }: ShellChannel): string {
  const print = "\\builtin printf";
  const fields = [
    `${print} '<%s\\0done\\0%s\\0%s\\0%s\\0' ${mark} $? $$ "\${PWD-/}"`,
    "\\builtin export -p",
    `${print} '\\0'`,
    "\\builtin compgen -G '/proc/[0-9]*'",
    `${print} '\\0%s>\\0' ${mark}`,
  ];
  return `{ ${fields.join("; ")}; } >&57`;
}
