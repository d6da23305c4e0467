export interface Template {
  title: string;
  /** One line for a list to pick from. */
  description: string;
  /** Contents by path in the task. */
  files: Record<string, string>;
}

export const BASE_IMAGE = "python:3.11-slim-bookworm";

const ENVIRONMENT = `[environment]
build_timeout_sec = 600
cpus = 1
memory_mb = 1024
`;

function opening(tags: string[]): string {
  return `schema_version = "1.4"

[metadata]
difficulty = "easy"
tags = ${JSON.stringify(tags).replaceAll(",", ", ")}
`;
}

export function taskToml(tags: string[]): string {
  return `${opening(tags)}
[agent]
timeout_sec = 600

[verifier]
timeout_sec = 120

${ENVIRONMENT}`;
}

export function multiStepToml(tags: string[], steps: string): string {
  return `${opening(tags)}\n${ENVIRONMENT}\n${steps}`;
}

/** A test.sh that compares one file with a copy of the right answer, which lies beside it. */
export function compareScript(expected: string, actual: string): string {
  return `#!/bin/bash
# Write a reward on every path: a missing one is an error, not a 0.
mkdir -p /logs/verifier

# The answer is fixed here, not worked out from files that the agent could change.
if diff --ignore-trailing-space /tests/${expected} ${actual}; then
  echo 1 > /logs/verifier/reward.txt
else
  echo 0 > /logs/verifier/reward.txt
fi
`;
}
