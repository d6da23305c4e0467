import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { BatchFilter } from "../../extension/core/use-cases/batch";
import type { Action } from "../../extension/editor/pages/batch-actions";
import type { Selection } from "../../extension/editor/pages/batch-table";
import { Button } from "../shared/ui/controls";
import { useKeys } from "../shared/ui/hooks";
import { call, type Overview } from "./host";

/** The keys are those of the Review view. Long work leaves them free, and a decision does not. */
const ACTIONS: { action: Action; text: string; icon: string; key?: string; isLong?: boolean }[] = [
  { action: "verify", text: "Verify", icon: "verified", key: "v", isLong: true },
  { action: "repair", text: "Repair", icon: "tools", isLong: true },
  { action: "approve", text: "Approve", icon: "thumbsup", key: "a" },
  { action: "needsFix", text: "Needs a fix", icon: "wrench", key: "f" },
  { action: "reject", text: "Reject", icon: "thumbsdown", key: "r" },
  { action: "waive", text: "Waive", icon: "mute", key: "w" },
];

interface ActionsProps {
  overview: Overview;
  filter: BatchFilter;
  selection: Selection;
  count: number;
}

export function Actions({ overview, filter, selection, count }: ActionsProps): VNode {
  const { isTrusted, lastAction } = overview;
  const isDeciding = useRef(false);
  // A key during a decision is dropped, since it may be the start of a note that was typed too early.
  const alone = async (work: () => Promise<unknown>, isLong = false): Promise<void> => {
    if (isDeciding.current || !isTrusted) return;
    isDeciding.current = !isLong;
    await work();
    if (!isLong) isDeciding.current = false;
  };
  const run = ({ action, isLong }: (typeof ACTIONS)[number]): Promise<void> =>
    alone(() => call("act", { action, filter, selection }), isLong);
  const undo = (): Promise<void> => alone(() => call("undo", null));
  const keys = ACTIONS.flatMap((each) =>
    each.key ? [[each.key, (event: KeyboardEvent) => event.repeat || run(each)] as const] : [],
  );
  useKeys({ ...Object.fromEntries(keys), u: (event) => event.repeat || undo() });
  return (
    <div class="row task-actions" role="group" aria-label="Act on the selection">
      {ACTIONS.map((each) => (
        <Button
          key={each.action}
          icon={each.icon}
          title={`${each.text}${each.key ? ` (${each.key.toUpperCase()})` : ""}`}
          disabled={!count || !isTrusted}
          onClick={() => run(each)}
        >
          {each.text}
        </Button>
      ))}
      <span class="line actions">
        <Button
          icon="discard"
          title={`Undo (U): ${lastAction ?? "nothing yet"}`}
          disabled={!lastAction}
          onClick={undo}
        >
          Undo
        </Button>
      </span>
    </div>
  );
}
