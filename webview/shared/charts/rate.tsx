// Pass rates on a line from 0 to 1. What was measured is solid; what is predicted is hollow and dashed.
import type { VNode } from "preact";
import type { Band } from "../../../extension/core/workspace/settings";
import { formatBareRate, formatMeasured, formatPredicted, type MeasuredRate } from "../format";
import { Legend } from "../ui/parts";
import { SuspectCounts } from "../rollouts/remarks";

const TICKS = [0, 0.25, 0.5, 0.75, 1];
/** An arrow shorter than this would be hidden by its two ends. */
const SHORTEST_ARROW = 0.04;

const percent = (rate: number): string => `${100 * Math.min(1, Math.max(0, rate))}%`;

function between(a: number, b: number): Record<string, string> {
  return { left: percent(Math.min(a, b)), width: percent(Math.abs(b - a)) };
}

interface TrackProps {
  band?: Band;
  measured?: MeasuredRate;
  predicted?: number;
}

export function RateTrack({ band, measured, predicted }: TrackProps): VNode {
  const words = [
    measured && `Measured ${formatMeasured(measured)}`,
    predicted !== undefined && `Predicted ${formatPredicted(predicted)}`,
  ];
  const title = words.filter(Boolean).join("\n");
  const shift = measured && predicted !== undefined ? predicted - measured.rate : 0;
  return (
    <div class="track" title={title} role="img" aria-label={title || "No rate"}>
      {TICKS.map((tick) => (
        <span class="track-grid" style={{ left: percent(tick) }} />
      ))}
      {band && <span class="track-band" style={between(...band)} />}
      {measured?.interval && <span class="track-interval" style={between(...measured.interval)} />}
      {measured && Math.abs(shift) > SHORTEST_ARROW && (
        <span
          class={`track-arrow ${shift < 0 ? "leftward" : ""}`}
          style={between(measured.rate, measured.rate + shift)}
        />
      )}
      {predicted !== undefined && (
        <span class="track-predicted" style={{ left: percent(predicted) }} />
      )}
      {measured && <span class="track-measured" style={{ left: percent(measured.rate) }} />}
    </div>
  );
}

export function RateAxis(): VNode {
  return (
    <div class="track axis" aria-hidden="true">
      {TICKS.map((tick) => (
        <span style={{ left: percent(tick) }}>{tick}</span>
      ))}
    </div>
  );
}

interface LegendProps {
  rates: (MeasuredRate | undefined)[];
  band?: Band;
  hasPrediction?: boolean;
}

export function RateLegend({ band, hasPrediction, rates }: LegendProps): VNode {
  const items = [
    { swatch: "measured", text: "Measured, with 95% interval" },
    hasPrediction && { swatch: "predicted", text: "Predicted" },
    band && { swatch: "band", text: `Target band ${band.join("–")}` },
  ];
  return <Legend items={items.filter((item) => !!item)} suspects={rates} />;
}

export interface RateRow extends Omit<TrackProps, "band"> {
  name: VNode | string;
  /** In place of the figures. */
  text?: VNode | string;
}

/** A few rates on one axis. */
export function RateTable({ rows, band }: { rows: RateRow[]; band?: Band }): VNode {
  return (
    <div class="stack">
      <div class="rate-table">
        {rows.map(({ name, text, measured, predicted }) => (
          <div class="rate-row">
            <span>{name}</span>
            <span class="figure">
              {text ?? (measured && formatBareRate(measured))}
              <SuspectCounts of={measured} />
            </span>
            <RateTrack band={band} measured={measured} predicted={predicted} />
          </div>
        ))}
        <div class="rate-axis">
          <RateAxis />
          Pass rate
        </div>
      </div>
      <RateLegend
        band={band}
        rates={rows.map(({ measured }) => measured)}
        hasPrediction={rows.some((row) => row.predicted !== undefined)}
      />
    </div>
  );
}
