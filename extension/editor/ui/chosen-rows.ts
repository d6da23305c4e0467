// The arrow keys move only the focus, which the editor does not tell. Toggling the selection of the
// row in focus shows it. While a view is drawn anew, though, the editor leaves rows out of the
// selection, so one reading could name no row, or the wrong one.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { EnvwrightError } from "../../core/use-cases/common";

const MOST_READINGS = 20;
const PAUSE_MS = 25;

/** Toggles the row in focus, and gives the selection after that by the rows' IDs. */
type Toggle<Row> = () => Promise<Map<string, Row>>;

/** A toggle adds or removes exactly one row. Any other result is a bad reading, and gives undefined. */
async function readOnce<Row>(toggle: Toggle<Row>): Promise<Map<string, Row> | undefined> {
  const toggled = await toggle();
  const selected = await toggle();
  const added = [...toggled].filter(([id]) => !selected.has(id));
  const removed = [...selected].filter(([id]) => !toggled.has(id));
  if (added.length + removed.length !== 1) return undefined;
  return added.length ? new Map(added) : selected;
}

/** The row in focus, with the selection if it is part of that. Two readings must agree. */
export async function readChosenRows<Row>(toggle: Toggle<Row>): Promise<Row[]> {
  let first: Map<string, Row> | undefined;
  for (let count = 0; count < MOST_READINGS; count++) {
    const reading = await readOnce(toggle);
    if (!reading) await sleep(PAUSE_MS);
    else if (!first) first = reading;
    else if (isDeepStrictEqual([...first.keys()], [...reading.keys()]))
      return [...reading.values()];
    else break;
  }
  if (!first) return [];
  throw new EnvwrightError(
    "view-changed",
    "The list changed as the key was pressed, so nothing was done.",
    "Press it again.",
  );
}
