// The reviewer's actions in this window, which Undo takes back one by one.
import type * as vscode from "vscode";
import type { ReviewChange } from "../../core/review/change";
import type { Project } from "../projects/project";
import type { Row } from "../ui/row";

const MOST_ACTIONS = 100;

export interface ReviewAction {
  /** Such as "Approved 12 tasks". */
  summary: string;
  /** The folders of the tasks and proposals that it was about. */
  uris: vscode.Uri[];
  changes: { project: Project; change: ReviewChange }[];
  /** With the time of each decision, by which a later one is told from it. */
  proposals: { folder: string; at?: string }[];
  /** The row of the queue on which its key was pressed. */
  row?: Row;
}

export class ReviewHistory {
  private actions: ReviewAction[] = [];

  get last(): ReviewAction | undefined {
    return this.actions.at(-1);
  }

  add(action: ReviewAction): void {
    this.actions = [...this.actions, action].slice(-MOST_ACTIONS);
  }

  /** False if it has been taken already. */
  take(action: ReviewAction): boolean {
    const isThere = this.actions.includes(action);
    this.actions = this.actions.filter((other) => other !== action);
    return isThere;
  }

  /** For a proposal whose decision was taken back by itself. */
  forgetProposal(folder: string): void {
    for (const action of this.actions)
      action.proposals = action.proposals.filter((one) => one.folder !== folder);
    this.actions = this.actions.filter(
      ({ changes, proposals }) => changes.length + proposals.length,
    );
  }

  /** Makes one action of all that `work` adds, such as for proposals and bundles. False if it adds none. */
  async asOne(row: Row | undefined, work: () => unknown): Promise<boolean> {
    const earlier = new Set(this.actions);
    await work();
    const [first, ...rest] = this.actions.filter((action) => !earlier.has(action));
    if (!first) return false;
    first.row = row;
    for (const action of rest) {
      this.take(action);
      first.summary += `. ${action.summary}`;
      first.uris = first.uris.concat(action.uris);
      first.changes.push(...action.changes);
      first.proposals.push(...action.proposals);
    }
    return true;
  }
}
