// What every report says of a finding, besides its message, place and fix.
import { formatPlace } from "../../errors/errors";
import { DOING_NOTHING } from "../results/scene-script";
import type { VerifiedFinding } from "../results/verdict";

/** Its script, unless that would say nothing new. */
export function newScriptOf({ script, evidence }: VerifiedFinding): string | undefined {
  return script === DOING_NOTHING || (script && evidence?.includes(script)) ? undefined : script;
}

/** Whether it has a script that shows it. The scene of a leak is only the place to look around in. */
export function hasWork({ rule, script }: VerifiedFinding): boolean {
  return script === DOING_NOTHING ? rule.startsWith("nop-") : !!script;
}

/** A line for its assertion, and one for each finding that it stands for. */
export function remarksOn({ assertion, file, line, alsoShownBy = [] }: VerifiedFinding): string[] {
  const isElsewhere = assertion && (assertion.file !== file || assertion.line !== line);
  const where = [assertion?.name, isElsewhere && formatPlace(assertion)].filter(Boolean).join(", ");
  return [
    ...(where ? [`Assertion: ${where}`] : []),
    ...alsoShownBy.map(({ check, message }) => `Also shown by ${check}: ${message}`),
  ];
}
