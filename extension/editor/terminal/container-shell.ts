import * as vscode from "vscode";
import type { TerminalEnvironment } from "../../core/environment/terminal";
import { KEEP_HISTORY } from "../../core/environment/typed-commands";
import type { Attachment } from "../../core/sandbox/sandbox";
import type { Task } from "../../core/task/task";
import type { Operation } from "../../core/use-cases/common";
import type { Project } from "../projects/project";
import { setContext } from "../ui/commands";
import { untilClosed } from "./lifetime";
import { dim, toTerminal } from "./text";

/** An episode that has started, and that the terminal closes when it ends. */
export interface Scene {
  task: Task;
  environment: TerminalEnvironment;
  /** The oracle has run in it, so what is typed continues the oracle. */
  afterOracle?: boolean;
  /** What is typed here would do as an oracle, since nothing else has run. */
  canBeOracle?: boolean;
  close(): Promise<void>;
}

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
    readonly project: Project,
    readonly scene: Scene,
    private readonly attachment: Attachment,
    private readonly greeting: string,
    private readonly end: () => void,
  ) {}

  open(dimensions?: vscode.TerminalDimensions): void {
    this.output.fire(toTerminal(`${dim(this.greeting)}\n`));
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

/** `moment` says what state the container is in, such as "after the oracle". */
export function openShell(
  project: Project,
  moment: string,
  start: (operation: Operation) => Promise<Scene>,
): Promise<void> {
  return untilClosed(`Opening a shell ${moment}`, start, async (scene, end) => {
    const attachment = await scene.environment.openTerminal(KEEP_HISTORY);
    const greeting = `${scene.task.name}, ${moment}. Closing this terminal removes the container.`;
    const pty = new ContainerShell(project, scene, attachment, greeting, end);
    const name = `${scene.task.name} (${moment})`;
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
    const scene = shellOf(vscode.window.activeTerminal)?.scene;
    const kind = scene && (scene.canBeOracle ? "oracle" : "scene");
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
