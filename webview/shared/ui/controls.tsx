// The only module that knows the toolkit, which is archived and may have to be replaced.
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeDropdown,
  vsCodeOption,
  vsCodeProgressRing,
  vsCodeTextField,
} from "@vscode/webview-ui-toolkit";
import { type ComponentChildren, h, type VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import {
  type NumberKind,
  readNumber,
  withAmbiguity,
} from "../../../extension/core/util/read-number";
import { useKeys } from "./hooks";
import { Icon } from "./icon";

provideVSCodeDesignSystem().register(
  vsCodeButton(),
  vsCodeDropdown(),
  vsCodeOption(),
  vsCodeProgressRing(),
  vsCodeTextField(),
);

type Field = HTMLElement & { value: string };

const fieldOf = (event: Event): Field => event.currentTarget as Field;

function control(name: string, props: object, ...children: ComponentChildren[]): VNode {
  return h(`vscode-${name}`, props as Record<string, unknown>, ...children) as VNode;
}

interface ButtonProps {
  /** While a promise that it returns is pending, the button spins and ignores clicks. */
  onClick: () => unknown;
  primary?: boolean;
  /** The name of a codicon. Without children, `title` names the button. */
  icon?: string;
  title?: string;
  disabled?: boolean;
  children?: ComponentChildren;
}

export function Button({ onClick, primary, icon, title, disabled, children }: ButtonProps): VNode {
  const [isBusy, setBusy] = useState(false);
  const click = (): void => {
    if (isBusy || disabled) return;
    const work = onClick();
    if (!(work instanceof Promise)) return;
    setBusy(true);
    void work.finally(() => setBusy(false));
  };
  const glyph = icon && <Icon name={isBusy ? "loading" : icon} />;
  if (!children) {
    const props = { appearance: "icon", title, "aria-label": title, disabled, onClick: click };
    return control("button", props, glyph);
  }
  const props = { appearance: primary ? "primary" : "secondary", title, disabled, onClick: click };
  return control("button", props, glyph && <span slot="start">{glyph}</span>, children);
}

interface SearchProps {
  label: string;
  value: string;
  onInput: (text: string) => void;
}

/** The slash key focuses it. */
export function SearchField({ label, value, onInput }: SearchProps): VNode {
  const field = useRef<Field>(null);
  useKeys({ "/": () => field.current?.focus() });
  return control(
    "text-field",
    {
      ref: field,
      class: "search-field",
      placeholder: label,
      value,
      onInput: (event: Event) => onInput(fieldOf(event).value),
      onKeyDown: ({ key }: KeyboardEvent) => key === "Escape" && onInput(""),
    },
    <span slot="start">
      <Icon name="search" />
    </span>,
    <span>{label}</span>,
  );
}

interface NumberProps {
  label: string;
  /** For a field in a table, whose heading is its label. */
  hideLabel?: boolean;
  value: number | undefined;
  /** What applies while the field is empty. */
  placeholder?: string;
  range: [least: number, most: number];
  kind: NumberKind;
  onChange: (value: number | undefined) => void;
}

/** What the reader has typed since the field got the focus, and the value that it had then. */
interface Typing {
  text: string;
  before: number | undefined;
}

/** Passes on what it can read, as it is typed. Otherwise it goes back to the old value, and says why. */
export function NumberField(props: NumberProps): VNode {
  const { label, hideLabel, value, placeholder, range, kind, onChange } = props;
  const [least, most] = range;
  const [typing, setTyping] = useState<Typing>();
  const [problem, setProblem] = useState<string>();
  // The message outlasts the focus, so that it is read, but it covers what lies below.
  useEffect(() => {
    if (!problem || typing) return undefined;
    const dismiss = (): void => setProblem(undefined);
    addEventListener("pointerdown", dismiss);
    return () => removeEventListener("pointerdown", dismiss);
  }, [problem, typing]);
  const isWhole = kind === "count" || kind === "whole";
  const show = (number: number | undefined): string =>
    isWhole ? (number?.toLocaleString("en-US") ?? "") : String(number ?? "");
  const onInput = (event: Event): void => {
    const text = fieldOf(event).value;
    const { before } = typing ?? { before: value };
    const read = readNumber(text, kind);
    const isValid = read === undefined ? !text.trim() : read >= least && read <= most;
    const hint = `Enter a ${isWhole ? "whole " : ""}number from ${least} ${Number.isFinite(most) ? `to ${most}` : "up"}.`;
    const kept = `"${text.trim()}" is not used, so it stays ${before === undefined ? "unset" : show(before)}.`;
    setTyping({ text, before });
    setProblem(isValid ? undefined : `${withAmbiguity(hint, text)} ${kept}`);
    // The start of a wrong entry may be a number, which must not stay behind.
    onChange(isValid ? read : before);
  };
  const field = {
    class: hideLabel ? "unlabelled" : undefined,
    value: typing?.text ?? show(value),
    placeholder,
    size: 5,
    onInput,
    onFocus: () => setProblem(undefined),
    onBlur: () => setTyping(undefined),
  };
  return (
    <span class="number-field">
      {control("text-field", field, label)}
      {problem && (
        <span class="field-problem" role="alert">
          {problem}
        </span>
      )}
    </span>
  );
}

interface DropdownProps<T> {
  label: string;
  hideLabel?: boolean;
  value: T;
  options: [value: T, text: string][];
  onChange: (value: T) => void;
}

export function Dropdown<T extends string>(props: DropdownProps<T>): VNode {
  const { label, hideLabel, value, options, onChange } = props;
  const field = useRef<Field>(null);
  // The toolkit learns of its options only after they are drawn, and ignores a value until then.
  useEffect(() => {
    if (field.current) field.current.value = value;
  });
  return (
    <span class="dropdown">
      {!hideLabel && <span aria-hidden="true">{label}</span>}
      {control(
        "dropdown",
        {
          key: JSON.stringify(options),
          ref: field,
          "aria-label": label,
          onChange: (event: Event) => onChange(fieldOf(event).value as T),
        },
        options.map(([each, text]) =>
          control("option", { value: each, selected: each === value }, text),
        ),
      )}
    </span>
  );
}

const SPINNER_DELAY_MS = 500;

/** Not for a short wait, in which it would only flash, and its turning would slow the work. */
export function Spinner(): VNode | null {
  const [isDue, setIsDue] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setIsDue(true), SPINNER_DELAY_MS);
    return () => clearTimeout(timer);
  }, []);
  if (!isDue) return null;
  return control("progress-ring", { class: "page-spinner", "aria-label": "Loading" });
}
