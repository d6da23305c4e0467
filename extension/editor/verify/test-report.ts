import * as vscode from "vscode";
import { withAction } from "../../../webview/shared/editor-actions";
import { CHECK_NAMES, isOpen, newScriptOf, remarksOn } from "../../core/use-cases/verdicts";
import type { CheckResult, Verification } from "../../core/verify/results/verdict";
import { printable } from "../../core/use-cases/common";
import { toTerminal } from "../terminal/text";
import { lineRange } from "../ui/failures";
import { fileOfFinding } from "./findings";

/** Gives the test of a task, or of one of its checks. */
export type TestFinder = (folder: string, check?: string) => vscode.TestItem | undefined;

/** Tells the Test Explorer how a verification goes. */
export class TestReport {
  /** The tasks that have no verdict yet, each with the checks that it has reported. */
  private readonly waiting = new Map<string, Set<string>>();

  constructor(
    private readonly run: vscode.TestRun,
    private readonly find: TestFinder,
  ) {}

  /** Fires when the user stops the run in the Test Explorer. */
  get token(): vscode.CancellationToken {
    return this.run.token;
  }

  enqueue(folders: string[]): void {
    for (const folder of folders) {
      this.waiting.set(folder, new Set());
      const test = this.find(folder);
      if (test) this.run.enqueued(test);
    }
  }

  start(folder: string, checks: readonly string[] = CHECK_NAMES): void {
    for (const test of [undefined, ...checks].flatMap((check) => this.find(folder, check) ?? []))
      this.run.started(test);
  }

  output(text: string, test?: vscode.TestItem): void {
    this.run.appendOutput(toTerminal(printable(text)), undefined, test);
  }

  /** A test cannot warn, and a flagged task is not gold. So an open warning fails its check. */
  check(folder: string, check: CheckResult): void {
    const test = this.find(folder, check.name);
    if (!test) return;
    const { name, status, message } = check;
    this.waiting.get(folder)?.add(name);
    this.output(`${test.parent?.label ?? ""} ${name}: ${status}. ${message}\n`, test);
    if (status === "pass") this.run.passed(test);
    else if (status === "skipped") this.run.skipped(test);
    else if (status === "error") this.run.errored(test, new vscode.TestMessage(printable(message)));
    else this.run.failed(test, messagesOf(folder, check));
  }

  finish(folder: string, { verdict, checks, isStale }: Verification): void {
    // It was edited meanwhile, so what ran says nothing of it.
    if (isStale) return;
    const reported = this.waiting.get(folder);
    this.waiting.delete(folder);
    for (const check of checks.filter(({ isLeftOut }) => !isLeftOut)) {
      // What this run left out may be known from an earlier one.
      if (!reported?.has(check.name)) this.check(folder, check);
      // Only now is it known whether any check has tried wrong work.
      const idle = check.status === "skipped" && this.find(folder, check.name);
      if (idle) this.run.skipped(idle);
    }
    const test = this.find(folder);
    if (!test) return;
    if (verdict === "gold" || verdict === "partial") this.run.passed(test);
    else if (verdict === "error") this.run.errored(test, []);
    else {
      // The audit has no test of its own to show its findings.
      const others = checks.filter(({ name }) => !this.find(folder, name));
      this.run.failed(
        test,
        others.flatMap((check) => messagesOf(folder, check)),
      );
    }
  }

  /**
   * The editor shows a task as passed if any of its checks has passed and none has failed. So where
   * a run ends before the verdict, the passes are taken back. The editor keeps this run's failures.
   */
  withdraw(): void {
    for (const test of [...this.waiting.keys()].flatMap((folder) => this.find(folder) ?? [])) {
      test.children.forEach((check) => this.run.skipped(check));
      this.run.skipped(test);
      this.output(`${test.label}: stopped before it had a verdict.\n`, test);
    }
    this.waiting.clear();
  }

  end(): void {
    this.withdraw();
    this.run.end();
  }
}

function messagesOf(folder: string, { findings }: CheckResult): vscode.TestMessage[] {
  return findings.filter(isOpen).map((finding) => {
    const fix = withAction(finding.fix, finding.action);
    const text = [
      finding.message,
      fix,
      finding.evidence,
      newScriptOf(finding),
      ...remarksOn(finding),
    ]
      .filter(Boolean)
      .join("\n\n");
    const message = new vscode.TestMessage(printable(text));
    const file = vscode.Uri.file(fileOfFinding(folder, finding));
    message.location = new vscode.Location(file, lineRange(finding.line));
    return message;
  });
}
