// The editor loses a click on a row while its view is redrawn, so we redraw only on a change.
import type { Row } from "./row";

/** A URI's own JSON varies with what it has cached. */
function plain(argument: unknown): unknown {
  const isUri = typeof argument === "object" && argument !== null && "fsPath" in argument;
  return isUri ? argument.fsPath : argument;
}

function appearanceOf(row: Row): string {
  const { key, label, count, description, tooltip, icon, kind, uri, open, children } = row;
  const actions = [plain(uri), open?.map(plain), !!children];
  return JSON.stringify([key, label, count, description, tooltip, icon, kind, actions]);
}

/** The rows that the editor has been given. Undefined stands for the root. */
export class ShownRows {
  private readonly given = new Map<Row | undefined, Promise<Row[]>>();

  constructor(private readonly read: (parent?: Row) => Promise<Row[]>) {}

  give(parent?: Row): Promise<Row[]> {
    const rows = this.read(parent);
    this.given.set(parent, rows);
    return rows;
  }

  forget(): void {
    this.given.clear();
  }

  /** Whether they would look the same if read now. If so, their unseen fields are updated in place. */
  async areCurrent(parent?: Row): Promise<boolean> {
    const given = await this.given.get(parent);
    if (!given) return false;
    const fresh = await this.read(parent);
    if (fresh.length !== given.length) return false;
    for (const [index, row] of given.entries()) {
      const now = fresh[index];
      if (!now || appearanceOf(now) !== appearanceOf(row)) return false;
      Object.assign(row, now);
      if (this.given.has(row) && !(await this.areCurrent(row))) return false;
    }
    return true;
  }
}
