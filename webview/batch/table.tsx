// The tasks that match. Only the rows in view are asked for and drawn.
import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { BatchQuery } from "../../extension/core/use-cases/batch";
import type { Selection } from "../../extension/editor/pages/batch-table";
import { useKeys } from "../shared/ui/hooks";
import { ROW_HEIGHT, useListWindow } from "../shared/ui/list-window";
import { call, useAnswer } from "./host";
import { Cells } from "./row";
import { isSelected, NOTHING, only, toggled } from "./selection";

/** Rows are asked for in blocks, so that scrolling asks seldom. */
const BLOCK = 50;

interface TableProps {
  query: BatchQuery;
  version: number;
  count: number;
  selection: Selection;
  onSelect: (selection: Selection) => void;
}

export function TaskTable({ query, version, count, selection, onSelect }: TableProps): VNode {
  const id = useId();
  const [cursor, setCursor] = useState(-1);
  /** Where a range that Shift selects begins. */
  const anchor = useRef(0);
  const latestMove = useRef(0);
  const { scroller, onScroll, first, end, targetOf } = useListWindow(count, cursor);
  const offset = BLOCK * Math.floor(first / BLOCK);
  const limit = BLOCK * Math.ceil(end / BLOCK) - offset;
  const loaded = useAnswer("rows", { ...query, offset, limit }, version);
  const rows = loaded?.rows ?? [];
  const start = loaded?.offset ?? 0;

  useLayoutEffect(() => {
    latestMove.current++;
    setCursor(-1);
    scroller.current?.scrollTo(0, 0);
    onScroll();
  }, [JSON.stringify(query)]);

  // A verdict moves its task in the order, and the cursor stays with the one that is selected.
  useLayoutEffect(() => {
    const [path, another] = selection.isAll ? [] : selection.paths;
    const place = another ? -1 : rows.findIndex((row) => row.path === path);
    if (place >= 0 && cursor >= first && cursor < end) setCursor((anchor.current = start + place));
  }, [loaded]);

  const moveTo = async (wanted: number, extendsRange = false): Promise<void> => {
    const index = Math.min(Math.max(wanted, 0), count - 1);
    if (!extendsRange || cursor < 0) anchor.current = index;
    setCursor(index);
    const [from, size] = [Math.min(index, anchor.current), Math.abs(index - anchor.current) + 1];
    const isLoaded = from >= start && from + size <= start + rows.length;
    const move = ++latestMove.current;
    // A key that comes before the answer must not act on the row that was left.
    if (!isLoaded) onSelect(NOTHING);
    const paths = isLoaded
      ? rows.slice(from - start, from - start + size).map(({ path }) => path)
      : await call("paths", { ...query, offset: from, limit: size });
    if (paths && move === latestMove.current) onSelect(only(paths));
  };
  const toggle = (index: number): void => {
    const row = rows[index - start];
    if (!row) return;
    setCursor((anchor.current = index));
    onSelect(toggled(selection, row.path));
  };
  const open = (index: number): void => {
    const row = rows[index - start];
    if (row) void call("openTask", row.path);
  };
  const step = (by: number): void => {
    scroller.current?.focus();
    void moveTo(cursor + by);
  };
  useKeys({ j: () => step(1), k: () => step(-1) });

  const onKeyDown = (event: KeyboardEvent): void => {
    const { key, shiftKey } = event;
    const hasControl = event.ctrlKey || event.metaKey;
    const target = targetOf(key);
    if (target !== undefined && hasControl) setCursor(Math.min(Math.max(target, 0), count - 1));
    else if (target !== undefined) void moveTo(target, shiftKey);
    else if (key === " ") toggle(cursor);
    else if (key === "Enter") open(cursor);
    else if (key === "Escape") onSelect(NOTHING);
    else return;
    event.preventDefault();
  };
  const onClick = (event: MouseEvent, index: number): void => {
    const isOnTick = (event.target as Element).closest(".tick") !== null;
    if (!event.shiftKey && (isOnTick || event.ctrlKey || event.metaKey)) toggle(index);
    else void moveTo(index, event.shiftKey);
  };

  return (
    <div
      ref={scroller}
      class="list"
      role="listbox"
      aria-label="Tasks"
      aria-multiselectable
      aria-activedescendant={cursor < 0 ? undefined : `${id}-${cursor}`}
      tabIndex={0}
      onScroll={onScroll}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: count * ROW_HEIGHT }}>
        {rows.map((row, place) => {
          const index = start + place;
          if (index < first || index >= Math.min(end, count)) return null;
          return (
            <div
              key={row.path}
              id={`${id}-${index}`}
              class={`line list-row task-row${index === cursor ? " cursor" : ""}`}
              style={{ top: index * ROW_HEIGHT, height: ROW_HEIGHT }}
              role="option"
              aria-selected={isSelected(selection, row.path)}
              aria-posinset={index + 1}
              aria-setsize={count}
              onClick={(event) => onClick(event, index)}
              onDblClick={({ target }) => (target as Element).closest(".tick") ?? open(index)}
            >
              <Cells row={row} isSelected={isSelected(selection, row.path)} />
            </div>
          );
        })}
      </div>
    </div>
  );
}
