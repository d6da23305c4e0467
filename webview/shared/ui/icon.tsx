import type { VNode } from "preact";

/** Each has a colour in theme.css. */
export type Tone = "good" | "bad" | "warn" | "info" | "harness" | "muted" | "plain";

/** How a state shows: never by its colour alone. */
export interface Look {
  icon: string;
  tone: Tone;
  text: string;
}

export function colorOf(tone: Tone): string {
  return `var(--${tone})`;
}

export function Icon({ name, tone, label }: { name: string; tone?: Tone; label?: string }): VNode {
  const spin = name === "loading" ? " codicon-modifier-spin" : "";
  const meaning = label ? ({ role: "img", "aria-label": label, title: label } as const) : undefined;
  return (
    <span
      class={`codicon codicon-${name}${spin}${tone ? ` tone-${tone}` : ""}`}
      aria-hidden={!label}
      {...meaning}
    />
  );
}

export function LookIcon({ look }: { look: Look }): VNode {
  return <Icon name={look.icon} tone={look.tone} label={look.text} />;
}
