// One key does the same to whatever the Review view has in focus, a proposal or a bundle.
import * as vscode from "vscode";
import type { App } from "../app";
import { urisOf } from "../ui/commands";
import { inBackground } from "../ui/failures";
import type { Row } from "../ui/tree";
import { acceptProposal, rejectProposal, undoProposal } from "./decide";
import { openFromQueue } from "./open";
import { proposalAt } from "./tabs";
import { approve, approveWithNote, needsFix, reject, reopen } from "./triage";
import { isKind } from "./view";
import { waive } from "./waive";

type Command = (app: App, ...args: unknown[]) => Promise<void> | void;
type Commands = { proposals?: Command; bundles: Command };

const DECISIONS: Record<string, Commands> = {
  accept: { proposals: acceptProposal, bundles: approve },
  acceptWithNote: { proposals: acceptProposal, bundles: approveWithNote },
  reject: { proposals: rejectProposal, bundles: reject },
  needsFix: { bundles: needsFix },
};

/** Long work must not hold up the keys. */
function started(command: string): Command {
  return (_, ...args) => {
    inBackground(vscode.commands.executeCommand(command, ...args));
  };
}

let isBusy = false;

/** Keys that arrive meanwhile are dropped: they may be the start of a note, typed too early. */
export async function reviewKey(app: App, key?: unknown): Promise<void> {
  if (isBusy || typeof key !== "string") return;
  isBusy = true;
  try {
    await press(app, key, await app.reviewView.tree.chosenRows());
  } finally {
    isBusy = false;
  }
}

async function press(app: App, key: string, rows: Row[]): Promise<void> {
  const view = app.reviewView;
  const uris = urisOf([undefined, rows]);
  const decision = DECISIONS[key];
  if (decision) {
    const [next, earlier] = [await view.rowAfter(rows), view.lastDecided];
    await runOn(app, uris, decision);
    if (view.lastDecided !== earlier) await goTo(app, () => view.rowLike(next));
  } else if (key === "undo") {
    const decided = rows.some((row) => isKind(row, "decided")) ? uris : view.lastDecided;
    await runOn(app, decided, { proposals: undoProposal, bundles: reopen });
    view.lastDecided = [];
    const [first] = decided;
    if (first) await goTo(app, () => view.rowOf(first));
  } else if (key === "next") {
    await goTo(app, () => view.rowAfter(rows));
  } else if (key === "verify") {
    await runOn(app, uris, {
      proposals: started("envwright.validateProposal"),
      bundles: started("envwright.verify"),
    });
  } else if (key === "waive" && uris.length) {
    await waive(app, rows[0]);
  }
}

async function runOn(app: App, uris: vscode.Uri[], commands: Commands): Promise<void> {
  const proposals = uris.filter((uri) => proposalAt(app.projects, uri));
  const bundles = uris.filter((uri) => !proposals.includes(uri));
  if (proposals.length) await commands.proposals?.(app, proposals[0], proposals);
  if (bundles.length) await commands.bundles(app, bundles[0], bundles);
}

async function goTo(app: App, find: () => Promise<Row | undefined>): Promise<void> {
  await Promise.all(app.projects.all.map((project) => project.current("verdicts", "proposals")));
  const row = await find();
  if (!row) return;
  await app.reviewView.tree.select(row);
  await openFromQueue(app, row);
}

export function groupByFinding({ reviewView }: App): Promise<void> {
  return reviewView.group(true);
}

export function listByVerdict({ reviewView }: App): Promise<void> {
  return reviewView.group(false);
}
