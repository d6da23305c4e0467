// One key does the same to whatever the Review view has in focus, a proposal or a bundle.
import * as vscode from "vscode";
import type { App, Command } from "../app";
import { requireTrust } from "../projects/project";
import { choose } from "../ui/ask";
import { urisOf } from "../ui/commands";
import { inBackground } from "../ui/failures";
import type { Row } from "../ui/row";
import * as onProposals from "./decide";
import { openFromQueue, settleDiffs } from "./open";
import { allProposals } from "./tabs";
import { approve, approveWithNote, needsFix, reject, reopen } from "./triage";
import { undoAction } from "./undo";
import { isKind, ownerOf } from "./view";
import { waive } from "./waive";

type Commands = { proposals?: Command; bundles: Command };

const DECISIONS: Record<string, Commands> = {
  accept: { proposals: onProposals.accept, bundles: approve },
  acceptWithNote: { proposals: onProposals.accept, bundles: approveWithNote },
  reject: { proposals: onProposals.reject, bundles: reject },
  needsFix: { bundles: needsFix },
};

/** Long work must not hold up the keys. */
function started(name: string): Command {
  return (_, ...args) => inBackground(vscode.commands.executeCommand(`envwright.${name}`, ...args));
}

const VERIFYING: Commands = { proposals: started("validateProposal"), bundles: started("verify") };

/** Finds the row to go on with, once the view holds what the key did. */
type FindNext = () => Promise<Row | undefined>;

let isDeciding = false;
let moving: Promise<unknown> = Promise.resolve();
/** Where the last key, if it was an undo, left the focus. Undoing again goes on from there. */
let restored: vscode.Uri[] = [];

/**
 * A key during a decision is dropped, since it may be the start of a note that was typed too early.
 * One that comes after it is meant for the next row, and waits for that to open.
 */
export async function reviewKey(app: App, key?: unknown): Promise<void> {
  if (isDeciding || typeof key !== "string") return;
  isDeciding = true;
  let findNext: FindNext | undefined;
  try {
    await moving;
    findNext = await press(app, key, await app.reviewView.tree.chosenRows());
  } finally {
    isDeciding = false;
  }
  if (!findNext) return;
  const move = moveOn(app, findNext);
  moving = Promise.allSettled([move]);
  await move;
}

async function moveOn(app: App, findNext: FindNext): Promise<void> {
  await app.projects.current("verdicts", "proposals");
  const next = await findNext();
  if (next) {
    await app.reviewView.tree.select(next);
    await openFromQueue(app, next);
  }
  if (await settleDiffs(app)) await vscode.commands.executeCommand("envwright.review.focus");
}

async function press(app: App, key: string, rows: Row[]): Promise<FindNext | undefined> {
  if (key !== "next") requireTrust();
  if (key === "undo") return undo(app, rows);
  restored = [];
  const view = app.reviewView;
  const uris = urisOf([undefined, rows]);
  if (key === "next") return () => view.rowAfter(rows);
  if (key === "verify") await runOn(app, uris, VERIFYING);
  const [decision, row] = [DECISIONS[key], rows[0] && ownerOf(rows[0])];
  if (!row || !(decision || key === "waive")) return undefined;
  const next = await view.rowAfter(rows);
  if (decision) {
    const isDone = await view.history.asOne(row, () => runOn(app, uris, decision));
    return isDone ? () => view.rowLike(next) : undefined;
  }
  const bundles = rows.filter((one) => !isKind(one, "proposal") && urisOf([one]).length);
  if (!bundles.length) return undefined;
  await view.history.asOne(row, () => waive(app, bundles[0], bundles));
  return async () => {
    await app.projects.current("lint");
    // A bundle stays in its group while it has another finding of that rule.
    return (
      (await view.sameRow(row)) ?? (await view.rowLike(next)) ?? (uris[0] && view.rowOf(uris[0]))
    );
  };
}

/** Takes back the last action, or the decision of a row that the user has gone to. */
async function undo(app: App, rows: Row[]): Promise<FindNext | undefined> {
  const view = app.reviewView;
  const { last } = view.history;
  const touched = new Set([...restored, ...(last?.uris ?? [])].map(String));
  const decided = urisOf([undefined, rows.filter((row) => isKind(row, "decided"))]);
  const isElsewhere = decided.length > 0 && !decided.some((uri) => touched.has(String(uri)));
  const reopens =
    isElsewhere &&
    (!last ||
      (await choose("Undo", "Which one?", [
        { label: "The last action", description: last.summary, value: false },
        { label: "The decision on what is selected", value: true },
      ])));
  if (reopens) await runOn(app, decided, { proposals: onProposals.undo, bundles: reopen });
  else await undoAction(app, last);
  restored = reopens ? decided : (last?.uris ?? restored);
  const [first] = restored;
  if (!first || !(reopens || last)) return undefined;
  return async () => {
    await app.projects.current("lint");
    return (reopens ? undefined : await view.sameRow(last?.row)) ?? view.rowOf(first);
  };
}

async function runOn(app: App, uris: vscode.Uri[], commands: Commands): Promise<void> {
  const folders = new Set(allProposals(app.projects).map(({ proposal }) => proposal.folder));
  const proposals = uris.filter(({ fsPath }) => folders.has(fsPath));
  const bundles = uris.filter(({ fsPath }) => !folders.has(fsPath));
  if (proposals.length) await commands.proposals?.(app, proposals[0], proposals);
  if (bundles.length) await commands.bundles(app, bundles[0], bundles);
}

export const groupByFinding: Command = ({ reviewView }) => reviewView.group(true);
export const listByVerdict: Command = ({ reviewView }) => reviewView.group(false);
