import { SingleBar } from "cli-progress";
import colors from "picocolors";
import { printable, type ProgressEvent, shorten } from "../core/use-cases/common";
import { withAction } from "./remedies";

/** Draws progress on standard error: a bar in a terminal, plain lines in a log. */
export class ProgressDisplay {
  private bar: SingleBar | undefined;
  private readonly noted = new Set<string>();
  private lastDone = 0;

  constructor(private readonly showsLogs: boolean) {}

  show(event: ProgressEvent): void {
    if (event.type === "progress") {
      this.advance(event.done, event.total, printable(event.message));
    } else if (event.type === "log") {
      if (this.showsLogs) process.stderr.write(printable(event.text));
    } else if (!this.noted.has(event.message)) {
      this.noted.add(event.message);
      this.clear();
      process.stderr.write(
        `${colors.dim(`Note: ${printable(withAction(event.message, event.action))}`)}\n`,
      );
    }
  }

  clear(): void {
    this.bar?.stop();
    this.bar = undefined;
  }

  private advance(done: number, total: number, message: string): void {
    if (!process.stderr.isTTY || this.showsLogs) {
      if (done && done !== this.lastDone) process.stderr.write(`[${done}/${total}] ${message}\n`);
      this.lastDone = done;
      return;
    }
    if (!this.bar) {
      this.bar = new SingleBar({
        format: "{bar} {value}/{total}  {message}",
        barsize: 20,
        barCompleteChar: "█",
        barIncompleteChar: "░",
        clearOnComplete: true,
      });
      this.bar.start(total, done, { message: "" });
    }
    this.bar.setTotal(total);
    this.bar.update(done, { message: shorten(message, Math.max(20, process.stderr.columns - 36)) });
  }
}
