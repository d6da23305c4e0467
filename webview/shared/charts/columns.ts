// Steps as the columns of a chart.
import * as Plot from "@observablehq/plot";
import type { LaneStep } from "../../../extension/core/runs/views/lanes";
import { formatDuration, formatTokens } from "../../../extension/core/runs/wording";
import { plural, visible } from "../format";
import { colorOf } from "../ui/icon";
import { MARK_LOOKS, STEP_LOOKS } from "../looks";
import { clickable, wholeTicks } from "./chart";

const COLUMN_WIDTH = { least: 6, most: 72 };
const TICK_GAP = 40;

export const BAR_HEIGHT = 10;
const LEAST_SHARE = 0.25;

/** A mark is drawn by its tone. */
const MARK_SIGNS = [
  { tone: "warn", swatch: "triangle", text: "Marked", side: -1 },
  { tone: "harness", swatch: "diamond", text: "Harness stepped in", side: 1 },
] as const;

type Drawn = LaneStep & { tokens?: number };

/** A click on a column of several steps opens the first of these that it has. */
const BY_URGENCY: LaneStep["status"][] = ["failed", "blocked", "submit", "ok", "unknown"];

/** One step, or where there are too many to draw, a run of them. */
export interface Column {
  from: number;
  to: number;
  /** The step that a click opens. */
  step: Drawn;
  shares: { status: LaneStep["status"]; share: number }[];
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
  const countOf = (status: string): number => steps.filter((each) => each.status === status).length;
  const shares = BY_URGENCY.map((status) => ({
    status,
    share: countOf(status) / steps.length,
  })).filter(({ share }) => share > 0);
  const lines =
    from === to
      ? [
          [`Step ${from}`, STEP_LOOKS[step.status].text, ...figures].filter(Boolean).join(" · "),
          visible(step.label),
        ]
      : [
          `Steps ${from}–${to} · ${plural(countOf("failed"), "failure")}`,
          ...figures.map((text) => text && `At most ${text}`),
        ];
  const tip = [...lines, marks.map((kind) => MARK_LOOKS[kind].text).join(", ")].filter(Boolean);
  return [{ from, to, step, shares, marks, seconds, tokens, tip: tip.join("\n") }];
}

/** Takes `size` steps to a column. */
export function columnsOf(steps: Drawn[], size: number): Column[] {
  return Array.from({ length: Math.ceil(steps.length / size) }, (_, index) =>
    columnOf(steps.slice(index * size, (index + 1) * size)),
  ).flat();
}

/**
 * Fits the steps from `first` to `last` into a chart whose heights are in pixels. Gives the `size`
 * of a column, and the chart's options.
 */
export function stepFrame(
  width: number,
  marginLeft: number,
  [first, last]: [number, number],
): { size: number; options: Plot.PlotOptions } {
  const room = Math.max(COLUMN_WIDTH.least, width - marginLeft - 8);
  const used = Math.min(room, last * COLUMN_WIDTH.most);
  const ticks = wholeTicks(last, used / TICK_GAP).filter((tick) => tick >= first);
  return {
    size: Math.ceil((last * COLUMN_WIDTH.least) / room),
    options: {
      margin: 0,
      marginLeft,
      marginRight: width - marginLeft - used,
      x: { domain: [first - 0.5, last + 0.5], ticks, tickFormat: ",d", tickSize: 3, label: null },
      y: { type: "identity", axis: null },
      color: { type: "identity" },
      opacity: { type: "identity" },
    },
  };
}

function statusColor(status: LaneStep["status"]): string {
  return status === "unknown" ? "var(--faint)" : colorOf(STEP_LOOKS[status].tone);
}

function hasMark({ marks }: Pick<LaneStep, "marks">, tone: string): boolean {
  return marks.some((kind) => MARK_LOOKS[kind].tone === tone);
}

export const SPAN = { x1: ({ from }: Column) => from - 0.5, x2: ({ to }: Column) => to + 0.5 };

/** A column's bar is split by its steps' statuses, so that a rare failure shows, but as rare. */
export function statusBars<T extends Column>(
  columns: T[],
  top: (column: T) => number,
  opacity: (column: T) => number = () => 1,
): Plot.Markish {
  const pieces = columns.flatMap((column) => {
    const heights = column.shares.map(({ share }) => Math.max(LEAST_SHARE, share));
    const unit = BAR_HEIGHT / heights.reduce((sum, height) => sum + height, 0);
    let y = top(column);
    return column.shares.map(({ status }, index) => ({
      x1: SPAN.x1(column),
      x2: SPAN.x2(column),
      y1: y,
      y2: (y += unit * (heights[index] ?? 0)),
      fill: statusColor(status),
      opacity: opacity(column),
    }));
  });
  const channels = { x1: "x1", x2: "x2", y1: "y1", y2: "y2", fill: "fill", fillOpacity: "opacity" };
  return Plot.rect(pieces, { ...channels, insetRight: 1 });
}

export function markDots<T extends Column>(columns: T[], y: (column: T) => number): Plot.Markish[] {
  return MARK_SIGNS.map(({ tone, swatch: symbol, side }) => {
    // Where a column has both, they stand side by side.
    const x = (column: Column): number => {
      const shift = MARK_SIGNS.every((sign) => hasMark(column, sign.tone)) ? 0.2 * side : 0;
      return (column.from + column.to) / 2 + shift * (column.to - column.from + 1);
    };
    const marked = columns.filter((column) => hasMark(column, tone));
    return Plot.dot(marked, { x, y, symbol, fill: colorOf(tone), r: 3.2, pointerEvents: "none" });
  });
}

/** Makes each column a button, from `y1` down to `y2`. */
export function columnButtons<T extends Column>(
  columns: T[],
  height: Pick<Plot.RectOptions, "y1" | "y2">,
  open: (column: T) => unknown,
): Plot.Markish {
  const render = clickable(columns, ({ tip }) => tip, open);
  return Plot.rect(columns, { ...SPAN, ...height, fill: "transparent", render });
}

/** The statuses and marks that occur among `steps`. */
export function stepLegend(steps: LaneStep[]): { swatch?: string; color: string; text: string }[] {
  const statuses = (Object.keys(STEP_LOOKS) as LaneStep["status"][])
    .filter((status) => steps.some((step) => step.status === status))
    .map((status) => ({ color: statusColor(status), text: STEP_LOOKS[status].text }));
  const signs = MARK_SIGNS.filter(({ tone }) => steps.some((step) => hasMark(step, tone)));
  return [...statuses, ...signs.map((sign) => ({ ...sign, color: colorOf(sign.tone) }))];
}
