// The names of its fields would be half of a long trajectory's message, and of the time to send it.
import type { StepRow } from "./step-row";

/** Its place in the list gives a step's number. */
export type PackedRow = [
  source: StepRow["source"],
  status: StepRow["status"],
  label: string,
  seconds: number | null,
  marks: StepRow["marks"],
  tokens: number | null,
  copied: 0 | 1,
];

export function packRow(row: StepRow): PackedRow {
  const { source, status, label, seconds, marks, tokens, copied } = row;
  return [source, status, label, seconds, marks, tokens ?? null, copied ? 1 : 0];
}

export function unpackRows(rows: PackedRow[]): StepRow[] {
  return rows.map(([source, status, label, seconds, marks, tokens, copied], index) => ({
    number: index + 1,
    source,
    status,
    label,
    seconds,
    marks,
    tokens: tokens ?? undefined,
    copied: copied ? true : undefined,
  }));
}
