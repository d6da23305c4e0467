import * as vscode from "vscode";
import { rowsByProject } from "../projects/rows";
import type { Projects } from "../projects/projects";
import { Tree } from "../ui/tree";
import { jobRow } from "./rows";

export function registerRunsView(projects: Projects): vscode.Disposable {
  const tree = new Tree("envwright.runs", () =>
    rowsByProject(projects, ({ catalog }) => catalog.jobs.map(jobRow)),
  );
  return vscode.Disposable.from(
    tree,
    projects.onDidRead(["jobs"], () => tree.refresh()),
  );
}
