import * as vscode from "vscode";
import { currentVerification, isWaiting } from "../../core/use-cases/review";
import { compareText } from "../../core/use-cases/common";
import type { Project } from "../projects/project";
import type { Projects } from "../projects/projects";
import { rowsByProject } from "../projects/rows";
import { setContext, urisOf } from "../ui/commands";
import { childrenOf, failureRow, rowId, Tree } from "../ui/tree";
import type { Row } from "../ui/row";
import { bundleRow, bundlesOf, waitingRows } from "./bundle-rows";
import { ReviewHistory } from "./history";
import { proposalRow } from "./proposal-rows";

const KEYS = "Keys: A accept, R reject, F fix, W waive, V verify, N next, U undo";
const BY_FINDING = "reviewByFinding";

export function isKind(row: Row, word: string): boolean {
  return row.kind?.split(" ").includes(word) ?? false;
}

/** The row of a finding's bundle. Any other row stands for itself. */
export function ownerOf(row: Row): Row {
  return (isKind(row, "finding") && row.parent) || row;
}

/** The queue of proposals and incoming bundles. */
export class ReviewView {
  readonly tree = new Tree("envwright.review", () => this.roots());
  readonly history = new ReviewHistory();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly projects: Projects,
  ) {
    setContext("envwright.reviewByFinding", this.isByFinding);
    const listener = projects.onDidRead(
      ["tasks", "verdicts", "proposals", "duplicates", "lint"],
      () => {
        const value = projects.all.reduce((sum, project) => sum + countWaiting(project), 0);
        this.tree.view.badge = { value, tooltip: `${value} waiting for review` };
        this.tree.view.description = value ? `${value} waiting` : "";
        this.tree.view.message = value ? KEYS : "";
        this.tree.refresh();
      },
    );
    context.subscriptions.push(this.tree, listener);
  }

  private get isByFinding(): boolean {
    return this.context.workspaceState.get(BY_FINDING, true);
  }

  async group(byFinding: boolean): Promise<void> {
    await this.context.workspaceState.update(BY_FINDING, byFinding);
    setContext("envwright.reviewByFinding", byFinding);
    this.tree.refresh();
  }

  /** The waiting row that follows `rows`, and stands for none of what they stand for. */
  async rowAfter(rows: Row[]): Promise<Row | undefined> {
    const leaving = new Set(urisOf([undefined, rows]).map(String));
    const all = await flatten(this.roots());
    const ids = new Set(rows.map(ownerOf).map(rowId));
    const place = all.findLastIndex((row) => ids.has(rowId(row)));
    const waiting = [...all.slice(place + 1), ...all].filter(
      (row) => isKind(row, "waiting") && !leaving.has(String(row.uri)),
    );
    // Proposals are finished before bundles are begun, and the other way round.
    const kind = rows.some((row) => isKind(row, "proposal")) ? "proposal" : "bundle";
    return waiting.find((row) => isKind(row, kind)) ?? waiting[0];
  }

  /** The row as it is now. A bundle may have moved to another group. */
  async rowLike(row?: Row): Promise<Row | undefined> {
    return (await this.sameRow(row)) ?? (row?.uri && this.rowOf(row.uri));
  }

  /** The row as it is now, if it is still in its place. */
  async sameRow(row?: Row): Promise<Row | undefined> {
    return row && (await flatten(this.roots())).find((other) => rowId(other) === rowId(row));
  }

  async rowOf(uri: vscode.Uri): Promise<Row | undefined> {
    const isIt = (row: Row): boolean => row.uri?.fsPath === uri.fsPath;
    const open = await flatten(this.roots());
    if (open.some(isIt)) return open.find(isIt);
    const folded = open.filter((row) => !row.uri && !row.expanded);
    return (await Promise.all(folded.map(childrenOf))).flat().find(isIt);
  }

  private roots(): Row[] {
    return rowsByProject(this.projects, (project) => rowsOf(project, this.isByFinding));
  }
}

/** The headings that start open, and what lies under them, from top to bottom. */
async function flatten(rows: Row[]): Promise<Row[]> {
  const parts = rows.map(async (row) =>
    row.expanded ? [row, ...(await flatten(await childrenOf(row)))] : [row],
  );
  return (await Promise.all(parts)).flat();
}

/** A bundle that nobody has verified is not yet fit to be reviewed. */
function countWaiting(project: Project): number {
  const bundles = bundlesOf(project).filter(
    (bundle) => isWaiting(bundle) && currentVerification(bundle),
  );
  return (
    bundles.length + project.catalog.proposals.proposals.filter(({ decision }) => !decision).length
  );
}

function rowsOf(project: Project, byFinding: boolean): Row[] {
  const { proposals, damaged } = project.catalog.proposals;
  project.catalog.wantLint();
  const bundles = bundlesOf(project);
  const open = [
    ...proposals.filter(({ decision }) => !decision).map(proposalRow),
    ...damaged.map(({ id, failure }) => ({ ...failureRow(failure, failure.file), key: id })),
  ];
  const decided = [
    ...proposals.flatMap((one) =>
      one.decision ? { at: one.decision.at, row: () => proposalRow(one) } : [],
    ),
    ...bundles.flatMap((one) =>
      isWaiting(one) ? [] : { at: one.decision?.at ?? "", row: () => bundleRow(project, one) },
    ),
  ].sort((a, b) => compareText(b.at, a.at));
  const heading = (label: string, icon: string, count: number, rest: Partial<Row>): Row[] =>
    count ? [{ key: label, label, icon: [icon], count, ...rest }] : [];
  return [
    ...heading("Proposals", "git-pull-request", open.length, {
      expanded: true,
      children: () => open,
    }),
    ...waitingRows(project, bundles.filter(isWaiting), byFinding),
    ...heading("Decided", "archive", decided.length, {
      children: () => decided.map(({ row }) => row()),
    }),
  ];
}
