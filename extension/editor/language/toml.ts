import path from "node:path";
import * as vscode from "vscode";
import type { TomlFile } from "../../core/assist/schema";

/** By name, since without another extension the editor knows no TOML language. */
const FILES: vscode.DocumentSelector = { scheme: "file", pattern: "**/{task,envwright}.toml" };

function fileOf({ uri }: vscode.TextDocument): TomlFile {
  return path.basename(uri.fsPath) as TomlFile;
}

async function provideCompletionItems(
  document: vscode.TextDocument,
  position: vscode.Position,
): Promise<vscode.CompletionItem[]> {
  const { completeToml } = await import("../../core/use-cases/toml-help");
  const { Struct, Property, EnumMember } = vscode.CompletionItemKind;
  return completeToml(fileOf(document), document.getText(), position).map((completion) =>
    Object.assign(new vscode.CompletionItem(completion.label), {
      kind: { table: Struct, key: Property, value: EnumMember }[completion.kind],
      insertText: completion.insertText,
      filterText: completion.insertText,
      range: new vscode.Range(position.line, completion.start, position.line, completion.end),
      documentation: new vscode.MarkdownString(completion.documentation),
    }),
  );
}

async function provideHover(
  document: vscode.TextDocument,
  position: vscode.Position,
): Promise<vscode.Hover | undefined> {
  const { hoverToml } = await import("../../core/use-cases/toml-help");
  const text = hoverToml(fileOf(document), document.getText(), position);
  return text ? new vscode.Hover(new vscode.MarkdownString(text)) : undefined;
}

export function registerTomlHelp(): vscode.Disposable[] {
  return [
    vscode.languages.registerCompletionItemProvider(
      FILES,
      { provideCompletionItems },
      "[",
      ".",
      '"',
    ),
    vscode.languages.registerHoverProvider(FILES, { provideHover }),
  ];
}
