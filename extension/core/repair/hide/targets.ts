// What the findings of the leak and tamper checks ask Hide to do.
import type { CheckFinding } from "../../verify/check";

export interface Targets {
  /** Files that give the answer away. They leave the image. */
  keys: string[];
  /** Files that the agent may need and the tests rely on. They stay, and the tests get a copy. */
  trusted: string[];
  /** `wholly`: the answer was found in it, so nothing may stay but the history of HEAD. */
  repositories: { path: string; wholly: boolean }[];
}

type Role = "key" | "trusted" | "later-commits" | "history";

const ROLES: Partial<Record<string, Role>> = {
  "leak-key": "key",
  "leak-answer": "key",
  "leak-solution": "key",
  "leak-tests": "key",
  // Known only by its name. If it also gives the answer away, a leak says so.
  "tamper-expected": "trusted",
  "tamper-input": "trusted",
  "tamper-module": "trusted",
  "leak-later-commits": "later-commits",
  "leak-in-history": "history",
};

export function canHide({ rule, paths }: CheckFinding): boolean {
  return ROLES[rule] !== undefined && !!paths?.length;
}

export function targetsOf(findings: Pick<CheckFinding, "rule" | "paths">[]): Targets {
  const paths = (...roles: Role[]): string[] => [
    ...new Set(
      findings.flatMap((one) =>
        roles.some((role) => role === ROLES[one.rule]) ? (one.paths ?? []) : [],
      ),
    ),
  ];
  const keys = paths("key");
  return {
    keys,
    trusted: paths("trusted").filter((file) => !keys.includes(file)),
    repositories: paths("later-commits", "history").map((path) => ({
      path,
      wholly: paths("history").includes(path),
    })),
  };
}
