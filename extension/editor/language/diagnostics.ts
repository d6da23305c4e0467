import * as vscode from "vscode";
import { withAction } from "../../../webview/shared/editor-actions";
import type { LintFinding } from "../../core/task/lint/lint";
import type { VerifiedFinding } from "../../core/verify/results/verdict";
import { groupBy, messageOf, printable } from "../../core/use-cases/common";
import type { Project } from "../projects/project";
import type { Projects } from "../projects/projects";
import { Refresher } from "../../core/use-cases/catalog/refresher";
import { logLine } from "../ui/log";
import { fileOfFinding } from "../verify/findings";

const TYPING_PAUSE_MS = 300;

/** A finding at its file. `folder` is the task, harness or project that it is about. */
export interface PlacedFinding {
  folder: string;
  finding: LintFinding & Partial<VerifiedFinding>;
}

/** Lint findings for what is open, as it is typed, and the findings of every current verdict. */
export class Diagnostics {
  private readonly collection = vscode.languages.createDiagnosticCollection("envwright");
  private readonly linter = new Refresher(
    () => this.lintOpenFiles(),
    (error) => logLine(`Linting failed: ${messageOf(error)}`),
  );
  private linted = new Map<string, LintFinding[]>();
  private byFile = new Map<string, PlacedFinding[]>();
  private timer?: NodeJS.Timeout;

  constructor(
    { subscriptions }: vscode.ExtensionContext,
    private readonly projects: Projects,
  ) {
    const lintSoon = ({ uri }: vscode.TextDocument): void => {
      if (uri.scheme !== "file" || !projects.find(uri)) return;
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.linter.request(), TYPING_PAUSE_MS);
    };
    subscriptions.push(
      this.collection,
      { dispose: () => clearTimeout(this.timer) },
      vscode.workspace.onDidOpenTextDocument(lintSoon),
      vscode.workspace.onDidCloseTextDocument(lintSoon),
      vscode.workspace.onDidSaveTextDocument(lintSoon),
      vscode.workspace.onDidChangeTextDocument(({ document }) => lintSoon(document)),
      projects.onDidRead(["tasks"], () => this.linter.request()),
      projects.onDidRead(["verdicts"], () => this.publish()),
    );
  }

  at({ fsPath }: vscode.Uri, { start, end }: vscode.Range): PlacedFinding[] {
    return (this.byFile.get(fsPath) ?? []).filter(
      ({ finding: { line = 1 } }) => start.line < line && line <= end.line + 1,
    );
  }

  private async lintOpenFiles(): Promise<void> {
    const open = vscode.workspace.textDocuments.filter(
      ({ uri }) => uri.scheme === "file" && this.projects.find(uri),
    );
    // The linters are the heavier part of the bundle, and many windows never need them.
    this.linted = open.length
      ? await (await import("./lint")).lintDocuments(this.projects, open)
      : new Map<string, LintFinding[]>();
    this.publish();
  }

  private publish(): void {
    const all = new Map<string, PlacedFinding["finding"][]>(this.linted);
    for (const project of this.projects.all) this.addVerified(project, all);
    const placed = [...all].flatMap(([folder, own]) => own.map((finding) => ({ folder, finding })));
    this.byFile = groupBy(placed, ({ folder, finding }) => fileOfFinding(folder, finding));
    const entries = [...this.byFile].map(([file, own]): [vscode.Uri, vscode.Diagnostic[]] => [
      vscode.Uri.file(file),
      own.map(({ finding }) => diagnosticOf(finding)),
    ]);
    const gone = [...this.collection].filter(([uri]) => !this.byFile.has(uri.fsPath));
    for (const [uri] of gone) this.collection.delete(uri);
    this.collection.set(entries);
  }

  private addVerified({ catalog }: Project, all: Map<string, PlacedFinding["finding"][]>): void {
    for (const [folder, { isStale, checks }] of catalog.verifications) {
      if (isStale) continue;
      const live = this.linted.get(folder);
      const stored = checks.flatMap(({ name, findings }) =>
        live && name === "static" ? [] : findings,
      );
      // What the linter finds again keeps the ID and the waiver that the static check gave it.
      const known = checks.flatMap(({ findings }) => findings);
      const twinOf = ({ rule, file, message }: LintFinding): VerifiedFinding | undefined =>
        known.find((one) => one.rule === rule && one.file === file && one.message === message);
      const findings = [
        ...(live ?? []).map((finding) => ({ ...twinOf(finding), ...finding })),
        ...stored.filter(({ severity }) => severity !== "info"),
      ];
      all.set(
        folder,
        findings.filter(({ waiver }) => !waiver),
      );
    }
  }
}

export function diagnosticOf(finding: LintFinding): vscode.Diagnostic {
  const { line = 1, severity, message, fix, action, rule } = finding;
  const { Error, Warning, Information } = vscode.DiagnosticSeverity;
  const index = Math.max(0, line - 1);
  const diagnostic = new vscode.Diagnostic(
    new vscode.Range(index, 0, index, Number.MAX_SAFE_INTEGER),
    printable(withAction(`${message} ${fix}`, action)),
    { fail: Error, warn: Warning, info: Information }[severity],
  );
  return Object.assign(diagnostic, { source: "Envwright", code: rule });
}
