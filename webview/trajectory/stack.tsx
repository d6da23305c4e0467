import type { VNode } from "preact";
import type { StackView } from "../../extension/core/use-cases/trajectories";
import { plural } from "../shared/format";
import { Icon } from "../shared/ui/icon";
import { Link } from "../shared/ui/parts";
import { call } from "./host";

const LAYER_ICONS = { stage: "layers", contract: "shield", chain: "link" };

interface StackProps {
  stack: StackView;
  selected: number;
  onSelect: (number: number) => void;
}

/** The layers in the order in which an action passes them. Those that fired at this step light up. */
export function HarnessStack({ stack, selected, onSelect }: StackProps): VNode {
  const layers = stack.layers.map((layer, index) => ({ ...layer, index })).reverse();
  return (
    <div class="strip">
      <ol class="harness-stack" aria-label="Harness layers, from the agent to the task">
        <li>Agent</li>
        {layers.map(({ index, kind, title, details, firedAt }) => (
          <li key={index}>
            <Icon name="arrow-right" tone="muted" />
            <span class={`layer ${firedAt.includes(selected) ? "fired" : ""}`}>
              <Icon name={LAYER_ICONS[kind]} tone="harness" />
              <span class="muted">{index + 1}</span>
              <Link
                title={details.join("\n") || "Open its file"}
                onClick={() => call("openLayer", index)}
              >
                {title}
              </Link>
              {firedAt.length > 0 && (
                <Link
                  title="Go to the next of them"
                  onClick={() =>
                    onSelect(firedAt.find((step) => step > selected) ?? firedAt[0] ?? selected)
                  }
                >
                  fired at {plural(firedAt.length, "step")}
                </Link>
              )}
            </span>
          </li>
        ))}
        <li>
          <Icon name="arrow-right" tone="muted" />
          Task
        </li>
        {stack.isStale && (
          <li>
            <Icon name="history" tone="warn" />
            The harness was edited after this rollout. These are its layers now.
          </li>
        )}
      </ol>
    </div>
  );
}
