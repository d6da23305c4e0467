// "Is this delivery any good?": what a random sample says of the whole.
import type { VNode } from "preact";
import {
  describeRest,
  describeSample,
  formatCount,
  formatPercent,
  formatTasks,
  QUALITY_MEANINGS,
} from "../../extension/core/batch/wording";
import type { Quality, Sample, Share } from "../../extension/core/use-cases/batch";
import { Button } from "../shared/ui/controls";
import { Section } from "../shared/ui/parts";
import { type Bar, Bars, percent } from "./bars";
import type { Filtering } from "./filters";
import { call, type Overview } from "./host";
import { QUALITY_LOOKS } from "./looks";

const TICKS = [0, 0.25, 0.5, 0.75, 1];
/** They stand without figures until there are some, so that the page does not jump. */
const AWAITED: Quality[] = ["gold", "weak", "unfair", "broken"];

export function QualityOfBatch(props: { overview: Overview } & Filtering): VNode {
  const { overview, filter, setFilter } = props;
  const { sample, total } = overview;
  const bar = (quality: Quality, share?: Share): Bar => {
    const { text, tone } = QUALITY_LOOKS[quality];
    const isPicked = filter.quality?.includes(quality) ?? false;
    return {
      key: quality,
      tone,
      tooltip: `${text}: ${QUALITY_MEANINGS[quality]}.`,
      isPicked,
      pick: () => setFilter(isPicked ? {} : { quality: [quality], inSample: !!share }),
      cells: <ShareCells name={text} share={share} of={sample?.counted ?? 0} />,
    };
  };
  const bars = sample?.shares.length
    ? sample.shares.map((share) => bar(share.quality, share))
    : AWAITED.map((quality) => bar(quality));
  return (
    <Section title="Is this delivery any good?">
      <div class="shares-chart">
        <Bars label="Shares of the sample" class="shares" bars={bars} />
        <div class="shares-axis" aria-hidden="true">
          <span>Share{sample?.counted !== total && ", with 95% interval"}</span>
          <div class="track axis">
            {TICKS.map((tick) => (
              <span style={{ left: percent(tick) }}>{formatPercent(tick)}</span>
            ))}
          </div>
        </div>
      </div>
      {sample && overview.isSampling && (
        <progress aria-label="The sample" value={sample.done} max={sample.size} />
      )}
      <div class="row sampling">
        <p class="muted" role="status">
          {sample
            ? `${describeSample(sample, total)} ${describeRest(sample)}`
            : "Verifying a random sample tells how much of the whole is sound, and what the rest would take."}
        </p>
        <div class="row">
          <Sampling overview={overview} />
        </div>
      </div>
    </Section>
  );
}

function ShareCells({ name, share, of }: { name: string; share?: Share; of: number }): VNode {
  const [low, high] = share?.interval ?? [0, 0];
  return (
    <>
      <span>{name}</span> <strong class="figure">{share ? formatPercent(share.share) : "–"}</strong>{" "}
      <span class="figure muted range">
        {low < high && `${formatPercent(low)}–${formatPercent(high)}`}
      </span>{" "}
      <span class="figure muted range">
        {share && `${formatCount(share.count)}/${formatCount(of)}`}
      </span>
      <span class="track" aria-hidden="true">
        {TICKS.map((tick) => (
          <span class="track-grid" style={{ left: percent(tick) }} />
        ))}
        {share && (
          <>
            <span
              class="track-interval"
              style={{ left: percent(low), width: percent(high - low) }}
            />
            <span class="track-measured" style={{ left: percent(share.share) }} />
          </>
        )}
      </span>
    </>
  );
}

function isUnfinished({ done, size, unjudged }: Sample): boolean {
  return done < size || unjudged > 0;
}

function Sampling({ overview }: { overview: Overview }): VNode | null {
  const { sample, total, sampleSize, isSampling, isTrusted } = overview;
  const start = (text: string, size: number | "all", primary = false): VNode => (
    <Button
      key={text}
      primary={primary}
      icon={primary ? "play" : undefined}
      disabled={!isTrusted}
      onClick={() => call("verifySample", size)}
    >
      {text}
    </Button>
  );
  if (isSampling) {
    return (
      <Button key="Stop" icon="debug-stop" onClick={() => call("stopSample", null)}>
        Stop
      </Button>
    );
  }
  if (!sample) {
    return total > sampleSize
      ? start(`Verify a sample of ${sampleSize}`, sampleSize, true)
      : start(`Verify ${formatTasks(total)}`, "all", true);
  }
  if (!sample.rest.tasks) return null;
  const larger = sample.size + sampleSize;
  return (
    <>
      {isUnfinished(sample)
        ? start(sample.done < sample.size ? "Continue" : "Try again", sample.size, true)
        : larger < total && start(`Sample ${sampleSize} more`, larger)}
      {sample.size < total && start(`Verify the other ${formatCount(sample.rest.tasks)}`, "all")}
    </>
  );
}
