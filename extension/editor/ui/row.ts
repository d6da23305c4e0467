import type * as vscode from "vscode";
import type { Tone } from "../../../webview/shared/looks";

/** A codicon's name, with its tone if it has one. */
export type Icon = readonly [name: string, tone?: Tone];

/** One line of a view. */
export interface Row {
  /** Unique among its siblings. Selection and folding follow it through a refresh. */
  key: string;
  label: string;
  description?: string;
  /** Shown before the label, where a long one would push it out of a narrow view. */
  count?: number;
  /** Plain text. */
  tooltip?: string;
  /** Without one, the row has the icon of the file or folder at `uri`. */
  icon?: Icon;
  /** What the row's commands act on. */
  uri?: vscode.Uri;
  /** What a heading's commands act on. */
  members?: vscode.Uri[];
  /** Which part of it they act on, such as the ID of a finding. */
  detail?: string;
  /** Words that the menus in package.json look for. */
  kind?: string;
  open?: [command: string, ...args: unknown[]];
  children?: () => Row[] | Promise<Row[]>;
  expanded?: boolean;
  /** Whether the row for a path is this one or lies below it. */
  holds?: (file: string) => boolean;
  /** Set by the tree. */
  parent?: Row;
}
