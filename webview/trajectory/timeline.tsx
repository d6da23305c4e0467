import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { formatDuration, formatTokens } from "../../extension/core/runs/wording";
import { Chart } from "../shared/charts/chart";
import {
  BAR_HEIGHT,
  type Column,
  columnButtons,
  columnsOf,
  markDots,
  SPAN,
  statusBars,
  stepFrame,
  stepLegend,
} from "../shared/charts/columns";
import { Legend } from "../shared/ui/parts";
import type { PartProps } from "./host";

const MARGIN_LEFT = 104;
const FOCUS = "var(--vscode-focusBorder)";
const MARKS_Y = 7;
const STATUS = { top: 16, bottom: 16 + BAR_HEIGHT };
const LANE = { height: 30, gap: 6 };

function textAt(y: number, text: string, options: Plot.TextOptions): Plot.Markish {
  return Plot.text([{ y, text }], { y: "y", text: "text", frameAnchor: "left", ...options });
}

/** Bars of one measure below `top`, with its name and the ends of its scale. */
function lane(columns: Column[], measure: "seconds" | "tokens", top: number): Plot.Markish[] {
  const most = Math.max(...columns.map((column) => column[measure]));
  const bottom = top + LANE.height;
  const tick = { textAnchor: "end", dx: -4, fill: "var(--muted)", fontSize: 10 } as const;
  return [
    Plot.rect(columns, {
      ...SPAN,
      y1: () => bottom,
      y2: (column: Column) => bottom - (LANE.height * column[measure]) / most,
      fill: "var(--muted)",
      fillOpacity: 0.6,
      insetRight: 1,
    }),
    Plot.ruleY([bottom], { stroke: "var(--grid)" }),
    textAt(top + LANE.height / 2, measure === "seconds" ? "Run time" : "Tokens", {
      dx: -MARGIN_LEFT,
    }),
    textAt(top + 4, measure === "seconds" ? formatDuration(most) : formatTokens(most), tick),
    textAt(bottom - 4, "0", tick),
  ];
}

export function Timeline({ view: { steps }, selected, onSelect }: PartProps): VNode {
  const legend = useMemo(() => stepLegend(steps), [steps]);
  // Grouping is the slow part, and a change of selection leaves it as it is.
  const grouped = useMemo(() => new Map<number, Column[]>(), [steps]);
  const draw = (width: number): Plot.PlotOptions => {
    const { size, options } = stepFrame(width, MARGIN_LEFT, [1, steps.length]);
    const columns = grouped.get(size) ?? columnsOf(steps, size);
    grouped.clear();
    grouped.set(size, columns);
    const measures = (["seconds", "tokens"] as const).filter((measure) =>
      columns.some((column) => column[measure]),
    );
    const topOf = (index: number): number =>
      STATUS.bottom + LANE.gap + index * (LANE.height + LANE.gap);
    const bottom = topOf(measures.length) - LANE.gap;
    const whole = { y1: () => 0, y2: () => bottom };
    const chosen = columns.filter(({ from, to }) => from <= selected && selected <= to);
    return {
      ...options,
      height: bottom + 20,
      marginBottom: 20,
      marks: [
        Plot.rect(chosen, { ...SPAN, ...whole, fill: FOCUS, fillOpacity: 0.18, stroke: FOCUS }),
        markDots(columns, () => MARKS_Y),
        statusBars(columns, () => STATUS.top),
        textAt((STATUS.top + STATUS.bottom) / 2, "Exit status", { dx: -MARGIN_LEFT }),
        textAt(bottom + 11, "Step", { dx: -MARGIN_LEFT }),
        measures.map((measure, index) => lane(columns, measure, topOf(index))),
        columnButtons(columns, whole, ({ step }) => onSelect(step.number)),
      ],
    };
  };
  return (
    <div class="strip timeline">
      <Chart label="Timeline" draw={draw} inputs={[steps, selected]} />
      <Legend items={legend} />
    </div>
  );
}
