// The audit's links between requirements and assertions, and the end of one that the reader has chosen.
import type { Links } from "../../extension/core/verify/check";

export type Requirement = Links["requirements"][number];
export type LinkedAssertion = Links["assertions"][number];

/** Either a requirement's id, or an assertion's key. */
export interface Choice {
  requirement?: string;
  assertion?: string;
}

export interface Linking extends Links {
  choice: Choice;
  choose: (choice: Choice) => void;
}

export function keyOf({ file, line, text }: LinkedAssertion): string {
  return JSON.stringify([file, line, text]);
}

/** The model's own ids may be any text, so the page numbers them itself. */
export function labelOf({ requirements }: Links, id: string): string {
  return `R${requirements.findIndex((one) => one.id === id) + 1}`;
}

export function assertionsOf({ assertions }: Links, id: string): LinkedAssertion[] {
  return assertions.filter(({ askedBy }) => askedBy.includes(id));
}

export function isUnstated({ askedBy, beyond }: LinkedAssertion): boolean {
  return beyond !== undefined || !askedBy.length;
}

export function isRequirementLit(linking: Linking, id: string): boolean {
  const { requirement, assertion } = linking.choice;
  return requirement === id || assertionsOf(linking, id).some((one) => keyOf(one) === assertion);
}

export function isAssertionLit({ choice }: Linking, assertion: LinkedAssertion): boolean {
  return (
    choice.assertion === keyOf(assertion) ||
    assertion.askedBy.some((id) => id === choice.requirement)
  );
}
