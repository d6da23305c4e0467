import path from "node:path";
import * as vscode from "vscode";
import { editorAction } from "../../../webview/shared/editor-actions";
import type { QuickFix } from "../../core/task/lint/lint";
import { requireTrust } from "../projects/project";
import { registerCommand } from "../ui/commands";
import { saveFilesIn } from "../ui/documents";
import { diagnosticOf, type Diagnostics, type PlacedFinding } from "./diagnostics";

const APPLY_FIX = "envwright.applyFix";

/** A fix as a command's argument. Only this module can make one, so no link can make the command write. */
class PendingFix {
  constructor(
    readonly placed: PlacedFinding,
    readonly fix: QuickFix,
  ) {}
}

async function applyFix(pending: unknown): Promise<void> {
  if (!(pending instanceof PendingFix)) return;
  requireTrust();
  const { folder, finding } = pending.placed;
  const edit = new vscode.WorkspaceEdit();
  for (const [name, text] of Object.entries(pending.fix.files)) {
    const file = path.join(folder, name);
    if (finding.rule === "file-encoding") {
      // The editor would save its own text in the old encoding again.
      await saveFilesIn([file]);
      await vscode.workspace.fs.writeFile(vscode.Uri.file(file), Buffer.from(text));
    } else {
      const document = await vscode.workspace.openTextDocument(file);
      const whole = document.validateRange(new vscode.Range(0, 0, document.lineCount, 0));
      edit.replace(document.uri, whole, text);
    }
  }
  await vscode.workspace.applyEdit(edit);
}

function actionsFor(placed: PlacedFinding): vscode.CodeAction[] {
  const { folder, finding } = placed;
  const { quickFix, scene, id, rule, severity } = finding;
  const task = vscode.Uri.file(folder);
  const advised = editorAction(finding.action);
  const action = (title: string, command: string, ...args: unknown[]): vscode.CodeAction =>
    Object.assign(new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix), {
      diagnostics: [diagnosticOf(finding)],
      isPreferred: command === APPLY_FIX,
      command: { title, command, arguments: args },
    });
  return [
    quickFix && action(quickFix.title, APPLY_FIX, new PendingFix(placed, quickFix)),
    advised && action(advised.title, advised.command, task),
    scene && action("Open a shell here", "envwright.shellAtFinding", task, id),
    id !== undefined &&
      severity === "warn" &&
      action("Waive this finding…", "envwright.waive", task, id),
    severity !== "fail" &&
      rule !== "unknown-rule" &&
      action(`Lower the rule ${rule}…`, "envwright.lowerRule", task, rule),
  ].filter((each) => !!each);
}

export function registerQuickFixes(diagnostics: Diagnostics): vscode.Disposable[] {
  const provideCodeActions = (
    { uri }: vscode.TextDocument,
    range: vscode.Range,
  ): vscode.CodeAction[] =>
    vscode.workspace.isTrusted ? diagnostics.at(uri, range).flatMap(actionsFor) : [];
  return [
    registerCommand(APPLY_FIX, applyFix),
    vscode.languages.registerCodeActionsProvider(
      { scheme: "file" },
      { provideCodeActions },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  ];
}
