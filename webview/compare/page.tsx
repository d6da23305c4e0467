import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { AlignedRow } from "../../extension/core/runs/views/compare";
import type { comparePage } from "../../extension/editor/pages/compare";
import type { Look } from "../shared/looks";
import { Button } from "../shared/ui/controls";
import { plural } from "../shared/format";
import { useKeys } from "../shared/ui/hooks";
import { connect, useSaved, type ViewOf } from "../shared/host/host";
import { Icon, LookIcon } from "../shared/ui/icon";
import { List } from "../shared/ui/list";
import { mount, type PageProps } from "../shared/host/mount";
import { Empty, FailureNotice, Link } from "../shared/ui/parts";
import { RemarkNotices } from "../shared/rollouts/remarks";
import { RolloutBadges, RolloutFacts } from "../shared/rollouts/rollout";
import { StepCells, StepDetail } from "../shared/rollouts/step";
import type { RolloutView } from "../shared/rollouts/step-row";
import "./compare.css";

const { call, useAnswer } = connect<typeof comparePage>();

type CompareView = ViewOf<typeof comparePage>;
type Side = (typeof SIDES)[number];

const SIDES = ["left", "right"] as const;

const ROW_LOOKS: Record<AlignedRow["kind"], Look> = {
  same: { icon: "dash", tone: "muted", text: "The same command and result" },
  "other-result": { icon: "output", tone: "info", text: "The same command, another result" },
  "other-action": { icon: "arrow-both", tone: "warn", text: "Different commands" },
  "left-only": { icon: "arrow-left", tone: "warn", text: "Only on the left" },
  "right-only": { icon: "arrow-right", tone: "warn", text: "Only on the right" },
};

function Summary({ side, rollout }: { side: Side; rollout: RolloutView }): VNode {
  const failed = rollout.gradings.flatMap(({ tests }) =>
    tests.filter(({ status }) => status === "failed"),
  );
  const names = failed.map(({ name }) => name.split("::").at(-1)).join(", ");
  return (
    <div class="stack summary">
      <div class="row">
        <h1>
          <Link title="Open this trajectory" onClick={() => call("open", { side })}>
            {rollout.title}
          </Link>
        </h1>
        <RolloutBadges rollout={rollout} />
      </div>
      <RolloutFacts rollout={rollout} />
      <RemarkNotices remarks={rollout} isBrief />
      {rollout.failure && <FailureNotice failure={rollout.failure} />}
      {failed.length > 0 && (
        <p class="clipped" title={names}>
          <span class="muted">Failed {plural(failed.length, "test")}:</span> <code>{names}</code>
        </p>
      )}
    </div>
  );
}

function Row({ view, row }: { view: CompareView; row: AlignedRow & { index: number } }): VNode {
  const half = (side: Side): VNode => {
    const step = view[side].steps[(row[side] ?? 0) - 1];
    return (
      <div class={`line half ${step ? row.kind : "absent"}`}>
        {step && <StepCells step={step} />}
      </div>
    );
  };
  return (
    <>
      {half("left")}
      {row.index === view.firstDivergence ? (
        <span class="divergence">
          <Icon name="git-branch" label="First divergence" />
        </span>
      ) : (
        <LookIcon look={ROW_LOOKS[row.kind]} />
      )}
      {half("right")}
    </>
  );
}

function Details({ view, index }: { view: CompareView; index: number }): VNode {
  const steps = useAnswer("row", index, view);
  return (
    <div class="details sides" tabIndex={0} role="group" aria-label="The selected steps">
      {steps &&
        SIDES.map((side) => {
          const step = steps[side];
          if (!step) return <p class="muted">{view[side].title} has no step here.</p>;
          return (
            <div class="stack">
              <h2>
                <Link onClick={() => call("open", { side, step: step.number })}>
                  Step {step.number} of {view[side].title}
                </Link>
              </h2>
              <StepDetail key={step.number} step={step} />
            </div>
          );
        })}
    </div>
  );
}

function ComparePage({ view }: PageProps<CompareView>): VNode {
  const { firstDivergence } = view;
  const rows = useMemo(() => view.rows.map((row, index) => ({ ...row, index })), [view]);
  const [selected, select] = useSaved("row", firstDivergence ?? 0);
  const differences = rows.filter(({ kind }) => kind !== "same");
  const next = differences.find(({ index }) => index > selected);
  const previous = differences.findLast(({ index }) => index < selected);
  const goTo = (row?: { index: number }) => () => row && select(row.index);
  useKeys({ n: goTo(next), p: goTo(previous) });

  return (
    <main class="workbench">
      <header class="header sides">
        {SIDES.map((side) => (
          <Summary side={side} rollout={view[side]} />
        ))}
      </header>
      <div class="strip">
        <div class="row">
          {firstDivergence === null ? (
            <span>Both ran the same commands.</span>
          ) : (
            <>
              <span class="divergence">
                <Icon name="git-branch" />
              </span>
              <Link onClick={() => select(firstDivergence)}>
                First divergence:{" "}
                {firstDivergence
                  ? `after ${plural(firstDivergence, "common turn")}`
                  : "at the first turn"}
              </Link>
            </>
          )}
          <span class="muted">{plural(differences.length, "row differs", "rows differ")}</span>
          <div class="row actions">
            <Button
              icon="arrow-up"
              title="Previous difference (P)"
              disabled={!previous}
              onClick={goTo(previous)}
            />
            <Button
              icon="arrow-down"
              title="Next difference (N)"
              disabled={!next}
              onClick={goTo(next)}
            />
          </div>
        </div>
      </div>
      {rows.length ? (
        <>
          <List
            label="Aligned steps"
            items={rows}
            selected={selected}
            onSelect={({ index }) => select(index)}
            rowClass="aligned"
            row={(row) => <Row view={view} row={row} />}
          />
          <Details view={view} index={selected} />
        </>
      ) : (
        <Empty icon="diff" text="Neither agent took a turn. Open a trajectory above to see why." />
      )}
    </main>
  );
}

mount(ComparePage);
