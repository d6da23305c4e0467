import { createInterface, type Interface } from "node:readline";
import { PassThrough } from "node:stream";
import * as vscode from "vscode";
import { describeRemark, remarksOf, toFailure } from "../../core/use-cases/common";
import type { PlayLine, PlaySession } from "../../core/harness/preview/play";
import { formatLines } from "../../core/use-cases/preview-harness";
import { dim, magenta, red, toTerminal, yellow } from "../terminal/text";
import { describeFailure } from "../ui/failures";

function describeFault(error: unknown): string {
  const failure = toFailure(error);
  return describeFailure({
    ...failure,
    file: failure.file && vscode.workspace.asRelativePath(failure.file),
  });
}

/** A terminal in which the person is the agent. Node's readline gives it editing and history. */
export class PlayTerminal implements vscode.Pseudoterminal {
  private readonly written = new vscode.EventEmitter<string>();
  private readonly exit = new vscode.EventEmitter<void>();
  readonly onDidWrite = this.written.event;
  readonly onDidClose = this.exit.event;
  private readonly keys = new PassThrough();
  private readonly screen = Object.assign(new PassThrough({ encoding: "utf8" }), { columns: 80 });
  private lines?: Interface;
  private isOver = false;

  constructor(
    private readonly session: PlaySession,
    private readonly end: () => void,
  ) {
    this.screen.on("data", (text: string) => this.written.fire(toTerminal(text)));
  }

  open(dimensions?: vscode.TerminalDimensions): void {
    if (dimensions) this.setDimensions(dimensions);
    void this.converse()
      .then(() => {
        for (const remark of remarksOf(this.session.grade ?? {}))
          this.screen.write(`${yellow(describeRemark(remark))}\n`);
      })
      .catch((error: unknown) => this.screen.write(`${red(describeFault(error))}\n`))
      .finally(() => {
        this.screen.write(`${dim("The episode is over. Press any key to close.")}\n`);
        this.isOver = true;
        this.close();
      });
  }

  private async converse(): Promise<void> {
    this.print(this.session.opening);
    const lines = createInterface({ input: this.keys, output: this.screen, terminal: true });
    this.lines = lines;
    let isBusy = false;
    // Lines wait their turn while a command runs, and Ctrl-C drops those that do.
    let [typed, taken, dropped] = [0, 0, 0];
    const prompt = (): void => {
      isBusy = false;
      lines.setPrompt(this.session.prompt);
      lines.prompt();
    };
    lines.on("line", () => typed++);
    lines.on("SIGINT", () => {
      this.session.interrupt();
      dropped = typed;
      lines.write(null, { ctrl: true, name: "e" });
      lines.write(null, { ctrl: true, name: "u" });
      if (isBusy) this.screen.write("^C\n");
      else prompt();
    });
    prompt();
    for await (const line of lines) {
      if (++taken <= dropped) continue;
      isBusy = true;
      // An edit of the line draws the prompt again, which would say that the command has ended.
      lines.setPrompt("");
      this.print(await this.session.type(line));
      if (this.session.grade) return;
      prompt();
    }
    // Ctrl-D has the episode graded. A terminal that was closed has nobody to tell.
    if (!this.isOver) this.print(await this.session.finish());
  }

  private print(lines: PlayLine[]): void {
    this.screen.write(formatLines(lines, { hook: magenta, note: dim }));
  }

  handleInput(text: string): void {
    if (this.isOver) this.exit.fire();
    else this.keys.write(text);
  }

  setDimensions({ columns }: vscode.TerminalDimensions): void {
    this.screen.columns = columns;
  }

  close(): void {
    this.isOver = true;
    this.lines?.close();
    this.end();
  }
}
