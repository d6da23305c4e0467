// "Deal with it": the tasks that the filter keeps, and what can be done with a selection of them.
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { formatCount, formatTasks } from "../../extension/core/batch/wording";
import type { BatchQuery } from "../../extension/core/use-cases/batch";
import type { Selection } from "../../extension/editor/pages/batch-table";
import { visible } from "../shared/format";
import { useSaved } from "../shared/host/host";
import { Button, Dropdown, SearchField } from "../shared/ui/controls";
import { Icon } from "../shared/ui/icon";
import { Empty, Link } from "../shared/ui/parts";
import { Actions } from "./actions";
import { chipsOf, type Filtering } from "./filters";
import { call, type Overview, useAnswer } from "./host";
import { Tick } from "./row";
import { EVERYTHING, NOTHING } from "./selection";
import { TaskTable } from "./table";

type Order = Pick<BatchQuery, "sort" | "isReversed">;
type Decision = NonNullable<Filtering["filter"]["decision"]>[number];

const DECISIONS: [Decision | "any", string][] = [
  ["any", "Any decision"],
  ["waiting", "Waiting"],
  ["approved", "Approved"],
  ["needs-fix", "Needs a fix"],
  ["rejected", "Rejected"],
];

interface TasksProps extends Filtering {
  overview: Overview;
  version: number;
  selection: Selection;
  onSelect: (selection: Selection) => void;
}

/** Ctrl+A or Cmd+A, wherever the focus is but in the search. */
function useSelectAll(select: () => void): void {
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).closest("vscode-text-field");
      if (event.key !== "a" || !(event.ctrlKey || event.metaKey) || isTyping) return;
      event.preventDefault();
      // The editor would take the key too, and select the page's text.
      event.stopPropagation();
      select();
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}

export function Tasks(props: TasksProps): VNode {
  const { overview, version, filter, setFilter, selection, onSelect } = props;
  const [order, setOrder] = useSaved<Order>("order", {});
  const counts = useAnswer("count", { filter, selection }, version);
  const { matched = 0, selected = 0 } = counts ?? {};
  const query = { ...order, filter };
  const chips = chipsOf(filter, overview.funnel);
  const isAll = selected > 0 && selected === matched;
  const ticked = isAll || (selected > 0 && "mixed");
  useSelectAll(() => onSelect(EVERYTHING));

  /** A third click goes back to the worst first. */
  const heading = (sort: Order["sort"], title: string, style = ""): VNode => {
    const isSorted = order.sort === sort;
    const next = !isSorted ? { sort } : order.isReversed ? {} : { sort, isReversed: true };
    return (
      <button class={`clipped ${style}`} title={`Sort by ${title}`} onClick={() => setOrder(next)}>
        {title}
        {isSorted && (
          <Icon
            name={order.isReversed ? "chevron-down" : "chevron-up"}
            label={order.isReversed ? "sorted in reverse" : "sorted"}
          />
        )}
      </button>
    );
  };
  return (
    <section class="pane tasks" aria-label="Deal with it">
      <div class="row table-tools">
        <h2>Deal with it</h2>
        <SearchField
          label="Name, tag or rule ( / )"
          value={filter.text ?? ""}
          onInput={(text) => setFilter({ ...filter, text })}
        />
        <Dropdown
          label="Decision"
          hideLabel
          value={filter.decision?.[0] ?? "any"}
          options={DECISIONS}
          onChange={(one) => setFilter({ ...filter, decision: one === "any" ? [] : [one] })}
        />
      </div>
      <div class="row table-state">
        <span class="figure" role="status">
          {counts &&
            (matched < overview.total ? `${formatCount(matched)} of ` : "") +
              formatTasks(overview.total)}
          {selected > 0 && <strong>, {formatCount(selected)} selected</strong>}
        </span>
        {chips.map(({ name, text, without }) => (
          <button
            key={`${name} ${text}`}
            class="chip"
            title="Remove this filter"
            onClick={() => setFilter(without)}
          >
            <span class="clipped">
              <span class="muted">{name}</span> {visible(text)}
            </span>
            <Icon name="close" />
          </button>
        ))}
        {chips.length > 1 && <Link onClick={() => setFilter({})}>Clear</Link>}
        {selected === 2 && (
          <Link onClick={() => call("act", { action: "compareWith", filter, selection })}>
            Compare the two
          </Link>
        )}
        {matched > 0 && !isAll && (
          <Link onClick={() => onSelect(EVERYTHING)}>Select all {formatCount(matched)}</Link>
        )}
      </div>
      <Actions overview={overview} filter={filter} selection={selection} count={selected} />
      <div class="task-row table-head">
        <button
          role="checkbox"
          aria-label="All tasks that match"
          aria-checked={ticked}
          onClick={() => onSelect(isAll ? NOTHING : EVERYTHING)}
        >
          <Tick state={ticked} />
        </button>
        {heading("name", "Task")}
        {heading("findings", "Findings")}
        {heading("template", "Template", "wide")}
        {heading("image", "Base image", "wide")}
        {heading("decision", "Decision", "decision-head")}
      </div>
      {counts && !matched ? (
        <Empty icon="filter" text="No task matches.">
          <Button onClick={() => setFilter({})}>Show all tasks</Button>
        </Empty>
      ) : (
        <TaskTable
          query={query}
          version={version}
          count={matched}
          selection={selection}
          onSelect={onSelect}
        />
      )}
    </section>
  );
}
