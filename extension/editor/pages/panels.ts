// The open pages. A subject has one panel.
import * as vscode from "vscode";
import type { App } from "../app";
import type { PageKind } from "./kind";
import { PAGE_TITLES, type PageName, viewTypeOf } from "./names";
import { PageSession } from "./session";

export interface Placement {
  viewColumn?: vscode.ViewColumn;
  preserveFocus?: boolean;
  /** Turn a panel of this kind to the new subject, where one is open. */
  reuse?: boolean;
}

const sessions = new Set<PageSession>();

/** The file or folder that the editor's active tab shows, if that is a page of this kind. */
export function pageInFront(
  name: Extract<PageName, "task" | "trajectory">,
): vscode.Uri | undefined {
  const { address } =
    [...sessions].find(({ panel, kind }) => panel.active && kind.name === name) ?? {};
  return typeof address === "string" ? vscode.Uri.file(address) : undefined;
}

export function showPage<Address>(
  app: App,
  kind: PageKind<Address>,
  address: Address,
  { viewColumn, preserveFocus, reuse }: Placement = {},
): PageSession {
  const viewType = viewTypeOf(kind.name);
  const open = [...sessions].filter(({ panel }) => panel.viewType === viewType);
  const same = open.find((session) => JSON.stringify(session.address) === JSON.stringify(address));
  const session = same ?? (reuse ? open[0] : undefined);
  if (session) {
    if (!same) session.navigate(address);
    session.reopen();
    session.panel.reveal(viewColumn ?? session.panel.viewColumn, preserveFocus);
    return session;
  }
  const place = { viewColumn: viewColumn ?? vscode.ViewColumn.Active, preserveFocus };
  const panel = vscode.window.createWebviewPanel(viewType, PAGE_TITLES[kind.name], place, {
    enableFindWidget: true,
  });
  return adoptPanel(app, panel, kind, address);
}

export function adoptPanel(
  app: App,
  panel: vscode.WebviewPanel,
  kind: PageKind,
  address: unknown,
): PageSession {
  panel.iconPath = vscode.Uri.joinPath(app.context.extensionUri, "media/icon.png");
  const session = new PageSession(app, panel, kind, address);
  sessions.add(session);
  panel.onDidDispose(() => sessions.delete(session));
  return session;
}
