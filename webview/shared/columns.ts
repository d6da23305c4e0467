// Steps as the columns of a chart.
import * as Plot from "@observablehq/plot";
import type { LaneStep } from "../../extension/core/runs/lanes";
import { formatDuration, formatTokens } from "../../extension/core/runs/wording";
import { plural, visible } from "./format";
import { colorOf } from "./icon";
import { MARK_LOOKS, STEP_LOOKS } from "./looks";

export const COLUMN_WIDTH = { least: 6, most: 72 };

type Drawn = LaneStep & { tokens?: number };

/** A column of several steps shows the first of these that it has. */
const BY_URGENCY: LaneStep["status"][] = ["failed", "blocked", "submit", "ok", "unknown"];

/** One step, or where there are too many to draw, a run of them. */
export interface Column {
  from: number;
  to: number;
  /** The step that a click opens. */
  step: Drawn;
  marks: LaneStep["marks"];
  /** The most of any of its steps. */
  seconds: number;
  tokens: number;
  tip: string;
}

function columnOf(steps: Drawn[]): Column[] {
  const rank = (step: Drawn): number =>
    2 * BY_URGENCY.indexOf(step.status) + Number(!step.marks.length);
  const [step] = steps.toSorted((a, b) => rank(a) - rank(b));
  if (!step) return [];
  const [from, to] = [steps[0]?.number ?? 0, steps.at(-1)?.number ?? 0];
  const marks = [...new Set(steps.flatMap((each) => each.marks))];
  const seconds = Math.max(...steps.map((each) => each.seconds ?? 0));
  const tokens = Math.max(...steps.map((each) => each.tokens ?? 0));
  const figures = [seconds && formatDuration(seconds), tokens && `${formatTokens(tokens)} tokens`];
  const failed = steps.filter(({ status }) => status === "failed").length;
  const lines =
    from === to
      ? [
          [`Step ${from}`, STEP_LOOKS[step.status].text, ...figures].filter(Boolean).join(" · "),
          visible(step.label),
        ]
      : [
          `Steps ${from}–${to} · ${plural(failed, "failure")}`,
          ...figures.map((text) => text && `At most ${text}`),
        ];
  const tip = [...lines, marks.map((kind) => MARK_LOOKS[kind].text).join(", ")].filter(Boolean);
  return [{ from, to, step, marks, seconds, tokens, tip: tip.join("\n") }];
}

/** Takes `size` steps to a column. */
export function columnsOf(steps: Drawn[], size: number): Column[] {
  return Array.from({ length: Math.ceil(steps.length / size) }, (_, index) =>
    columnOf(steps.slice(index * size, (index + 1) * size)),
  ).flat();
}

export const SPAN = { x1: ({ from }: Column) => from - 0.5, x2: ({ to }: Column) => to + 0.5 };

export function fillOf({ step: { status } }: Column): string {
  return status === "unknown" ? "var(--faint)" : colorOf(STEP_LOOKS[status].tone);
}

export function markDots<T extends Column>(columns: T[], y: (column: T) => number): Plot.Markish[] {
  const has = (column: Column, tone: string): boolean =>
    column.marks.some((kind) => MARK_LOOKS[kind].tone === tone);
  return (["warn", "harness"] as const).map((tone) =>
    Plot.dot(
      columns.filter((column) => has(column, tone)),
      {
        // Where a column has both, they stand side by side.
        x: (column: Column) => {
          const shift = has(column, "warn") && has(column, "harness") ? 0.2 : 0;
          const width = column.to - column.from + 1;
          return (column.from + column.to) / 2 + width * (tone === "warn" ? -shift : shift);
        },
        y,
        symbol: tone === "warn" ? "triangle" : "diamond",
        fill: colorOf(tone),
        r: 3.2,
        pointerEvents: "none",
      },
    ),
  );
}
