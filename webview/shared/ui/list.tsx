import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import { useKeys } from "./hooks";
import { ROW_HEIGHT, useListWindow } from "./list-window";

interface ListProps<T> {
  label: string;
  items: T[];
  /** -1 for none. */
  selected: number;
  onSelect: (item: T) => void;
  /** On Enter or a double click. */
  onOpen?: (item: T) => unknown;
  row: (item: T) => ComponentChildren;
  rowClass: string;
}

/** A list of any length, of which only the rows in view are drawn. J and K move through it. */
export function List<T>(props: ListProps<T>): VNode {
  const { label, items, selected, onSelect, onOpen, row, rowClass } = props;
  const id = useId();
  const { scroller, onScroll, first, end, targetOf } = useListWindow(items.length, selected);

  const select = (index: number): void => {
    const item = items[Math.min(Math.max(index, 0), items.length - 1)];
    if (item !== undefined) onSelect(item);
  };
  useKeys({ j: () => select(selected + 1), k: () => select(selected - 1) });

  const onKeyDown = (event: KeyboardEvent): void => {
    const target = targetOf(event.key);
    const item = items[selected];
    if (event.key === "Enter" && item !== undefined) onOpen?.(item);
    if (target === undefined) return;
    event.preventDefault();
    select(target);
  };

  return (
    <div
      ref={scroller}
      class="list"
      role="listbox"
      aria-label={label}
      aria-activedescendant={selected < 0 ? undefined : `${id}-${selected}`}
      tabIndex={0}
      onScroll={onScroll}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: items.length * ROW_HEIGHT }}>
        {items.slice(first, end).map((item, offset) => (
          <div
            key={first + offset}
            id={`${id}-${first + offset}`}
            class={`line list-row ${rowClass}`}
            style={{ top: (first + offset) * ROW_HEIGHT, height: ROW_HEIGHT }}
            role="option"
            aria-selected={first + offset === selected}
            aria-posinset={first + offset + 1}
            aria-setsize={items.length}
            onClick={() => onSelect(item)}
            onDblClick={() => onOpen?.(item)}
          >
            {row(item)}
          </div>
        ))}
      </div>
    </div>
  );
}
