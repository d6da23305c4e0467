import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { formatDuration } from "../../extension/core/runs/wording";
import { Button, SearchField } from "../shared/ui/controls";
import { plural } from "../shared/format";
import { useSaved } from "../shared/host/host";
import { Icon } from "../shared/ui/icon";
import { List } from "../shared/ui/list";
import { type Look, MARK_LOOKS, STEP_LOOKS } from "../shared/looks";
import { Empty } from "../shared/ui/parts";
import { StepCells } from "../shared/rollouts/step";
import type { StepRow } from "../shared/rollouts/step-row";
import { type PartProps, useAnswer } from "./host";

const FILTERS: Record<string, Look> = { failed: STEP_LOOKS.failed, ...MARK_LOOKS };

function fits(step: StepRow, filter: string): boolean {
  return step.status === filter || step.marks.some((kind) => kind === filter);
}

interface StepsProps extends PartProps {
  search: string;
  onSearch: (text: string) => void;
}

export function Steps({ view, selected, onSelect, search, onSearch }: StepsProps): VNode {
  const { steps } = view;
  const [filter, setFilter] = useSaved("filter", "");
  const hits = useAnswer("search", search || undefined, view);
  const shown = useMemo(() => {
    const found = hits && new Set(hits);
    return steps.filter(
      (step) => (!found || found.has(step.number)) && (!filter || fits(step, filter)),
    );
  }, [steps, hits, filter]);
  const index = shown.findIndex(({ number }) => number === selected);
  useEffect(() => {
    if (index < 0 && shown[0]) onSelect(shown[0].number);
  }, [JSON.stringify(hits?.slice(0, 1)), hits?.length, filter]);

  const counts = useMemo(
    () =>
      Object.entries(FILTERS)
        .map(([name, look]) => ({
          name,
          look,
          count: steps.filter((step) => fits(step, name)).length,
        }))
        .filter(({ count }) => count > 0),
    [steps],
  );
  const showAll = (): void => {
    onSearch("");
    setFilter("");
  };

  return (
    <div class="pane">
      <div class="step-filters row">
        <SearchField label="Search the steps ( / )" value={search} onInput={onSearch} />
        <span class="muted figure" role="status">
          {(hits ?? filter) && `${shown.length} of ${plural(steps.length, "step")}`}
        </span>
      </div>
      {counts.length > 0 && (
        <div class="step-filters row" role="group" aria-label="Show only">
          {counts.map(({ name, look, count }) => (
            <button
              key={name}
              class="chip"
              aria-pressed={filter === name}
              onClick={() => setFilter(filter === name ? "" : name)}
            >
              <Icon name={look.icon} tone={look.tone} />
              {look.text} {count}
            </button>
          ))}
        </div>
      )}
      {shown.length ? (
        <List
          label="Steps"
          items={shown}
          selected={index}
          onSelect={({ number }) => onSelect(number)}
          rowClass="step-row"
          row={(step) => (
            <>
              <StepCells step={step} />
              <span class="step-time muted figure">
                {step.seconds !== null && formatDuration(step.seconds)}
              </span>
            </>
          )}
        />
      ) : steps.length ? (
        <Empty icon="search" text="No step matches.">
          <Button onClick={showAll}>Show all steps</Button>
        </Empty>
      ) : (
        <Empty
          icon="list-flat"
          text="This trajectory has no steps. Open its JSON file to see what it holds."
        />
      )}
    </div>
  );
}
