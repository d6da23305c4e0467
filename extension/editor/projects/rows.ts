import * as vscode from "vscode";
import type { Row } from "../ui/row";
import type { Project } from "./project";
import type { Projects } from "./projects";

/** The rows of each project, under its name if the window has several. */
export function rowsByProject(projects: Projects, rowsOf: (project: Project) => Row[]): Row[] {
  const { all } = projects;
  if (all.length < 2) return all.flatMap(rowsOf);
  return all.flatMap((project): Row[] => {
    const rows = rowsOf(project);
    const { root: key, name: label } = project;
    const heading: Row = {
      key,
      label,
      icon: ["root-folder"],
      uri: vscode.Uri.file(key),
      kind: "project",
    };
    const holds = (file: string): boolean => rows.some((row) => row.holds?.(file));
    return rows.length ? [{ ...heading, expanded: true, holds, children: () => rows }] : [];
  });
}
