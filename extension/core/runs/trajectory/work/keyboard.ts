// Turns the keys that an agent typed at a terminal into whole commands.
import { parse } from "unbash";
import { needsTerminal, walk } from "../../../task/shell";
import { quote } from "../../../util/quote";
import { withInput } from "./file-tools";

export interface Typed {
  command: string;
  /** The step of the trajectory in which it was entered. */
  turn: number;
  /** How long the agent waited before it typed the next. */
  waitedSec: number;
}

const MAX_WAIT_SEC = 60;
const LEAST_WAIT_SEC = 2;
const MAX_STOPPED_SEC = 10;
/** tmux takes such a name for a key only where it stands alone. */
const KEY_NAMES = new Map([
  ["Enter", "\n"],
  ["C-m", "\n"],
  ["C-j", "\n"],
  ["C-c", "\x03"],
  ["C-d", "\x04"],
  ["C-z", "\x1a"],
]);
/** Such as "root@box:/app#" or "bash-5.2$", with what was typed at it. */
const PROMPT = /\w[@-]\S*[#$](?: .*)?$/gm;
/** Such as Escape or C-l, which put no text on the line. */
const OTHER_KEY = /^([CM]-\S|Escape|Tab|Up|Down|Left|Right|BSpace)$/;
const READS_TYPED_TEXT = /^(cat\s*>>?\s*\S+|tee\s+(-a\s+)?\S+)$/;
const PROMPT_PROGRAM = /^(sudo (-u \w+ )?)?(python[\d.]*|node|irb|sqlite3|psql|mysql|R)\b/;
const QUITS = /^(exit\(\)|quit\(\)|\.quit|\.exit|\\q|exit;?|quit;?|q\(\))$/;
/** Pagers are left with a key, and a script needs none. */
const LEAVES_PAGER = /^q\n?$/;

export class Keyboard {
  readonly commands: Typed[] = [];
  private line = "";
  /** A program that reads the lines which follow it. */
  private reader?: { command: string; input: string };
  private readonly screens: { turn: number; text: string }[] = [];

  type(keys: string, turn: number, waitedSec: number): void {
    const isSilent =
      OTHER_KEY.test(keys) || (LEAVES_PAGER.test(keys) && !this.line && !this.reader);
    const text = KEY_NAMES.get(keys) ?? (isSilent ? "" : keys.replace(/\r\n?/g, "\n"));
    if (text === "\x03") this.interrupt();
    else if (text === "\x04") this.endInput(turn);
    else if (text === "\x1a") toBackground(this.takeRunning() ?? this.commands.at(-1));
    else this.enter(text, turn);
    const last = this.commands.at(-1);
    if (last) last.waitedSec += waitedSec;
  }

  show(turn: number, text: string): void {
    if (text.trim()) this.screens.push({ turn, text });
  }

  /** A program that still holds the terminal, such as a server, has to go on without it. */
  end(turn: number): Typed[] {
    this.endInput(turn);
    if (!this.isAtPrompt()) toBackground(this.takeRunning());
    return this.commands.map((typed) => {
      const seconds = Math.min(Math.ceil(typed.waitedSec), MAX_WAIT_SEC);
      // That wait is the time in which a server comes up.
      return seconds && startsJob(typed.command)
        ? { ...typed, command: `${typed.command}\nsleep ${seconds}` }
        : typed;
    });
  }

  private enter(text: string, turn: number): void {
    this.line += text;
    if (!this.line.endsWith("\n")) return;
    const command = this.line.trim();
    if (this.reader) {
      const lines = this.line.split(/(?<=\n)/);
      const isPrompt = !READS_TYPED_TEXT.test(this.reader.command);
      const quit = isPrompt ? lines.findIndex((one) => QUITS.test(one.trim())) : -1;
      this.reader.input += (quit < 0 ? lines : lines.slice(0, quit)).join("");
      this.line = "";
      if (quit < 0) return;
      this.endInput(turn);
      this.enter(lines.slice(quit + 1).join(""), turn);
    } else if (
      READS_TYPED_TEXT.test(command) ||
      (PROMPT_PROGRAM.test(command) && needsTerminal(command))
    ) {
      this.reader = { command, input: "" };
      this.line = "";
    } else if (isWhole(this.line)) {
      if (command) this.commands.push({ command, turn, waitedSec: 0 });
      this.line = "";
    }
  }

  private endInput(turn: number): void {
    if (this.reader) {
      const command = withInput(this.reader.command, this.reader.input + this.line);
      this.commands.push({ command, turn, waitedSec: 0 });
    }
    [this.reader, this.line] = [undefined, ""];
  }

  private interrupt(): void {
    const hasDroppedText = this.line !== "" || this.reader !== undefined;
    [this.reader, this.line] = [undefined, ""];
    const running =
      hasDroppedText || this.isAtPrompt()
        ? undefined
        : (this.takeRunning() ?? this.commands.at(-1));
    const job = /^fg(?: %?(\d+))?$/.exec(running?.command ?? "");
    // A script has no foreground to bring a job to.
    if (running && job) running.command = `kill %${job[1] ?? "%"}`;
    else if (running && !startsJob(running.command) && !running.command.startsWith("timeout "))
      running.command = stoppedAfter(running.command, running.waitedSec);
  }

  /** The screens show that every command so far has ended. */
  private isAtPrompt(): boolean {
    const prompt = this.screens.flatMap(({ text }) => text.match(PROMPT) ?? []).at(-1) ?? "";
    return /[#$]\s*$/.test(prompt) && this.hasShownAll();
  }

  private hasShownAll(): boolean {
    return (this.commands.at(-1)?.turn ?? -1) <= (this.screens.at(-1)?.turn ?? -1);
  }

  /** The last command that a prompt took. What was typed after it went to that program, and is dropped. */
  private takeRunning(): Typed | undefined {
    const index = this.commands.findLastIndex(({ command, turn }) => {
      const start = command.slice(0, 20).split("\n")[0] ?? "";
      return this.screens.some(
        (screen) =>
          screen.turn >= turn && ["# ", "$ "].some((end) => screen.text.includes(end + start)),
      );
    });
    if (index < 0 || !this.hasShownAll()) return undefined;
    this.commands.length = index + 1;
    return this.commands[index];
  }
}

function toBackground(running: Typed | undefined): void {
  if (!running || startsJob(running.command)) return;
  running.command = `${asOneProgram(running.command)} &`;
  running.waitedSec = Math.max(running.waitedSec, LEAST_WAIT_SEC);
}

export function startsJob(command: string): boolean {
  let found = false;
  walk(parse(command), (node) => {
    found ||= node.type === "Statement" && node.background === true;
  });
  return found;
}

/** A command that the agent, or its clock, broke off. */
export function stoppedAfter(command: string, seconds: number): string {
  const limit = Math.min(Math.max(Math.ceil(seconds), LEAST_WAIT_SEC), MAX_STOPPED_SEC);
  return `timeout ${limit} ${asOneProgram(command)}`;
}

export function asOneProgram(command: string): string {
  return /^[\w./-]+( [\w ./:=,@+-]*)?$/.test(command) && !/^(cd|source|export|\.) /.test(command)
    ? command
    : `bash -c ${quote(command)}`;
}

/** False while the shell would still ask for more, as in a heredoc or a loop. */
export function isWhole(text: string): boolean {
  const script = parse(text);
  let isOpen =
    text.endsWith("\\\n") ||
    !!script.errors?.some(({ message }) => /^(unterminated|expected)/.test(message));
  walk(script, (node) => {
    isOpen ||= node.type === "HereDoc" && !node.closing;
  });
  return !isOpen;
}
