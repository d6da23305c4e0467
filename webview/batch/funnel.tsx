import type { VNode } from "preact";
import { formatCount, formatTasks } from "../../extension/core/batch/wording";
import type { FunnelStep } from "../../extension/core/use-cases/batch";
import { Section } from "../shared/ui/parts";
import { type Bar, Bars, Length } from "./bars";
import type { Filtering } from "./filters";

/** A row says what was lost on the way to its stage, and a click shows those tasks. */
export function Funnel({ steps, filter, setFilter }: { steps: FunnelStep[] } & Filtering): VNode {
  const total = steps[0]?.count ?? 0;
  const bars = steps.map((step, index): Bar => {
    const isLast = step === steps.at(-1);
    const lost = steps[index - 1];
    const loss = lost?.stopped ? `${formatCount(lost.stopped)} ${lost.why}` : "";
    const shown = loss ? lost : isLast ? step : undefined;
    const isPicked = !!shown && !!filter.stage?.includes(shown.stage);
    return {
      key: step.stage,
      tone: isLast ? "good" : "info",
      tooltip: shown
        ? `Show the ${formatTasks(shown.stopped)}: ${shown.why || "exportable"}`
        : "Show all tasks",
      isPicked,
      pick: () => setFilter(shown && !isPicked ? { stage: [shown.stage] } : {}),
      cells: (
        <>
          <span class="clipped">{step.title}</span>{" "}
          <strong class="figure">{formatCount(step.count)}</strong>{" "}
          <Length share={(lost ?? step).count / total} lit={step.count / total} />
          <span class="muted clipped">{loss}</span>
        </>
      ),
    };
  });
  return (
    <Section title="From received to exportable">
      <Bars label="Funnel" class="funnel" bars={bars} />
    </Section>
  );
}
