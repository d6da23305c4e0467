import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Tone } from "../shared/looks";
import { toneStyle } from "../shared/ui/icon";

export interface Bar {
  key: string;
  /** The cells of its row, which the chart's class lays out. */
  cells: ComponentChildren;
  tooltip?: string;
  tone: Tone;
  isPicked: boolean;
  /** `adds` is true with Ctrl or Cmd. */
  pick: (adds: boolean) => void;
}

/** A chart whose rows filter the table. It is one stop for Tab, and the arrows move within it. */
export function Bars(props: { label: string; class: string; bars: Bar[] }): VNode {
  const { label, class: layout, bars } = props;
  const [visited, setVisited] = useState<string>();
  const stop = bars.find(({ key }) => key === visited) ?? bars[0];
  const move = (event: KeyboardEvent, from: number): void => {
    const to = { ArrowDown: from + 1, ArrowUp: from - 1, Home: 0, End: bars.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const next = (event.currentTarget as Element).parentElement?.children[to];
    if (next instanceof HTMLElement) next.focus();
  };
  return (
    <div class={`bars ${layout}`} role="toolbar" aria-orientation="vertical" aria-label={label}>
      {bars.map((bar, index) => (
        <button
          key={bar.key}
          style={toneStyle(bar.tone)}
          title={bar.tooltip}
          aria-pressed={bar.isPicked}
          tabIndex={bar === stop ? 0 : -1}
          onFocus={() => setVisited(bar.key)}
          onKeyDown={(event) => move(event, index)}
          onClick={({ ctrlKey, metaKey }) => bar.pick(ctrlKey || metaKey)}
        >
          {bar.cells}
        </button>
      ))}
    </div>
  );
}

export function percent(share: number): string {
  return `${100 * share}%`;
}

/** A bar of length `share`, of which the first `lit` has the row's colour. Both are parts of 1. */
export function Length({ share, lit = share }: { share: number; lit?: number }): VNode {
  return (
    <span class="length" aria-hidden="true">
      {share > lit && <span class="unlit" style={{ width: percent(share) }} />}
      {lit > 0 && <span style={{ width: percent(lit) }} />}
    </span>
  );
}
