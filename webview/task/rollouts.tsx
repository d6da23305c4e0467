import type { ComponentChildren, VNode } from "preact";
import { formatCost, formatErrorCauses, formatTokens } from "../../extension/core/runs/wording";
import { measuredOf, plural } from "../shared/format";
import { useSaved } from "../shared/host/host";
import { Dropdown } from "../shared/ui/controls";
import { Empty, Link, Section } from "../shared/ui/parts";
import { type RateRow, RateTable } from "../shared/charts/rate";
import { Table } from "../shared/ui/table";
import { call, type TaskView, useAnswer } from "./host";
import { FailureChart, Judgement } from "./failures";
import { Lanes } from "./lanes";

const LANES_AT_FIRST = 12;

type RateView = TaskView["rates"][number];

function nameOf({ policy, harness }: RateView): string {
  return harness ? `${policy} in ${harness}` : policy;
}

function rowOf(rate: RateView): RateRow {
  const measured = measuredOf(rate);
  const why = <span class="muted">{rate.errors ? "only errors" : "stale"}</span>;
  return { name: nameOf(rate), measured, text: measured ? undefined : why };
}

type Cell = (rate: RateView, index: number) => ComponentChildren;

const COLUMNS: Record<string, Cell> = {
  ...Object.fromEntries(
    [2, 5, 10, 20].map((k): [string, Cell] => [
      `pass@${k}`,
      ({ passAtK }) => passAtK[k]?.toFixed(2),
    ]),
  ),
  "Mean steps": ({ meanSteps }) => meanSteps?.toFixed(1),
  "Tokens in": ({ promptTokens }) => promptTokens !== null && formatTokens(promptTokens),
  "Tokens out": ({ completionTokens }) =>
    completionTokens !== null && formatTokens(completionTokens),
  Cost: ({ costUsd }) => costUsd !== null && formatCost(costUsd),
  Errors: formatErrorCauses,
  Stale: ({ stale }) => stale > 0 && stale,
  "Win, loss": ({ wins, count }, index) =>
    wins > 0 && wins < count && <Link onClick={() => call("compare", index)}>Compare</Link>,
};

/** A column that no policy has a value for is left out. */
function Figures({ rates }: Pick<TaskView, "rates">): VNode {
  const columns = Object.entries(COLUMNS).filter(([, cell]) => rates.some(cell));
  return (
    <div class="figures">
      <Table label="Figures by policy" head={["Policy", ...columns.map(([title]) => title)]}>
        {rates.map((rate, index) => (
          <tr>
            <td>{nameOf(rate)}</td>
            {columns.map(([, cell]) => (
              <td class="figure">{cell(rate, index)}</td>
            ))}
          </tr>
        ))}
      </Table>
    </div>
  );
}

/** What lies behind one of the rates: at first, the one with the most rollouts. */
function Behind({ view: { rates, verification } }: { view: TaskView }): VNode {
  const current = rates.filter(({ rollouts, stale }) => rollouts > stale);
  const [name, setName] = useSaved("rate", "");
  const rate =
    current.find((one) => nameOf(one) === name) ?? current.toSorted((a, b) => b.count - a.count)[0];
  const findings = verification?.checks.flatMap((check) =>
    check.findings.map(({ id, severity, waiver }) => [id, severity, !waiver]),
  );
  const version = JSON.stringify([rate, verification?.checkedAt, verification?.isStale, findings]);
  const behind = useAnswer("behindRate", rate && rates.indexOf(rate), version);
  return (
    <>
      {rate && current.length > 1 && (
        <div class="row">
          <Dropdown
            label="Look into the rate of"
            value={nameOf(rate)}
            options={current.map((one) => [nameOf(one), nameOf(one)])}
            onChange={setName}
          />
        </div>
      )}
      {behind?.judgement && <Judgement judgement={behind.judgement} />}
      {!!behind?.table.tests.length && <FailureChart table={behind.table} />}
    </>
  );
}

export function Rollouts({ view }: { view: TaskView }): VNode {
  const { rates, band } = view;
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
      <Figures rates={rates} />
      <Behind view={view} />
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
