import type { VNode } from "preact";
import type { Look, Tone } from "../looks";

export function colorOf(tone: Tone): string {
  return `var(--${tone})`;
}

/** The `style` of an element whose rule draws with `--tone`. */
export function toneStyle(tone: Tone): Record<string, string> {
  return { "--tone": colorOf(tone) };
}

export function Icon({ name, tone, label }: { name: string; tone?: Tone; label?: string }): VNode {
  const spin = name === "loading" ? " codicon-modifier-spin" : "";
  const meaning = label ? ({ role: "img", "aria-label": label, title: label } as const) : undefined;
  return (
    <span
      class={`codicon codicon-${name}${spin}${tone ? " toned" : ""}`}
      style={tone && toneStyle(tone)}
      aria-hidden={!label}
      {...meaning}
    />
  );
}

export function LookIcon({ look }: { look: Look }): VNode {
  return <Icon name={look.icon} tone={look.tone} label={look.text} />;
}
