import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "./hooks";

export const ROW_HEIGHT = 26;
const SPARE_ROWS = 12;

interface ListWindow {
  /** These two go on the element that scrolls. */
  scroller: RefObject<HTMLDivElement>;
  onScroll: () => void;
  /** The rows to draw are from `first` to before `end`, which may lie past the last. */
  first: number;
  end: number;
  /** The row that a key moves to. It may lie outside the list. */
  targetOf: (key: string) => number | undefined;
}

/** Which of `count` rows are in view. It scrolls to the `current` one, unless that is -1. */
export function useListWindow(count: number, current: number): ListWindow {
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const [top, setTop] = useState(0);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || current < 0 || !height) return;
    const above = element.scrollTop - current * ROW_HEIGHT;
    const below = (current + 1) * ROW_HEIGHT - element.scrollTop - height;
    if (Math.max(above, below) > 2 * ROW_HEIGHT)
      element.scrollTop = current * ROW_HEIGHT - height / 2;
    else element.scrollTop += above > 0 ? -above : Math.max(0, below);
    setTop(element.scrollTop);
  }, [current, height]);

  const page = Math.max(1, Math.floor(height / ROW_HEIGHT));
  const first = Math.max(0, Math.min(Math.floor(top / ROW_HEIGHT), count - page) - SPARE_ROWS);
  return {
    scroller,
    onScroll: () => setTop(scroller.current?.scrollTop ?? 0),
    first,
    end: first + page + 2 * SPARE_ROWS,
    targetOf: (key) =>
      ({
        ArrowDown: current + 1,
        ArrowUp: current - 1,
        PageDown: current + page,
        PageUp: current - page,
        Home: 0,
        End: count,
      })[key],
  };
}
