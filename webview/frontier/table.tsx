import type { VNode } from "preact";
import { formatStrengths } from "../../extension/core/forge/components/wording";
import { formatErrors } from "../../extension/core/runs/wording";
import type { Band } from "../../extension/core/workspace/settings";
import { formatBareRate, formatPredicted, plural } from "../shared/format";
import { Icon } from "../shared/ui/icon";
import { List } from "../shared/ui/list";
import { RateAxis, RateTrack } from "../shared/charts/rate";
import { SuspectCounts } from "../shared/rollouts/remarks";
import { type Entry, needsRepair, type Sorting, whyUnmeasured } from "./entries";
import { type Aims, call } from "./host";

interface TableProps {
  entries: Entry[];
  band: Band;
  pins: Aims["pins"];
  selected: Entry;
  onSelect: (entry: Entry) => void;
  sorting: Sorting;
  onSort: (sorting: Sorting) => void;
}

function PlanCell({ entry, isPinned }: { entry: Entry; isPinned: boolean }): VNode {
  const { choice, planned } = entry;
  const reason = { failed: "fails verification", banned: "banned", "repair-first": "repair first" }[
    planned?.excluded?.kind as string
  ];
  if (!choice) return <span class="plan-cell muted clipped">{reason}</span>;
  const { components } = choice;
  return (
    <span class="plan-cell clipped" title={components && formatStrengths(components)}>
      <span class="prediction figure">{formatPredicted(choice.predicted)}</span>{" "}
      {components
        ? `${choice.projection}, ${plural(Object.keys(components).length, "part")}`
        : choice.action}{" "}
      {isPinned && <Icon name="pinned" label="Pinned" />}
    </span>
  );
}

export function FrontierTable(props: TableProps): VNode {
  const { entries, band, pins = [], selected, onSelect, sorting, onSort } = props;
  const heading = (by: Sorting["by"], title: string): VNode => (
    <button
      title={`Sort by ${title.toLowerCase()}`}
      onClick={() => onSort({ by, descending: sorting.by === by && !sorting.descending })}
    >
      {title}
      {sorting.by === by && (
        <Icon
          name={sorting.descending ? "chevron-down" : "chevron-up"}
          label={sorting.descending ? "descending" : "ascending"}
        />
      )}
    </button>
  );
  const row = (entry: Entry): VNode => {
    const { name, path, harness, measured, choice } = entry;
    const errors = entry.row && formatErrors(entry.row);
    return (
      <>
        <span class="line task-cell">
          <span class="clipped" title={[path ?? name, harness].filter(Boolean).join(" in ")}>
            {harness && <Icon name="shield" tone="harness" label={`In the harness ${harness}`} />}{" "}
            {name}
          </span>
          <SuspectCounts of={measured} isTight />
          {needsRepair(entry.planned) && <Icon name="tools" tone="warn" label="Repair first" />}
          {entry.unsure && <Icon name="question" tone="muted" label="Unsure" />}
        </span>
        <span class={`figure ${measured ? "" : "muted"}`}>
          {measured ? formatBareRate({ ...measured, interval: null }) : whyUnmeasured(entry)}{" "}
          {!!errors && <Icon name="warning" tone="warn" label={`Counted apart: ${errors}`} />}
        </span>
        <RateTrack band={band} measured={measured} predicted={choice?.predicted} />
        <PlanCell entry={entry} isPinned={pins.some(({ task }) => task === entry.key)} />
      </>
    );
  };
  return (
    <>
      <div class="frontier-row table-head">
        {heading("name", "Task")}
        <span>Measured</span>
        <div class="axis-heading">
          {heading("rate", "Pass rate")}
          <RateAxis />
        </div>
        <span class="plan-cell">{heading("action", "Plan")}</span>
      </div>
      <List
        label="Tasks"
        items={entries}
        selected={entries.indexOf(selected)}
        onSelect={onSelect}
        onOpen={({ path }) => path && call("openTask", path)}
        rowClass="frontier-row"
        row={row}
      />
    </>
  );
}
