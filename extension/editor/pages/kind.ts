import path from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import type { Proposal } from "../../core/review/proposals/proposal";
import { isInside } from "../../core/use-cases/common";
import type { App } from "../app";
import type { Section } from "../../core/use-cases/catalog/catalog";
import { execute } from "../ui/commands";
import type { PageName } from "./names";

/** A page shows untrusted text, so what it sends is checked before it is used. */
export interface Handler<Takes = unknown, Gives = unknown> {
  schema: z.ZodType<Takes>;
  run(takes: Takes): Gives;
}

export function on<Takes, Gives>(
  schema: z.ZodType<Takes>,
  run: (takes: Takes) => Gives,
): Handler<Takes, Gives> {
  return { schema, run };
}

/** For a button that runs one of the extension's commands on a file or folder. */
export function onCommand(name: string, file: string): Handler<null> {
  return on(z.null(), () => execute(name, file));
}

/** A page's subject at one moment. Its handlers act only on what that view holds. */
export interface Reading {
  title: string;
  /** All that the page draws. It is sent again whenever it changes. */
  view: unknown;
  /** What the page may ask of the extension. */
  calls: Record<string, Handler>;
  /** It can change with no event to say so, as when the process that runs it is killed. */
  isLive?: boolean;
}

/** `Address` is plain data that names a subject, and outlives a reload of the window. */
export interface PageKind<Address = unknown, Read extends Reading = Reading> {
  name: PageName;
  address: z.ZodType<Address>;
  read(address: Address, app: App): Promise<Read>;
  /** The page is read again when these sections of the catalog change, or these other files, or on these events. */
  follows(address: Address): {
    sections?: Section[];
    files?: string[];
    events?: vscode.Event<void>[];
  };
}

/** Keeps the exact types of the view and the calls, which the page in webview/ compiles against. */
export function definePage<Address, Read extends Reading>(
  kind: PageKind<Address, Read>,
): PageKind<Address, Read> {
  return kind;
}

/** Results and tasks may come from anyone, so a path that they name must stay in its folder. */
export function within(folder: string, place: string | undefined): string | undefined {
  const file = place && path.resolve(folder, place);
  return file && isInside(folder, file) ? file : undefined;
}

/** For a link to a path that the view gives relative to `folder`. */
export function onPath(folder: string, open: (file: string) => unknown): Handler<string> {
  return on(z.string(), (place) => {
    const file = within(folder, place);
    return file && open(file);
  });
}

/** For a link to a rollout below `root`, or to one of its steps. */
export function onTrial(root: string): Handler<{ trial: string; step?: number }> {
  return on(z.object({ trial: z.string(), step: z.int().optional() }), ({ trial, step }) => {
    const folder = within(root, trial);
    return folder && execute("openTrajectory", folder, step);
  });
}

/** For a link that names one of `proposals` by its ID. */
export function onProposal(proposals: Proposal[]): Handler<string> {
  return on(z.string(), (id) => {
    const proposal = proposals.find((each) => each.id === id);
    return proposal && execute("reviewProposal", proposal.folder);
  });
}

/** Opens the text editor, also for a file that opens as a page by default. */
export async function openAsText(file: string): Promise<void> {
  await vscode.commands.executeCommand("vscode.openWith", vscode.Uri.file(file), "default");
}
