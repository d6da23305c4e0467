// What the Command Palette needs to know to show only the commands that apply.
import * as vscode from "vscode";
import type { Catalog } from "../core/use-cases/catalog/catalog";
import type { Projects } from "./projects/projects";
import { canResume, canRetry } from "./runs/rows";
import { setContext } from "./ui/commands";

export function followPalette(projects: Projects): vscode.Disposable[] {
  const anywhere = (has: (catalog: Catalog) => boolean): boolean =>
    projects.all.some(({ catalog }) => has(catalog));

  const followEditor = (): void => {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const task = uri && projects.find(uri)?.catalog.tasks.holding(uri.fsPath);
    setContext("envwright.inTaskFile", !!task);
  };
  const followJobs = (): void => {
    const jobs = projects.all.flatMap(({ catalog }) => catalog.jobs);
    setContext("envwright.hasJobs", jobs.length > 0);
    setContext("envwright.canResume", jobs.some(canResume));
    setContext("envwright.canRetry", jobs.some(canRetry));
  };
  const followProposals = (): void => {
    const proposals = projects.all.flatMap(({ catalog }) => catalog.proposals.proposals);
    const decided = proposals.filter(({ decision }) => decision).length;
    setContext("envwright.hasWaitingProposals", decided < proposals.length);
    setContext("envwright.hasDecidedProposals", decided > 0);
  };
  const followHarnesses = (): void => {
    const hasHarnesses = anywhere(({ harnesses }) => harnesses.length > 0);
    setContext("envwright.hasHarnesses", hasHarnesses);
  };
  const followDecisions = (): void => {
    const hasDecisions = anywhere(({ decisions }) => decisions.size > 0);
    setContext("envwright.hasDecisions", hasDecisions);
  };

  return [
    vscode.window.onDidChangeActiveTextEditor(followEditor),
    projects.onDidRead(["tasks"], followEditor),
    projects.onDidRead(["jobs"], followJobs),
    projects.onDidRead(["proposals"], followProposals),
    projects.onDidRead(["harnesses"], followHarnesses),
    projects.onDidRead(["verdicts"], followDecisions),
  ];
}
