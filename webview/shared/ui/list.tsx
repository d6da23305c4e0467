import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useKeys, useSize } from "./hooks";

const ROW_HEIGHT = 26;
const SPARE_ROWS = 12;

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
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const [top, setTop] = useState(0);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || selected < 0 || !height) return;
    const above = element.scrollTop - selected * ROW_HEIGHT;
    const below = (selected + 1) * ROW_HEIGHT - element.scrollTop - height;
    if (Math.max(above, below) > 2 * ROW_HEIGHT)
      element.scrollTop = selected * ROW_HEIGHT - height / 2;
    else element.scrollTop += above > 0 ? -above : Math.max(0, below);
    setTop(element.scrollTop);
  }, [selected, height]);

  const select = (index: number): void => {
    const item = items[Math.min(Math.max(index, 0), items.length - 1)];
    if (item !== undefined) onSelect(item);
  };
  useKeys({ j: () => select(selected + 1), k: () => select(selected - 1) });

  const page = Math.max(1, Math.floor(height / ROW_HEIGHT));
  const onKeyDown = (event: KeyboardEvent): void => {
    const target = {
      ArrowDown: selected + 1,
      ArrowUp: selected - 1,
      PageDown: selected + page,
      PageUp: selected - page,
      Home: 0,
      End: items.length,
    }[event.key];
    const item = items[selected];
    if (event.key === "Enter" && item !== undefined) onOpen?.(item);
    if (target === undefined) return;
    event.preventDefault();
    select(target);
  };

  const first = Math.max(
    0,
    Math.min(Math.floor(top / ROW_HEIGHT), items.length - page) - SPARE_ROWS,
  );
  return (
    <div
      ref={scroller}
      class="list"
      role="listbox"
      aria-label={label}
      aria-activedescendant={selected < 0 ? undefined : `${id}-${selected}`}
      tabIndex={0}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: items.length * ROW_HEIGHT }}>
        {items.slice(first, first + page + 2 * SPARE_ROWS).map((item, offset) => (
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
