import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import colors from "picocolors";
import type { Remarks } from "../core/environment/grade";
import {
  formatPlace,
  lastLines,
  printable,
  type Remark,
  remarksOf,
  toPosix,
} from "../core/use-cases/common";
import type { Finding, Severity } from "../core/task/finding";
import { withAction } from "./remedies";

export function indent(text: string, spaces: number): string {
  return text.replace(/^(?=.)/gm, " ".repeat(spaces));
}

/** Text, or what a condition leaves where there is none. */
type Piece = string | false | 0 | null | undefined;

export function lines(...pieces: Piece[]): string {
  return pieces.filter(Boolean).join("\n");
}

export function paragraphs(...pieces: Piece[]): string {
  return pieces.filter(Boolean).join("\n\n");
}

/** A title with its body indented below it. */
export function titled(title: string, body: Piece[], spaces = 2): string {
  return lines(title, indent(lines(...body), spaces));
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ");
}

/** An absolute path as the user would type it here, which may be below the workspace's root. */
export function shownPath(file: string): string {
  return printable(toPosix(path.relative(process.cwd(), file))) || ".";
}

/** Aligns cells in columns. Cells may be coloured. */
export function table(header: string[], rows: string[][]): string {
  const widthOf = (cell = ""): number => stripVTControlCharacters(cell).length;
  const widths = header.map((title, column) =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(row[column])), title.length),
  );
  const line = (cells: string[]): string =>
    cells
      .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell)))
      .join("  ")
      .trimEnd();
  return [colors.bold(line(header)), ...rows.map(line)].join("\n");
}

const SEVERITY_COLORS: Record<Severity, (text: string) => string> = {
  fail: colors.red,
  warn: colors.yellow,
  info: colors.dim,
};

/** `taskPath` goes before the file, so that terminals can link to it. */
export function formatFinding(finding: Finding, taskPath: string, more: string[] = []): string {
  const place = formatPlace({ ...finding, file: finding.file && `${taskPath}/${finding.file}` });
  const details = lines(
    place,
    finding.evidence?.replace(/^/gm, "| "),
    ...more,
    `Fix: ${withAction(finding.fix, finding.action)}`,
  );
  return lines(
    `${SEVERITY_COLORS[finding.severity](finding.severity)}  ${printable(finding.message)} ${colors.dim(`[${finding.rule}]`)}`,
    colors.dim(indent(printable(details), 6)),
  );
}

const REMARK_COLORS = { cheat: colors.red, loss: colors.red, doubt: colors.yellow };

/** `where` goes between the title and the text. */
export function formatRemark({ kind, title, text, evidence, detail }: Remark, where = ""): string {
  const quoted = [...evidence, ...(detail ? lastLines(detail, 20).split("\n") : [])];
  return [
    REMARK_COLORS[kind](title) + printable(`${where}: ${text}`),
    ...quoted.map((line) => `  | ${printable(line)}`),
  ].join("\n");
}

/** A block for each cheat, doubt and loss. */
export function formatRemarks(remarks: Remarks): string[] {
  return remarksOf(remarks).map((remark) => formatRemark(remark));
}

/** A field that is always there is easier on a script. */
export function remarksJson({ cheat, doubt, loss }: Remarks): object {
  return { cheat: cheat ?? null, doubt: doubt ?? null, loss: loss ?? null };
}

export function formatDiff(diff: string): string {
  // A change of line ends would otherwise show as two equal lines.
  return printable(diff.replaceAll("\r", "^M"))
    .replace(/\n$/, "")
    .replace(/^(?:\+|-|@@|diff ).*/gm, (line) => {
      if (/^(diff |--- |\+\+\+ )/.test(line)) return colors.bold(line);
      if (line.startsWith("@@")) return colors.cyan(line);
      return line.startsWith("+") ? colors.green(line) : colors.red(line);
    });
}
