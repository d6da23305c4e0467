import type { Finding, Severity } from "../finding";

/** Every rule of the linter. A test holds docs/rules.md to this table. */
export const RULES = {
  "invalid-toml": { severity: "fail", summary: "task.toml is not valid TOML." },
  "invalid-setting": {
    severity: "fail",
    summary: "A value in task.toml is one that Harbor rejects.",
  },
  "missing-file": { severity: "fail", summary: "A file that the task needs is missing or blank." },
  "copy-source-missing": {
    severity: "fail",
    summary: "COPY or ADD names a source that is not in the build context.",
  },
  "link-leaves-folder": { severity: "fail", summary: "A link leads out of the task's folder." },
  "special-file": { severity: "fail", summary: "The task holds a socket, a pipe or a device." },
  "too-large": { severity: "fail", summary: "A file or the folder is past a size limit." },

  "set-e-before-reward": {
    severity: "warn",
    summary: "Under set -e, a failing check ends test.sh before any reward is written.",
  },
  "reward-never-written": {
    severity: "warn",
    summary: "The tests write no reward, write it elsewhere, or write no number.",
  },
  "reward-key-missing": { severity: "warn", summary: "reward.json has no key named reward." },
  "pipe-status": {
    severity: "warn",
    summary: "test.sh reads the exit status of a pipe's last command, not of the check.",
  },
  "hidden-requirement": {
    severity: "warn",
    summary: "The tests need a path that the agent is never told about.",
  },
  "answers-in-image": {
    severity: "warn",
    summary: "The Dockerfile copies the tests, their answers or the solution to the agent.",
  },
  "oracle-reads-tests": {
    severity: "warn",
    summary: "The oracle reads /tests, which does not exist while it runs.",
  },
  "file-encoding": {
    severity: "warn",
    summary: "CRLF, a byte-order mark or an encoding that Harbor trips over.",
  },
  "missing-run-bit": {
    severity: "warn",
    summary: "A script that is run by its name has no run bit.",
  },
  "mistyped-key": {
    severity: "warn",
    summary: "A key in task.toml is ignored, and is close to a real one.",
  },

  "missing-shebang": { severity: "info", summary: "A script does not name its interpreter." },
  "unknown-key": { severity: "info", summary: "A key in task.toml is ignored." },
  "old-spelling": { severity: "info", summary: "A key in task.toml has a newer name." },
  "unpinned-base": { severity: "info", summary: "A base image has no tag, or the tag latest." },
  "download-while-grading": {
    severity: "info",
    summary: "test.sh downloads or installs something on every run.",
  },
  "random-tests": { severity: "info", summary: "The tests use randomness without a seed." },
  canary: { severity: "info", summary: "The task carries a benchmark's canary." },
  "no-oracle": { severity: "info", summary: "There is no solve.sh." },
  "fragile-build": {
    severity: "info",
    summary: "A RUN step fails on current Debian or Ubuntu images.",
  },
} as const satisfies Record<string, { severity: Severity; summary: string }>;

export type RuleName = keyof typeof RULES;

export interface QuickFix {
  title: string;
  /** True where the fix needs no judgement, so that it may be applied without asking. */
  safe: boolean;
  /** The whole new text of each file, with LF line ends, by its path in the task. */
  files: Record<string, string>;
}

export interface LintFinding extends Finding {
  quickFix?: QuickFix;
}

export function found(
  rule: RuleName,
  details: Omit<LintFinding, "rule" | "severity">,
): LintFinding {
  return { rule, severity: RULES[rule].severity, ...details };
}
