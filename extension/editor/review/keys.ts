// One key does the same to whatever the Review view has in focus, a proposal or a bundle.
import * as vscode from "vscode";
import type { App, Command } from "../app";
import { requireTrust } from "../projects/project";
import { urisOf } from "../ui/commands";
import { inBackground } from "../ui/failures";
import type { Row } from "../ui/row";
import { acceptProposal, rejectProposal, undoProposal } from "./decide";
import { openFromQueue } from "./open";
import { proposalAt } from "./tabs";
import { approve, approveWithNote, needsFix, reject, reopen } from "./triage";
import { isKind } from "./view";
import { waive } from "./waive";

type Commands = { proposals?: Command; bundles: Command };

const DECISIONS: Record<string, Commands> = {
  accept: { proposals: acceptProposal, bundles: approve },
  acceptWithNote: { proposals: acceptProposal, bundles: approveWithNote },
  reject: { proposals: rejectProposal, bundles: reject },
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
  if (!next) return;
  await app.reviewView.tree.select(next);
  await openFromQueue(app, next);
}

async function press(app: App, key: string, rows: Row[]): Promise<FindNext | undefined> {
  if (key !== "next") requireTrust();
  const view = app.reviewView;
  const uris = urisOf([undefined, rows]);
  const decision = DECISIONS[key];
  if (decision) {
    const [next, earlier] = [await view.rowAfter(rows), view.lastDecided];
    await runOn(app, uris, decision);
    return view.lastDecided === earlier ? undefined : () => view.rowLike(next);
  }
  if (key === "undo") {
    const decided = rows.some((row) => isKind(row, "decided")) ? uris : view.lastDecided;
    await runOn(app, decided, { proposals: undoProposal, bundles: reopen });
    view.lastDecided = [];
    const [first] = decided;
    return first && (() => view.rowOf(first));
  }
  if (key === "verify") await runOn(app, uris, VERIFYING);
  if (key === "waive" && uris.length) await waive(app, rows[0]);
  return key === "next" ? () => view.rowAfter(rows) : undefined;
}

async function runOn(app: App, uris: vscode.Uri[], commands: Commands): Promise<void> {
  const proposals = uris.filter((uri) => proposalAt(app.projects, uri));
  const bundles = uris.filter((uri) => !proposals.includes(uri));
  if (proposals.length) await commands.proposals?.(app, proposals[0], proposals);
  if (bundles.length) await commands.bundles(app, bundles[0], bundles);
}

export const groupByFinding: Command = ({ reviewView }) => reviewView.group(true);
export const listByVerdict: Command = ({ reviewView }) => reviewView.group(false);
