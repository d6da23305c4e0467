// Pass rate and steps along generations or rounds, side by side.
import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";
import type { Band } from "../../../extension/core/workspace/settings";
import { Chart, wholeTicks } from "./chart";
import { formatMeasured, type MeasuredRate } from "../format";
import { RateLegend } from "./rate";
import { bandMark, fromZero, type Measurement, measurementMarks, titled } from "./marks";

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

type Measure = "rate" | "steps";
type Dot = TrendPoint & Measurement;

/** Points of one place stand side by side, so that none hides another's interval. */
function dotsOf(points: TrendPoint[], measure: Measure): Dot[] {
  const measured = points.filter((point) => point[measure]);
  return measured.map((point) => {
    const peers = measured.filter(({ place }) => place === point.place);
    const shift =
      (peers.indexOf(point) - (peers.length - 1) / 2) * Math.min(0.15, 0.7 / peers.length);
    const y = (measure === "rate" ? point.rate?.rate : point.steps?.mean) ?? 0;
    const suspects = measure === "rate" ? point.rate : undefined;
    return { ...point, x: point.place + shift, y, interval: point[measure]?.interval, suspects };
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

function TrendChart({ measure, ...props }: TrendProps & { measure: Measure }): VNode {
  const { points, axis, band, onOpen } = props;
  const label = measure === "rate" ? "Pass rate" : "Mean steps";
  const draw = (width: number): Plot.PlotOptions => {
    const dots = dotsOf(points, measure);
    const links = dots.flatMap((to) =>
      dots
        .filter(({ id }) => id === to.from)
        .map(({ x, y }) => ({ x1: x, y1: y, x2: to.x, y2: to.y })),
    );
    const last = Math.max(1, ...points.map(({ place }) => place));
    const scale = measure === "rate" ? { domain: [0, 1] } : fromZero(dots);
    return {
      height: 190,
      marginTop: 16,
      marginLeft: 46,
      marginBottom: 36,
      x: {
        ...titled(axis),
        domain: [-0.45, last + 0.45],
        ticks: [0, ...wholeTicks(last, width / 50)],
        tickFormat: "d",
      },
      y: { ...titled(label), ...scale, grid: true, ticks: 5 },
      marks: [
        band && measure === "rate" ? bandMark(band) : null,
        Plot.link(links, { x1: "x1", y1: "y1", x2: "x2", y2: "y2", stroke: "var(--measured)" }),
        measurementMarks(dots, tipOf, ({ id }) => onOpen(id)),
      ],
    };
  };
  const inputs = [JSON.stringify([points, band])];
  return <Chart label={`${label} by ${axis.toLowerCase()}`} draw={draw} inputs={inputs} />;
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
