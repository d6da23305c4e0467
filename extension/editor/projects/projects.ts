import * as vscode from "vscode";
import { EnvwrightError, findRoot, isInside } from "../../core/use-cases/common";
import type { Catalog, Section } from "../../core/use-cases/catalog/catalog";
import { answered } from "../ui/ask";
import { type Change, Project } from "./project";

const LEAST_ABSENCE_MS = 2000;
const MOST_TASKS_REREAD = 500;

function toUri(place: vscode.Uri | string): vscode.Uri {
  return typeof place === "string" ? vscode.Uri.file(place) : place;
}

/** The window's folders, and one stream of what changes in them. */
export class Projects {
  private readonly byRoot = new Map<string, Project>();
  private readonly changes = new vscode.EventEmitter<Change>();
  private readonly folderChanges = new vscode.EventEmitter<void>();
  private readonly readings = new vscode.EventEmitter<Section>();

  readonly onDidChange = this.changes.event;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.followFolders();
    const changed = (...uris: vscode.Uri[]): void => {
      for (const uri of uris) this.find(uri)?.changed(uri.fsPath);
    };
    context.subscriptions.push(
      { dispose: () => this.all.forEach((one) => one.dispose()) },
      vscode.workspace.onDidChangeWorkspaceFolders(() => {
        this.followFolders();
        this.folderChanges.fire();
      }),
      // A watcher misses what happens in a folder that was moved into place, as ours are.
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.all.forEach((one) => one.refresh())),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => changed(uri)),
      vscode.workspace.onDidCreateFiles(({ files }) => changed(...files)),
      vscode.workspace.onDidDeleteFiles(({ files }) => changed(...files)),
      vscode.workspace.onDidRenameFiles(({ files }) =>
        changed(...files.flatMap(({ oldUri, newUri }) => [oldUri, newUri])),
      ),
      this.refreshOnReturn(),
    );
  }

  /** Calls `draw` after a catalog has read one of `sections`, leaving time between the calls. */
  onDidRead(sections: Section[], draw: () => void): vscode.Disposable {
    let timer: NodeJS.Timeout | undefined;
    let lastDrawn = 0;
    const schedule = (): void => {
      // Each drawing sends all of a view's rows to the window, so large ones are drawn less often.
      const tasks = this.all.reduce((sum, { catalog }) => sum + catalog.tasks.size, 0);
      const pause = Math.min(2000, 100 + tasks / 4);
      timer ??= setTimeout(
        () => {
          [timer, lastDrawn] = [undefined, Date.now()];
          draw();
        },
        Math.max(0, lastDrawn + pause - Date.now()),
      );
    };
    return vscode.Disposable.from(
      this.readings.event((section) => {
        if (sections.includes(section)) schedule();
      }),
      this.folderChanges.event(schedule),
      { dispose: () => clearTimeout(timer) },
    );
  }

  /** Every catalog, once it has caught up. */
  current(...sections: Section[]): Promise<Catalog[]> {
    return Promise.all(this.all.map((project) => project.current(...sections)));
  }

  get all(): Project[] {
    return [...this.byRoot.values()];
  }

  /** The project that holds a file or folder. */
  find(place: vscode.Uri | string): Project | undefined {
    const { scheme, fsPath } = toUri(place);
    const around = this.all.filter(({ root }) => scheme === "file" && isInside(root, fsPath));
    return around.sort((a, b) => b.root.length - a.root.length)[0];
  }

  of(place: vscode.Uri | string): Project {
    const project = this.find(place);
    if (project) return project;
    throw new EnvwrightError(
      "outside-workspace",
      `${toUri(place).fsPath} is in none of this window's folders.`,
      "Open the folder that holds it.",
    );
  }

  /** The only project, or the one that the user picks. */
  async pick(): Promise<Project> {
    const [first, second] = this.all;
    if (!first)
      throw new EnvwrightError("no-folder", "No folder is open.", "Open a folder for your tasks.");
    return second ? this.of(answered(await vscode.window.showWorkspaceFolderPick()).uri) : first;
  }

  /** The user may have been in another program, and edited such a folder there. */
  private refreshOnReturn(): vscode.Disposable {
    let leftAt = Infinity;
    return vscode.window.onDidChangeWindowState(({ focused }) => {
      const wasAway = focused && Date.now() - leftAt > LEAST_ABSENCE_MS;
      leftAt = focused ? Infinity : Math.min(leftAt, Date.now());
      for (const project of this.all)
        if (wasAway && project.catalog.tasks.size <= MOST_TASKS_REREAD) project.refresh();
    });
  }

  private followFolders(): void {
    const { workspaceState } = this.context;
    const before = new Map(this.byRoot);
    this.byRoot.clear();
    for (const folder of vscode.workspace.workspaceFolders ?? []) {
      if (folder.uri.scheme !== "file") continue;
      const root = findRoot(folder.uri.fsPath);
      const known = this.byRoot.get(root) ?? before.get(root);
      this.byRoot.set(
        root,
        known ?? new Project(root, workspaceState, this.changes, this.readings),
      );
      before.delete(root);
    }
    for (const gone of before.values()) gone.dispose();
  }
}
