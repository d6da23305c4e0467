import path from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import type { Contract, Gives, Takes } from "../../../webview/shared/host/messages";
import { isInside } from "../../core/use-cases/common";
import type { App } from "../app";
import type { Section } from "../../core/use-cases/catalog/catalog";
import type { Project } from "../projects/project";
import type { PageName } from "./names";

/** A page shows untrusted text, so what it sends is checked before it is used. */
export interface Handler<Takes, Gives> {
  schema: z.ZodType<Takes>;
  run(takes: Takes): Gives | PromiseLike<Gives>;
}

export function on<Takes, Gives>(
  schema: z.ZodType<Takes>,
  run: (takes: Takes) => NoInfer<Gives> | PromiseLike<NoInfer<Gives>>,
): Handler<Takes, Gives> {
  return { schema, run };
}

/** For a button that runs one of the extension's commands on a file or folder. */
export function onCommand(name: string, file: string): Handler<null, unknown> {
  return on(z.null(), () => execute(name, file));
}

export async function execute(name: string, file: string, ...rest: unknown[]): Promise<void> {
  await vscode.commands.executeCommand(`envwright.${name}`, vscode.Uri.file(file), ...rest);
}

export type Handlers<C extends Contract> = {
  [Name in keyof C["calls"]]: Handler<Takes<C, Name>, Gives<C, Name>>;
};

/** A page's subject at one moment. Its handlers act only on what that view holds. */
export interface Reading<C extends Contract> {
  title: string;
  view: C["view"];
  calls: Handlers<C>;
  /** It can change with no event to say so, as when the process that runs it is killed. */
  isLive?: boolean;
}

/** `Address` is plain data that names a subject, and outlives a reload of the window. */
export interface PageKind<C extends Contract, Address> {
  name: PageName;
  address: z.ZodType<Address>;
  read(address: Address, app: App): Promise<Reading<C>>;
  /** The page is read again when these sections of the catalog change, or these other files. */
  follows(address: Address): { sections?: Section[]; files?: string[] };
}

export function projectOf({ projects }: App, file: string): Project {
  return projects.of(vscode.Uri.file(file));
}

/** Results and tasks may come from anyone, so a path that they name must stay in its folder. */
export function within(folder: string, place: string | undefined): string | undefined {
  const file = place && path.resolve(folder, place);
  return file && isInside(folder, file) ? file : undefined;
}

/** For a link to a path that the view gives relative to `folder`. */
export function onPath(folder: string, open: (file: string) => unknown): Handler<string, unknown> {
  return on(z.string(), (place) => {
    const file = within(folder, place);
    return file && open(file);
  });
}

/** Opens the text editor, also for a file that opens as a page by default. */
export async function openAsText(file: string): Promise<void> {
  await vscode.commands.executeCommand("vscode.openWith", vscode.Uri.file(file), "default");
}
