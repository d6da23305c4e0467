import * as vscode from "vscode";
import type { Attachment } from "../../core/sandbox/sandbox";
import type { Operation } from "../../core/use-cases/common";
import { attachTerminal, type ShellSession } from "../../core/use-cases/terminal";
import { setContext } from "../ui/commands";
import { untilClosed } from "./lifetime";
import { dim, toTerminal } from "./text";

const shells = new WeakMap<vscode.Terminal, ContainerShell>();

export function shellOf(terminal?: vscode.Terminal): ContainerShell | undefined {
  return terminal && shells.get(terminal);
}

/** Joins a terminal of the editor to bash in a container. */
export class ContainerShell implements vscode.Pseudoterminal {
  private readonly output = new vscode.EventEmitter<string>();
  private readonly exit = new vscode.EventEmitter<void>();
  readonly onDidWrite = this.output.event;
  readonly onDidClose = this.exit.event;

  constructor(
    readonly session: ShellSession,
    private readonly attachment: Attachment,
    private readonly greeting: string,
    private readonly end: () => void,
  ) {}

  open(dimensions?: vscode.TerminalDimensions): void {
    this.output.fire(toTerminal(`${this.greeting}\n`));
    const { stream } = this.attachment;
    const leave = (): void => {
      this.exit.fire();
      this.end();
    };
    stream.setEncoding("utf8").on("data", (text: string) => this.output.fire(text));
    stream.once("end", leave).once("close", leave).on("error", leave);
    if (dimensions) this.setDimensions(dimensions);
  }

  handleInput(text: string): void {
    this.attachment.stream.write(text);
  }

  setDimensions({ columns, rows }: vscode.TerminalDimensions): void {
    // The shell may have ended just now.
    this.attachment.resize(columns, rows).catch(() => undefined);
  }

  /** Prints between the shell's own lines. */
  say(text: string): void {
    this.output.fire(toTerminal(`\n${text}\n`));
  }

  close(): void {
    this.attachment.stream.destroy();
    this.end();
  }
}

/**
 * `moment` says what state the container is in, such as "after the oracle". A `transcript` of how it
 * got there is printed before the first prompt.
 */
export function openShell(
  moment: string,
  start: (operation: Operation) => Promise<ShellSession & { transcript?: string }>,
): Promise<void> {
  return untilClosed(`Opening a shell ${moment}`, start, async (session, end) => {
    const attachment = await attachTerminal(session);
    const greeting = `${session.task.name}, ${moment}. Closing this terminal removes the container.`;
    const opening = [dim(greeting), session.transcript].filter(Boolean).join("\n");
    const pty = new ContainerShell(session, attachment, opening, end);
    const name = `${session.task.name} (${moment})`;
    const terminal = vscode.window.createTerminal({
      name,
      pty,
      iconPath: new vscode.ThemeIcon("package"),
      isTransient: true,
    });
    shells.set(terminal, pty);
    terminal.show();
    followActiveShell(terminal);
  });
}

/** Lets the terminal's buttons show only while a container's shell is the active one. */
function followActiveShell(terminal: vscode.Terminal): void {
  const update = (): void => {
    const session = shellOf(vscode.window.activeTerminal)?.session;
    const kind = session && (session.startedAt ? "oracle" : session.scene ? "scene" : "plain");
    setContext("envwright.shell", kind);
  };
  const listeners = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTerminal(update),
    vscode.window.onDidCloseTerminal((closed) => {
      if (closed !== terminal) return;
      shells.delete(terminal);
      listeners.dispose();
      update();
    }),
  );
  update();
}
