import * as vscode from "vscode";
import { VERDICT_LOOKS } from "../../../webview/shared/looks";
import type { Projects } from "../projects/projects";
import { lineRange } from "../ui/failures";
import { verdictStateOf, verdictWordsOf } from "../verify/verdicts";

const TASK_FILES = "**/{task.toml,instruction.md,solve.sh,test.sh,Dockerfile}";
const HARNESS_FILES = "**/{harness.json,*.ts,*.js}";

const ON_TASKS = {
  Verify: "verify",
  Run: "run",
  Rig: "rig",
  Forge: "forge",
  Shell: "shellAtStart",
};
const ON_HARNESSES = {
  "Play it": "play",
  "Dry run": "dryRun",
  Verify: "verifyHarness",
  Run: "runHarness",
  "Add a layer": "addLayer",
};

function lenses(folder: string, commands: Record<string, string>): vscode.CodeLens[] {
  return Object.entries(commands).map(([title, name]) => {
    const command = { title, command: `envwright.${name}`, arguments: [vscode.Uri.file(folder)] };
    return new vscode.CodeLens(lineRange(), command);
  });
}

export function registerLenses(projects: Projects): vscode.Disposable[] {
  const changes = new vscode.EventEmitter<void>();
  const onTask = ({ uri }: vscode.TextDocument): vscode.CodeLens[] => {
    const catalog = projects.find(uri)?.catalog;
    const folder = catalog?.tasks.holding(uri.fsPath)?.folder;
    if (!catalog || !folder) return [];
    const verdict = verdictStateOf(catalog, folder);
    const page = {
      [`$(${VERDICT_LOOKS[verdict].icon})\u00a0${verdictWordsOf(catalog, folder)}`]: "openTask",
    };
    return lenses(folder, vscode.workspace.isTrusted ? { ...page, ...ON_TASKS } : page);
  };
  const onHarness = async ({ uri }: vscode.TextDocument): Promise<vscode.CodeLens[]> => {
    const mayBe = vscode.workspace.isTrusted && projects.find(uri) && !uri.path.endsWith(".d.ts");
    if (!mayBe) return [];
    const { harnessHolding } = await import("../harness/locate");
    const folder = await harnessHolding(uri.fsPath);
    return folder ? lenses(folder, ON_HARNESSES) : [];
  };
  const register = (
    pattern: string,
    provideCodeLenses: typeof onTask | typeof onHarness,
  ): vscode.Disposable =>
    vscode.languages.registerCodeLensProvider(
      { scheme: "file", pattern },
      { provideCodeLenses, onDidChangeCodeLenses: changes.event },
    );
  return [
    vscode.Disposable.from(changes),
    register(TASK_FILES, onTask),
    register(HARNESS_FILES, onHarness),
    projects.onDidRead(["tasks", "verdicts"], () => changes.fire()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changes.fire()),
  ];
}
