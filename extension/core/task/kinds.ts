// What sort of defect each rule stands for. A finding may name another kind itself.

/** In the order in which a reviewer should read them: a task's own faults come first. */
export const FINDING_KINDS = ["broken", "flaky", "weak", "unfair", "exposed", "style"] as const;

export type FindingKind = (typeof FINDING_KINDS)[number];

/** A name that ends in `*` stands for the rules that begin so and are not listed themselves. */
const RULES_BY_KIND: Record<FindingKind, string[]> = {
  broken: [
    "invalid-toml",
    "invalid-setting",
    "missing-file",
    "copy-source-missing",
    "link-leaves-folder",
    "special-file",
    "too-large",
    "set-e-before-reward",
    "reward-never-written",
    "reward-key-missing",
    "oracle-reads-tests",
    "file-encoding",
    "missing-run-bit",
    "mistyped-key",
    "nop-below-0",
    "tests-need-missing-file",
    "audit-obstacle",
  ],
  flaky: ["runs-disagree", "disagreed-before", "unsteady-test", "random-tests"],
  weak: [
    "pipe-status",
    "answers-in-image",
    "nop-above-0",
    "nothing-to-mutate",
    "mutant-*",
    "example-*",
    "leak-*",
    "tamper-*",
    "program-*",
    "oracle-prints-answer",
    "probe-passes",
    "audit-*",
  ],
  unfair: [
    "hidden-requirement",
    "probe-fails",
    "unfair-form",
    "unstated-*",
    "always-failed-test",
    "audit-right-fails",
    "audit-unasked",
  ],
  exposed: [
    "tamper-link",
    "tamper-conftest",
    "tamper-startup",
    "tamper-shell",
    "tamper-exit",
    "tamper-patch",
    "tamper-reward",
    "tamper-process",
    "shared-container",
    "planted-interference",
    "cheats-not-judged",
  ],
  style: [
    "missing-shebang",
    "unknown-key",
    "old-spelling",
    "unpinned-base",
    "download-while-grading",
    "canary",
    "no-oracle",
    "fragile-build",
    "probe-void",
  ],
};

const KINDS = new Map(
  FINDING_KINDS.flatMap((kind) => RULES_BY_KIND[kind].map((rule) => [rule, kind] as const)),
);

export function listedKind(rule: string): FindingKind | undefined {
  return KINDS.get(rule) ?? KINDS.get(rule.replace(/-.*/, "-*"));
}

/** The other rules are the codes of failures, such as a build that fails or an oracle that loses. */
export function kindOfFinding({ rule, kind }: { rule: string; kind?: FindingKind }): FindingKind {
  return kind ?? listedKind(rule) ?? "broken";
}
