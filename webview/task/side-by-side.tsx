// What the task asks for, beside what its tests check.
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { plural } from "../shared/format";
import { useSaved } from "../shared/host/host";
import { Label } from "../shared/ui/parts";
import type { TaskView } from "./host";
import { Instruction, RequirementButton } from "./instruction";
import { assertionsOf, type Choice, isUnstated, type Linking } from "./links";
import { Tests } from "./tests";

const NO_LINKS = { requirements: [], assertions: [] };

function AuditSummary({ linking }: { linking: Linking }): VNode {
  const { requirements, assertions } = linking;
  const untested = requirements.filter(({ id }) => !assertionsOf(linking, id).length);
  const unstated = assertions.filter(isUnstated).length;
  return (
    <p>
      <Label>model-written</Label> The audit finds{" "}
      <strong>
        {untested.length} of {plural(requirements.length, "requirement")} untested
      </strong>
      , and{" "}
      <strong>
        {unstated} of {plural(assertions.length, "assertion")} unstated
      </strong>
      . <span class="muted">Choose either to see what it is linked to.</span>
      {untested.map(({ id }) => (
        <RequirementButton id={id} linking={linking} />
      ))}
    </p>
  );
}

export function SideBySide({ view }: { view: TaskView }): VNode | null {
  const [choice, choose] = useSaved<Choice>("link", {});
  const columns = useRef<HTMLDivElement>(null);
  const shown = useRef(choice);
  useEffect(() => {
    if (shown.current === choice) return;
    // The other end comes last, for a narrow page has room for only one.
    const ends = [".required.lit", ".assertions .lit"];
    for (const end of choice.requirement === undefined ? ends.toReversed() : ends)
      columns.current?.querySelector(end)?.scrollIntoView({ block: "nearest" });
  }, [choice]);
  if (!view.instructions.length) return null;
  const linking = { ...(view.links ?? NO_LINKS), choice, choose };
  return (
    <div class="stack">
      {view.links && <AuditSummary linking={linking} />}
      <div class="side-by-side" ref={columns}>
        <Instruction instructions={view.instructions} linking={linking} />
        <Tests view={view} linking={linking} />
      </div>
    </div>
  );
}
