// Pass rate and steps along generations or rounds, side by side.
import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";
import type { Band } from "../../../extension/core/workspace/settings";
import { Chart, type ChartOptions, clickable, wholeTicks } from "./chart";
import { formatMeasured, type MeasuredRate } from "../format";
import { RateLegend } from "./rate";
import { suspectMarks } from "./suspect-marks";

export interface TrendPoint {
  id: string;
  name: string;
  /** Its generation or round, from 0. */
  place: number;
  /** The `id` of the point that it follows from. */
  from?: string;
  rate?: MeasuredRate;
  steps?: { mean: number; interval?: [number, number] | null };
}

interface TrendProps {
  points: TrendPoint[];
  /** What a place is called. */
  axis: string;
  band?: Band;
  onOpen: (id: string) => unknown;
}

interface Dot extends TrendPoint {
  x: number;
  y: number;
  interval?: [number, number] | null;
}

/** Points of one place stand side by side, so that none hides another's interval. */
function dotsOf(points: TrendPoint[], measure: "rate" | "steps"): Dot[] {
  const measured = points.filter((point) => point[measure]);
  return measured.map((point) => {
    const peers = measured.filter(({ place }) => place === point.place);
    const shift =
      (peers.indexOf(point) - (peers.length - 1) / 2) * Math.min(0.15, 0.7 / peers.length);
    const y = (measure === "rate" ? point.rate?.rate : point.steps?.mean) ?? 0;
    return { ...point, x: point.place + shift, y, interval: point[measure]?.interval };
  });
}

function tipOf({ name, rate, steps }: Dot): string {
  const range = steps?.interval
    ? ` (${steps.interval.map((end) => end.toFixed(1)).join("–")})`
    : "";
  const lines = [
    name,
    rate && `Pass rate ${formatMeasured(rate)}`,
    steps && `Mean steps ${steps.mean.toFixed(1)}${range}`,
  ];
  return lines.filter(Boolean).join("\n");
}

function TrendChart({
  points,
  axis,
  band,
  onOpen,
  measure,
}: TrendProps & { measure: "rate" | "steps" }): VNode {
  const label = measure === "rate" ? "Pass rate" : "Mean steps";
  const draw = (width: number): ChartOptions => {
    const dots = dotsOf(points, measure);
    const links = dots.flatMap((to) =>
      dots.filter(({ id }) => id === to.from).map((from) => ({ from, to })),
    );
    type Link = (typeof links)[number];
    const last = Math.max(1, ...points.map(({ place }) => place));
    const titled = { labelAnchor: "center", labelArrow: false } as const;
    const scale = measure === "rate" ? { domain: [0, 1] } : { zero: true, nice: true };
    return {
      height: 190,
      marginTop: 16,
      marginLeft: 46,
      marginBottom: 36,
      x: {
        ...titled,
        label: axis,
        domain: [-0.45, last + 0.45],
        ticks: [0, ...wholeTicks(last, width / 50)],
        tickFormat: "d",
      },
      y: { ...titled, ...scale, label, grid: true, ticks: 5 },
      marks: [
        band && measure === "rate"
          ? Plot.rect([band], {
              y1: ([low]: Band) => low,
              y2: ([, high]: Band) => high,
              fill: "var(--band)",
            })
          : null,
        Plot.link(links, {
          x1: ({ from }: Link) => from.x,
          y1: ({ from }: Link) => from.y,
          x2: ({ to }: Link) => to.x,
          y2: ({ to }: Link) => to.y,
          stroke: "var(--measured)",
        }),
        Plot.ruleX(
          dots.filter(({ interval }) => interval),
          {
            x: "x",
            y1: ({ interval }: Dot) => interval?.[0],
            y2: ({ interval }: Dot) => interval?.[1],
            stroke: "var(--interval)",
            strokeWidth: 4,
          },
        ),
        Plot.dot(dots, {
          x: "x",
          y: "y",
          r: 4.5,
          fill: "var(--measured)",
          render: clickable(dots, tipOf, ({ id }) => onOpen(id)),
        }),
        measure === "rate"
          ? suspectMarks(dots, ({ rate }) => rate, { x: "x", y: "y", dx: 6, dy: -9 })
          : null,
      ],
    };
  };
  return (
    <Chart
      label={`${label} by ${axis.toLowerCase()}`}
      draw={draw}
      inputs={[JSON.stringify([points, band])]}
    />
  );
}

export function Trends(props: TrendProps): VNode {
  return (
    <div class="block">
      <div class="columns">
        <TrendChart {...props} measure="rate" />
        {props.points.some(({ steps }) => steps) && <TrendChart {...props} measure="steps" />}
      </div>
      <RateLegend band={props.band} rates={props.points.map(({ rate }) => rate)} />
    </div>
  );
}
