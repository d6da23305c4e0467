// "What is wrong with it?": the tasks counted by what they share. Every bar filters the table.
import type { ComponentChildren, VNode } from "preact";
import { formatCount, formatPercent, formatTasks } from "../../extension/core/batch/wording";
import { titleOfRule } from "../../extension/core/task/titles";
import type { Chart, ChartBar } from "../../extension/editor/pages/batch-table";
import { visible } from "../shared/format";
import { useSaved } from "../shared/host/host";
import { Empty, Legend, Link } from "../shared/ui/parts";
import { Tabs } from "../shared/ui/tabs";
import { type Bar, Bars, Length } from "./bars";
import { type Filtering, nameOfPath, picked, valuesOf } from "./filters";
import { useAnswer } from "./host";
import { toneOfKind } from "./looks";

/** How many bars a chart has at first, and gains with each "Show more". */
const BARS_AT_ONCE = 40;

interface Wording {
  tab: string;
  heading: string;
  /** A bar's name, and what stands beside it in a muted colour. */
  label: (bar: ChartBar) => [name: string, aside?: string];
  empty?: string;
}

const CHARTS: Record<Chart, Wording> = {
  rule: {
    tab: "Findings",
    heading: "Open finding",
    label: ({ value, kind }) => [titleOfRule(value), kind ?? "not judged"],
    empty: "No finding is open in these tasks. Those that are not verified have only been linted.",
  },
  template: {
    tab: "Templates",
    heading: "Grader template",
    label: ({ value, example = "" }) => [value, `as in ${nameOfPath(example)}`],
  },
  image: { tab: "Images", heading: "Base image", label: ({ value }) => [value] },
  tag: { tab: "Tags", heading: "Tag", label: ({ value }) => [value] },
  cluster: {
    tab: "Duplicates",
    heading: "Cluster of near duplicates",
    label: ({ value, similarity = 0 }) => [nameOfPath(value), `${formatPercent(similarity)} alike`],
    empty: "None of these tasks is nearly the same as another.",
  },
};

const FAULTY_LEGEND = [
  { color: "var(--warn)", text: "With a finding of their own" },
  { color: "var(--faint)", text: "Without" },
];

export function Faults({ version, filter, setFilter }: { version: number } & Filtering): VNode {
  const [chart, setChart] = useSaved<Chart>("chart", "rule");
  const [limit, setLimit] = useSaved("bars", BARS_AT_ONCE);
  const answer = useAnswer("chart", { chart, filter, limit }, version);
  const show = (id: string): void => {
    setChart(id as Chart);
    setLimit(BARS_AT_ONCE);
  };

  let content: ComponentChildren;
  // Until its answer comes, another tab's is still at hand.
  if (answer?.chart === chart) {
    const { heading, label, empty = "No task matches." } = CHARTS[chart];
    const longest = Math.max(...answer.bars.map(({ count }) => count));
    const hasFaulty = chart !== "rule" && chart !== "cluster";
    const bars = answer.bars.map((bar): Bar => {
      const { value, count, faulty = count } = bar;
      const [name, aside] = label(bar);
      const tooltip = hasFaulty
        ? [value, `${formatTasks(count)}, ${formatCount(faulty)} with a finding of their own`]
        : [`${value}: ${formatTasks(count)}`, bar.example && `For example: ${bar.example}`];
      return {
        key: value,
        tone: chart === "rule" ? toneOfKind(bar.kind) : hasFaulty ? "warn" : "info",
        tooltip: tooltip.filter(Boolean).join("\n"),
        isPicked: valuesOf(filter, chart).includes(value),
        pick: (adds) => setFilter(picked(filter, chart, value, adds)),
        cells: (
          <>
            <span class="name">
              {visible(name)} <span class="muted aside">{aside && visible(aside)}</span>
            </span>{" "}
            <span class="figure">{formatCount(count)}</span>
            <Length share={count / longest} lit={(hasFaulty ? faulty : count) / longest} />
          </>
        ),
      };
    });
    content = bars.length ? (
      <>
        {hasFaulty && <Legend items={FAULTY_LEGEND} />}
        <div>
          <div class="line table-head counts-head">
            <span class="grow">{heading}</span>Tasks
          </div>
          <Bars label={heading} class="counts" bars={bars} />
        </div>
        {answer.more > 0 && (
          <Link onClick={() => setLimit(limit + BARS_AT_ONCE)}>
            Show more of the other {formatCount(answer.more)}
          </Link>
        )}
      </>
    ) : (
      <Empty icon="search" text={empty} />
    );
  }
  const tabs = Object.entries(CHARTS).map(([id, { tab }]) => ({ id, title: tab, content }));
  return (
    <section class="pane faults" aria-label="What is wrong with it?">
      <h2>What is wrong with it?</h2>
      <Tabs tabs={tabs} active={chart} onChange={show} />
    </section>
  );
}
