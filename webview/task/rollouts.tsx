import type { VNode } from "preact";
import { formatCost, formatTokens } from "../../extension/core/runs/wording";
import { plural } from "../shared/format";
import { useSaved } from "../shared/host";
import { Empty, Facts, Link, Section } from "../shared/parts";
import { type RateRow, RateTable } from "../shared/rate";
import type { RateView, TaskView } from "./contract";
import { call, useAnswer } from "./host";
import { Lanes } from "./lanes";

const LANES_AT_FIRST = 12;

function nameOf({ policy, harness }: RateView): string {
  return harness ? `${policy} in ${harness}` : policy;
}

function rowOf(rate: RateView): RateRow {
  const { passRate, count, interval, errors } = rate;
  return passRate === null
    ? { name: nameOf(rate), text: <span class="muted">{errors ? "only errors" : "stale"}</span> }
    : { name: nameOf(rate), measured: { rate: passRate, trials: count, interval } };
}

function Figures({ rate, index }: { rate: RateView; index: number }): VNode {
  const {
    passAtK,
    meanSteps,
    promptTokens,
    completionTokens,
    costUsd,
    errors,
    stale,
    wins,
    count,
  } = rate;
  const chances = Object.entries(passAtK).map(([k, chance]): [string, string] => [
    `pass@${k}`,
    chance.toFixed(2),
  ]);
  return (
    <div class="row figures">
      <strong>{nameOf(rate)}</strong>
      <Facts
        facts={{
          ...Object.fromEntries(chances),
          "Mean steps": meanSteps?.toFixed(1),
          Tokens:
            promptTokens !== null &&
            `${formatTokens(promptTokens)} in, ${formatTokens(completionTokens)} out`,
          Cost: costUsd !== null && formatCost(costUsd),
          Errors: errors > 0 && errors,
          Stale: stale > 0 && stale,
        }}
      />
      {wins > 0 && wins < count && (
        <Link onClick={() => call("compare", index)}>Compare a win and a loss</Link>
      )}
    </div>
  );
}

export function Rollouts({ view: { rates, band } }: { view: TaskView }): VNode {
  const [most, setMost] = useSaved("lanes", LANES_AT_FIRST);
  const lanes = useAnswer("lanes", rates.length ? most : undefined, JSON.stringify(rates));
  const total = rates.reduce((sum, { rollouts }) => sum + rollouts, 0);
  if (!rates.length) {
    return (
      <Section title="Rollouts">
        <Empty
          icon="play"
          text="Choose Run to measure how often a policy solves it. The simulated policy needs no key."
        />
      </Section>
    );
  }
  return (
    <Section title="Rollouts">
      <RateTable rows={rates.map(rowOf)} band={band} />
      <div class="block">
        {rates.map((rate, index) => (
          <Figures rate={rate} index={index} />
        ))}
      </div>
      {!!lanes?.length && <Lanes lanes={lanes} />}
      {lanes && lanes.length < total && (
        <p>
          <span class="muted">
            The newest {lanes.length} of {plural(total, "rollout")}.
          </span>{" "}
          <Link onClick={() => setMost(most * 10)}>Show more</Link>
        </p>
      )}
    </Section>
  );
}
