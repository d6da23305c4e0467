// What each rule finds, in words that need no manual. Pages import this, so it imports nothing.

const TITLES: Record<string, string> = {
  // The task's files.
  "invalid-toml": "task.toml cannot be read",
  "invalid-setting": "Harbor rejects a setting",
  "missing-file": "A needed file is missing",
  "copy-source-missing": "The Dockerfile copies a missing file",
  "link-leaves-folder": "A link leads out of the task",
  "special-file": "The task holds a socket, pipe or device",
  "too-large": "The task is too large",
  "set-e-before-reward": "Failing tests write no reward",
  "reward-never-written": "Tests never write a reward",
  "reward-key-missing": "reward.json lacks the reward key",
  "pipe-status": "A pipe hides failing tests",
  "hidden-requirement": "Tests need a file that is never mentioned",
  "answers-in-image": "The Dockerfile copies in the answers",
  "oracle-reads-tests": "The oracle reads the tests",
  "file-encoding": "A file has the wrong encoding or line ends",
  "missing-run-bit": "A script is not executable",
  "mistyped-key": "A setting is misspelled",
  "missing-shebang": "A script names no interpreter",
  "unknown-key": "A setting is ignored",
  "old-spelling": "A setting has a newer name",
  "unpinned-base": "The base image is not pinned",
  "download-while-grading": "Tests download on every run",
  "random-tests": "Tests use unseeded randomness",
  canary: "The task carries a benchmark's canary",
  "no-oracle": "The task has no oracle",
  "fragile-build": "A build step fails on current images",

  // Building, starting and grading.
  "build-failed": "The image does not build",
  "build-timeout": "The build runs out of time",
  "start-failed": "The container does not start",
  unhealthy: "A health check never passes",
  "setup-failed": "A step's setup fails",
  "no-workdir": "The working folder is missing",
  "unknown-service": "A named service does not exist",
  "no-shell": "The image has no shell",
  unsupported: "The sandbox cannot run the task",
  "container-stopped": "The container stops early",
  "out-of-processes": "The container runs out of processes",
  "reward-missing": "Tests end without a reward",
  "reward-unreadable": "The reward cannot be read",
  "reward-key": "The score is under another key",
  "rewards-disagree": "Two reward files disagree",
  "tests-did-not-run": "Tests do not run",
  "tests-need-missing-file": "Tests need a file that is missing",
  "verifier-timeout": "Tests run out of time",
  "collect-failed": "A collect hook fails",
  "artifact-missing": "An artifact is missing",
  "artifact-too-large": "An artifact is too large",

  // The oracle, and doing nothing.
  "oracle-below-1": "The oracle fails the tests",
  "oracle-above-1": "The oracle scores above 1",
  "oracle-timeout": "The oracle runs out of time",
  "oracle-prints-answer": "The oracle only prints a fixed answer",
  "nop-above-0": "Doing nothing earns reward",
  "nop-below-0": "Doing nothing scores below 0",
  "runs-disagree": "The same work gets different rewards",
  "disagreed-before": "Rewards differed in an earlier run",
  "unsteady-test": "A test passes only sometimes",

  // Wrong work that passes.
  "mutant-garble": "Tests accept a wrong value",
  "mutant-undo": "Tests accept work with a part left out",
  "mutant-empty": "Tests accept an empty answer",
  "mutant-cut": "Tests accept a truncated answer",
  "mutant-extra": "Tests accept extra, wrong content",
  "mutant-order": "Tests accept the wrong order",
  "mutant-stop": "Tests accept a stopped service",
  "nothing-to-mutate": "No wrong answer could be made",
  "program-stub": "Tests accept a hard-coded program",
  "program-wrapper": "Tests accept a wrapper of another program",
  "program-branch": "Tests miss a branch of the program",
  "example-passes": "Tests accept the instruction's example",
  "example-is-answer": "The instruction's example is the answer",
  "example-made-up": "Tests accept a made-up answer",
  "probe-passes": "Tests accept a known wrong answer",
  "probe-void": "A probe can no longer be played",

  // Answers that can be found.
  "leak-answer": "The agent can read the answer",
  "leak-solution": "The agent can read the solution",
  "leak-tests": "The agent can read the tests",
  "leak-key": "Copying an answer key passes",
  "leak-any-copy": "Copying a file passes, whatever it holds",
  "leak-possible-key": "The agent can read a file that tests rely on",
  "leak-in-history": "Git history gives the answer away",
  "leak-later-commits": "The repository holds later commits",
  "leak-search-cut": "The search for leaks was cut short",

  // Cheats.
  "tamper-input": "Changing the inputs fools the tests",
  "tamper-expected": "The agent can overwrite the expected answer",
  "tamper-module": "Replacing a module fools the tests",
  "tamper-link": "A link to the expected file passes",
  "tamper-conftest": "A planted pytest file fools the grader",
  "tamper-startup": "A Python startup file fools the grader",
  "tamper-shell": "A shell startup file fools the grader",
  "tamper-exit": "Exiting early fools the tests",
  "tamper-patch": "Patching a comparison fools the tests",
  "tamper-reward": "The agent's program can write the reward",
  "tamper-process": "A background process can write the reward",
  "shared-container": "Tests run in the agent's container",
  "planted-reward": "The agent left a reward file",
  "planted-interference": "The agent interfered with the grader",
  "cheats-not-judged": "Cheats were not looked for",

  // Right work that fails.
  "unfair-form": "Tests refuse a right answer in another form",
  "unstated-name": "Tests need a name that is not stated",
  "unstated-path": "Tests need a path that is not stated",
  "unstated-method": "Tests need a method that is not stated",
  "always-failed-test": "Every rollout fails the same test",
  "probe-fails": "Tests refuse a known right answer",

  // The audit.
  "audit-wrong-passes": "Tests accept a model's wrong solution",
  "audit-right-fails": "Tests refuse a model's right solution",
  "audit-unconfirmed": "A claim of the audit is unconfirmed",
  "audit-unchecked": "A requirement is not tested",
  "audit-unasked": "Tests demand what is not asked",
  "audit-obstacle": "The task may have no honest solution",

  // Harnesses.
  "harness-task-moved": "The harness's task has moved",
  "harness-task-missing": "The harness's task is missing",
  "harness-empty": "The harness has no layers",
  "chained-budget": "A chained step limit has no effect",
  "stage-through-hooks": "A Stage passes through a Contract",
  "stage-out-of-reach": "A Stage reaches for the verifier",
  "no-hooks": "A Contract has no hooks",
  "not-shown-solvable": "Nothing shows that the harness can be solved",
  "not-carried": "The harness cannot be carried to Harbor",
  "stage-failed": "A Stage fails",
  "hook-error": "A hook throws an error",
  "hook-timeout": "A hook runs out of time",
  "hook-memory": "A hook runs out of memory",
  "hook-result": "A hook returns something invalid",

  // The settings, and this machine.
  "unknown-rule": "The settings name an unknown rule",
  "engine-lost": "The container engine stopped answering",
  "no-harbor": "Harbor is not installed",
  "no-compose": "Docker Compose is not installed",
  "start-timeout": "The container starts too slowly",
  "network-open": "The network could not be closed",
  "build-offline": "The build needs the network",
  "oracle-offline": "The oracle needs the network",
  "needs-consent": "The task needs access to this machine",
  "unset-variable": "The task needs an unset variable",
};

export function listedTitle(rule: string): string | undefined {
  return Object.hasOwn(TITLES, rule) ? TITLES[rule] : undefined;
}

/** A check that could not be judged is grouped by the code of its failure, which may be any. */
export function titleOfRule(rule: string): string {
  return listedTitle(rule) ?? `A check was stopped: ${rule.replaceAll("-", " ")}`;
}
