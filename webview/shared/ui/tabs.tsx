import type { ComponentChildren, VNode } from "preact";

export interface Tab {
  id: string;
  title: ComponentChildren;
  content: ComponentChildren;
}

interface TabsProps {
  tabs: Tab[];
  active: string;
  onChange: (id: string) => void;
}

/** A pane of a workbench. */
export function Tabs({ tabs, active, onChange }: TabsProps): VNode {
  const shown = tabs.find(({ id }) => id === active) ?? tabs[0];
  const move = (event: KeyboardEvent, from: number): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const next = step && tabs.at((from + step) % tabs.length);
    if (!next) return;
    onChange(next.id);
    document.getElementById(`tab-${next.id}`)?.focus();
  };
  return (
    <div class="pane">
      <div role="tablist">
        {tabs.map((tab, index) => (
          <button
            key={tab.id}
            id={`tab-${tab.id}`}
            role="tab"
            class="line"
            aria-selected={tab === shown}
            tabIndex={tab === shown ? 0 : -1}
            onClick={() => onChange(tab.id)}
            onKeyDown={(event) => move(event, index)}
          >
            {tab.title}
          </button>
        ))}
      </div>
      <div role="tabpanel" class="stack" aria-labelledby={shown && `tab-${shown.id}`} tabIndex={0}>
        {shown?.content}
      </div>
    </div>
  );
}
