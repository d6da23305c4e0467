import type { VNode } from "preact";
import { Icon } from "../shared/ui/icon";

interface ToggleProps {
  kind: "Pin" | "Ban";
  /** Of the action or the part. */
  name: string;
  pressed: boolean;
  onClick: () => void;
}

export function RuleToggle({ kind, name, pressed, onClick }: ToggleProps): VNode {
  const label = `${kind} ${name}`;
  return (
    <button
      class="chip toggle"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      onClick={onClick}
    >
      <Icon name={kind === "Pin" ? "pin" : "circle-slash"} />
    </button>
  );
}
