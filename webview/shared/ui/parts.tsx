// The small pieces that every page is laid out with.
import { type ComponentChildren, toChildArray, type VNode } from "preact";
import type { Suspects } from "../../../extension/core/runs/wording";
import type { Failure } from "../../../extension/core/errors/errors";
import { formatPlace } from "../format";
import { type Look, SUSPECT_LOOKS, suspicionsIn, type Tone } from "../looks";
import { Icon, toneStyle } from "./icon";
import { Output } from "./output";
import { withAction } from "../editor-actions";

interface Parent {
  children?: ComponentChildren;
}

export function Badge({ look }: { look: Look }): VNode {
  return (
    <span class="badge" style={toneStyle(look.tone)}>
      <Icon name={look.icon} tone={look.tone} />
      {look.text}
    </span>
  );
}

/** Says where a result comes from, as "simulated" or "model-written" do. */
export function Label({ children }: Parent): VNode {
  return <span class="label">{children}</span>;
}

export function PolicyKindLabel({ kind }: { kind?: string | null }): VNode | null {
  return kind === "simulated" || kind === "recorded" ? <Label>{kind}</Label> : null;
}

interface LinkProps extends Parent {
  onClick: () => unknown;
  title?: string;
}

export function Link({ onClick, title, children }: LinkProps): VNode {
  return (
    <button class="link" title={title} onClick={onClick}>
      {children}
    </button>
  );
}

interface HeaderProps extends Parent {
  title: ComponentChildren;
  badges?: ComponentChildren;
  /** Of the policy whose results the page shows. */
  policyKind?: string;
  actions?: ComponentChildren;
}

export function Header({ title, badges, policyKind, actions, children }: HeaderProps): VNode {
  return (
    <header class="header">
      <div class="row">
        <h1>{title}</h1>
        {badges}
        <PolicyKindLabel kind={policyKind} />
        <div class="row actions">{actions}</div>
      </div>
      {children}
    </header>
  );
}

interface SectionProps extends Parent {
  title: string;
  /** Beside the title. Plain text is muted. */
  aside?: ComponentChildren;
}

export function Section({ title, aside, children }: SectionProps): VNode {
  return (
    <section class="stack section" aria-label={title}>
      <div class="row">
        <h2>{title}</h2>
        {typeof aside === "string" ? <span class="muted">{aside}</span> : aside}
      </div>
      {children}
    </section>
  );
}

/** Named figures in a row. Those without a value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  const known = Object.entries(facts).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface EmptyProps extends Parent {
  icon: string;
  /** What is missing, and how to get it. */
  text: string;
}

export function Empty({ icon, text, children }: EmptyProps): VNode {
  return (
    <div class="stack empty">
      <Icon name={icon} />
      <p>{text}</p>
      {children && <div class="row">{children}</div>}
    </div>
  );
}

const NOTICE_ICONS: Partial<Record<Tone, string>> = {
  good: "pass",
  bad: "error",
  warn: "warning",
  harness: "shield",
};

export function Notice({ tone, children }: { tone: Tone } & Parent): VNode {
  return (
    <div class="notice" style={toneStyle(tone)}>
      <Icon name={NOTICE_ICONS[tone] ?? "info"} tone={tone} />
      <div class="stack">{children}</div>
    </div>
  );
}

export function FailureNotice({ failure, children }: { failure: Failure } & Parent): VNode {
  const place = formatPlace(failure);
  return (
    <Notice tone="bad">
      <p role="alert">
        {place && <code>{place}: </code>}
        {failure.message} <strong>{withAction(failure.remedy, failure.action)}</strong>
      </p>
      {failure.detail && <Output text={failure.detail} />}
      {children && <div class="row">{children}</div>}
    </Notice>
  );
}

interface FoldProps extends Parent {
  title: ComponentChildren;
  open?: boolean;
}

/** With nothing to unfold, it is a plain line. */
export function Fold({ title, open, children }: FoldProps): VNode {
  if (!toChildArray(children).some(Boolean)) return <div class="check-line">{title}</div>;
  return (
    <details class="fold" open={open}>
      <summary>
        <Icon name="chevron-right" />
        {title}
      </summary>
      <div class="stack">{children}</div>
    </details>
  );
}

interface LegendProps {
  /** `swatch` is a class in charts.css. */
  items: { swatch?: string; color?: string; text: string }[];
  /** The counts that the chart shows. The marks that occur in them are explained. */
  suspects?: (Suspects | undefined)[];
}

export function Legend({ items, suspects = [] }: LegendProps): VNode {
  return (
    <ul class="row legend muted" aria-label="Legend">
      {items.map(({ swatch = "", color, text }) => (
        <li key={text} class="line">
          <span class={`swatch ${swatch}`} style={{ color }} />
          {text}
        </li>
      ))}
      {suspicionsIn(suspects).map((kind) => (
        <li key={kind} class="line">
          <Icon name={SUSPECT_LOOKS[kind].icon} tone={SUSPECT_LOOKS[kind].tone} />
          {SUSPECT_LOOKS[kind].text}
        </li>
      ))}
    </ul>
  );
}
