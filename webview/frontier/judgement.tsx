// Broken, or hard? Whether the selected task's rate is earned.
import type { VNode } from "preact";
import { formatPlace } from "../shared/format";
import { Link, Notice } from "../shared/ui/parts";
import type { Entry } from "./entries";
import { call } from "./host";

const MOST_REASONS = 3;

export function Judgement({ entry: { path, planned, measured } }: { entry: Entry }): VNode | null {
  if (!path || !planned?.judgement) return null;
  const { verdict, message, reasons } = planned.judgement;
  if (verdict !== "repair-first") return measured ? <p class="muted">{message}</p> : null;
  const more = reasons.length - MOST_REASONS;
  return (
    <Notice tone="warn">
      <p>
        <strong>Repair first.</strong>{" "}
        {planned.chosen
          ? "It is pinned, so Forge rewrites it as it is."
          : `Forge leaves it out${measured ? " unless you pin it" : ""}.`}{" "}
        <Link onClick={() => call("repair", [path])}>Repair</Link>
      </p>
      {reasons.slice(0, MOST_REASONS).map(({ message: why, assertion }) => (
        <p class="reason">
          {why}{" "}
          {assertion && (
            <Link onClick={() => call("openAssertion", { path, ...assertion })}>
              {formatPlace(assertion)}
            </Link>
          )}
        </p>
      ))}
      {more > 0 && <Link onClick={() => call("openTask", path)}>And {more} more</Link>}
    </Notice>
  );
}
