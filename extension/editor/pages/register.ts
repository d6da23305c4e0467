import * as vscode from "vscode";
import { isTable } from "../../core/use-cases/common";
import type { App } from "../app";
import { PAGE_TITLES, type PageName, TRAJECTORY_EDITOR, viewTypeOf } from "./names";
import { adoptPanel } from "./panels";

/** For the panels that the editor opens itself: ATIF files, and the pages from before a reload. */
export function registerPages(app: App): vscode.Disposable[] {
  const serializers = (Object.keys(PAGE_TITLES) as PageName[]).map((name) =>
    vscode.window.registerWebviewPanelSerializer(viewTypeOf(name), {
      async deserializeWebviewPanel(panel, state: unknown) {
        const kind = (await import("./open")).KINDS[name];
        const address = kind.address.safeParse(isTable(state) ? state.address : undefined);
        if (address.success) adoptPanel(app, panel, kind, address.data);
        else panel.dispose();
      },
    }),
  );
  const editor = vscode.window.registerCustomEditorProvider(TRAJECTORY_EDITOR, {
    openCustomDocument(uri) {
      // An earlier version from git has the same path, and the page would show today's in its place.
      if (uri.scheme !== "file")
        throw new Error(
          'Only a file on disk shows as a trajectory. Use "Reopen Editor With…" to read this one as text.',
        );
      return { uri, dispose: () => undefined };
    },
    async resolveCustomEditor({ uri }, panel) {
      adoptPanel(app, panel, (await import("./open")).KINDS.trajectory, uri.fsPath);
    },
  });
  return [...serializers, editor];
}
