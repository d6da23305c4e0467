import { type PolicyIdentity, policyLabel } from "../../policy/policy";
import { compareText, printable } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import type { Rate, RatedTask } from "../rates/rates";
import { type Statistics, statisticsOf } from "../rates/statistics";

/** A row of the table of all tasks against the band, as plain data. */
export interface FrontierRow extends Statistics {
  path: string;
  name: string;
  /** `stale`: it was measured only before an edit. Only a `current` row has a rate. */
  state: "current" | "stale" | "errors" | "unmeasured";
  /** These three are null for a task that nothing has run. */
  policy: string | null;
  policyKind: PolicyIdentity["kind"] | null;
  policyLabel: string | null;
  harness: string | null;
  stale: number;
}

/** A row for each rate, and one for each of `tasks` that has none. */
export function frontierRows(
  workspace: Workspace,
  tasks: Pick<RatedTask, "folder" | "name">[],
  rates: Rate[],
): FrontierRow[] {
  const measured = rates.map(
    ({ task, policy, harness, trials, staleTrials, ...figures }): FrontierRow => ({
      path: task.path,
      name: task.name,
      state: figures.count ? "current" : trials.length ? "errors" : "stale",
      policy: policy.name,
      policyKind: policy.kind,
      policyLabel: policyLabel(policy),
      harness: harness?.name ?? null,
      stale: staleTrials.length,
      ...figures,
    }),
  );
  const known = new Set(measured.map((row) => row.path));
  const unmeasured = tasks
    .map(({ folder, name }): FrontierRow => ({
      path: workspace.relative(folder),
      name,
      state: "unmeasured",
      policy: null,
      policyKind: null,
      policyLabel: null,
      harness: null,
      stale: 0,
      ...statisticsOf([], workspace.settings.band),
    }))
    .filter((row) => !known.has(row.path));
  return [...measured, ...unmeasured].sort((a, b) => compareText(a.path, b.path));
}

type Cell = string | number | null | undefined;

const COLUMNS: Record<string, (row: FrontierRow) => Cell> = {
  task: (row) => row.path,
  policy: (row) => row.policy,
  kind: (row) => row.policyKind,
  harness: (row) => row.harness,
  state: (row) => row.state,
  passRate: (row) => row.passRate,
  low: (row) => row.interval?.[0],
  high: (row) => row.interval?.[1],
  band: (row) => (row.count ? row.placement : null),
  wins: (row) => row.wins,
  count: (row) => row.count,
  errors: (row) => row.errors,
  stale: (row) => row.stale,
  meanSteps: (row) => row.meanSteps,
  promptTokens: (row) => row.promptTokens,
  completionTokens: (row) => row.completionTokens,
  costUsd: (row) => row.costUsd,
  cheats: (row) => row.cheats,
  doubts: (row) => row.doubts,
  machineErrors: (row) => row.errorCauses.machine ?? 0,
  modelErrors: (row) => row.errorCauses.model ?? 0,
  taskErrors: (row) => row.errorCauses.task ?? 0,
};

/** What is unknown is an empty cell. */
export function frontierCsv(rows: FrontierRow[]): string {
  const lines = rows.map((row) => Object.values(COLUMNS).map((read) => csvCell(read(row))));
  return [Object.keys(COLUMNS), ...lines].map((cells) => `${cells.join(",")}\n`).join("");
}

function csvCell(cell: Cell): string {
  if (typeof cell === "number") return String(Number(cell.toFixed(6)));
  // A spreadsheet runs a cell that begins with one of these. An apostrophe makes it text.
  const text = printable(cell ?? "").replace(/^(?=\s*[=+\-@＝＋－＠]|[\t\n])/, "'");
  // Some spreadsheets split at semicolons, after which a formula could begin.
  const inert = text.replace(/([;\t\n])(?= *[=+\-@])/g, "$1'");
  return /[",;\t\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
