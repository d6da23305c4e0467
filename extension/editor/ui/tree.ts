import * as vscode from "vscode";
import { withAction } from "../../../webview/shared/editor-actions";
import type { Look, Tone } from "../../../webview/shared/looks";
import { type Failure, printable } from "../../core/use-cases/common";
import { readChosenRows } from "./chosen-rows";
import { describeFailure, lineRange } from "./failures";
import type { Icon, Row } from "./row";
import { ShownRows } from "./shown-rows";

const COLORS: Partial<Record<Tone, string>> = {
  good: "testing.iconPassed",
  bad: "testing.iconFailed",
  warn: "problemsWarningIcon.foreground",
  info: "charts.blue",
  muted: "disabledForeground",
};

/** The icon that the pages show for the same thing. */
export function iconOf({ icon, tone }: Look): Icon {
  return [icon, tone];
}

export function rowId({ parent, key }: Row): string {
  return parent ? `${rowId(parent)}\n${key}` : key;
}

function itemOf(row: Row): vscode.TreeItem {
  const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
  const [name, tone = "plain"] = row.icon ?? [];
  const [icon, color] = [name === "loading" ? "loading~spin" : name, COLORS[tone]];
  const [command, ...args] = row.open ?? [];
  const label = printable(row.label);
  const description = row.description && printable(row.description);
  const facts = joinFacts(row.count?.toString(), description);
  const spoken = facts ? `${label}, ${facts}` : label;
  return Object.assign(new vscode.TreeItem(row.count ? `(${row.count}) ${label}` : label), {
    id: rowId(row),
    description,
    tooltip: row.tooltip ? printable(row.tooltip) : spoken,
    accessibilityInformation: { label: spoken },
    collapsibleState: row.children ? (row.expanded ? Expanded : Collapsed) : None,
    contextValue: row.kind,
    resourceUri: icon ? undefined : row.uri,
    iconPath: icon && new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
    command: command ? { command, title: "Open", arguments: args } : undefined,
  });
}

/** A view whose rows are made afresh from `roots` at each refresh. */
export class Tree implements vscode.Disposable {
  readonly view: vscode.TreeView<Row>;
  private readonly changes = new vscode.EventEmitter<undefined>();
  private readonly shown = new ShownRows(async (row) => (row ? childrenOf(row) : this.roots()));
  private refreshed = Promise.resolve();
  private isRefreshQueued = false;

  constructor(
    id: string,
    private readonly roots: () => Row[] | Promise<Row[]>,
  ) {
    this.view = vscode.window.createTreeView<Row>(id, {
      canSelectMany: true,
      treeDataProvider: {
        onDidChangeTreeData: this.changes.event,
        getTreeItem: itemOf,
        getParent: (row) => row.parent,
        getChildren: (parent) => this.shown.give(parent),
      },
    });
  }

  /** Selects the row for a path. */
  async reveal(file: string): Promise<void> {
    let row: Row | undefined;
    for (let rows = await this.roots(); row?.uri?.fsPath !== file;) {
      if (row) rows = await childrenOf(row);
      row = rows.find((each) => each.holds?.(file));
      if (!row) return;
    }
    await this.show(row, { focus: false });
  }

  /** Moves the focus to a row that was made after the last change. */
  select(row: Row): Promise<void> {
    return this.show(row, { focus: true });
  }

  private async show(row: Row, options: { focus: boolean }): Promise<void> {
    const attempt = async (): Promise<void> => {
      // Views are drawn some time after a change, and the editor finds only the rows that it has.
      this.refresh();
      await this.refreshed;
      await this.view.reveal(row, options);
    };
    // A refresh that arrives meanwhile makes the editor lose the row.
    await attempt().catch(attempt);
  }

  /** What a key acts on. */
  chosenRows(): Promise<Row[]> {
    return readChosenRows(async () => {
      await vscode.commands.executeCommand("list.toggleSelection");
      return new Map(this.view.selection.map((row) => [rowId(row), row]));
    });
  }

  refresh(): void {
    if (this.isRefreshQueued) return;
    this.isRefreshQueued = true;
    this.refreshed = this.refreshed.then(async () => {
      this.isRefreshQueued = false;
      // The editor reports a failure to read when it meets it itself.
      if (await this.shown.areCurrent().catch(() => false)) return;
      this.shown.forget();
      this.changes.fire(undefined);
    });
  }

  dispose(): void {
    this.view.dispose();
    this.changes.dispose();
  }
}

export async function childrenOf(parent: Row): Promise<Row[]> {
  const children = (await parent.children?.()) ?? [];
  for (const child of children) child.parent = parent;
  return children;
}

export function openFile(file: string, line?: number): Row["open"] {
  return ["vscode.open", vscode.Uri.file(file), line ? { selection: lineRange(line) } : {}];
}

/** A fault as a row that leads to its line. `file` is absolute. */
export function failureRow(failure: Failure, file?: string): Row {
  return {
    key: `failure ${file ?? failure.message}`,
    label: failure.message,
    description: withAction(failure.remedy, failure.action),
    tooltip: describeFailure(failure),
    icon: ["error", "bad"],
    open: file ? openFile(file, failure.line) : undefined,
  };
}

export function joinFacts(...facts: (string | false | undefined)[]): string {
  return facts.filter(Boolean).join(" · ");
}
