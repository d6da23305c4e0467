// Whose doing a failure is, and what follows from that. This is the only place that decides it.

/** What the agent causes is a reward of 0. The other three are errors, which no rate counts. */
export const CAUSES = ["machine", "model", "task", "agent"] as const;

export type Cause = (typeof CAUSES)[number];

export const CAUSE_NAMES: Record<Cause, string> = {
  machine: "the machine",
  model: "the model server",
  task: "the task",
  agent: "the agent",
};

export interface FailureKind {
  cause: Cause;
  /** Every later trial would end the same way, so a job starts no more. */
  stopsJob?: true;
  /** A slow machine or a bad connection can bring it about, so a second try may differ. */
  mayPass?: true;
  /** It comes before any work of the agent. */
  atStart?: true;
  /** Either the task asks too much or this machine gives too little. */
  isMismatch?: true;
  /** It lies in a harness layer, and not in the task inside. */
  inHarness?: true;
}

const KINDS: Record<string, FailureKind> = {
  "engine-lost": { cause: "machine", stopsJob: true },
  "no-harbor": { cause: "machine", stopsJob: true },
  "start-timeout": { cause: "machine", mayPass: true },
  "network-open": { cause: "machine" },
  "build-offline": { cause: "machine", isMismatch: true },
  "oracle-offline": { cause: "machine", isMismatch: true },
  "needs-consent": { cause: "machine", isMismatch: true },
  "unset-variable": { cause: "machine", isMismatch: true },
  "no-compose": { cause: "machine", isMismatch: true },

  "model-key": { cause: "model", stopsJob: true },
  "model-not-found": { cause: "model", stopsJob: true },
  "model-quota": { cause: "model", stopsJob: true },
  "model-unreachable": { cause: "model" },
  "model-error": { cause: "model" },
  "model-bad-reply": { cause: "model" },
  "model-command": { cause: "model" },
  "model-timeout": { cause: "model" },
  "model-overloaded": { cause: "model" },
  "model-broke-off": { cause: "model" },
  "model-refused": { cause: "model" },
  "rate-limited": { cause: "model" },
  "context-full": { cause: "model" },
  "no-tool-calls": { cause: "model" },
  "not-recorded": { cause: "model" },
  "no-audit-reply": { cause: "model" },

  "start-failed": { cause: "task", atStart: true, mayPass: true },
  unhealthy: { cause: "task", atStart: true, mayPass: true },
  "setup-failed": { cause: "task", atStart: true, mayPass: true },
  "no-workdir": { cause: "task" },
  "build-failed": { cause: "task", mayPass: true },
  "build-timeout": { cause: "task", mayPass: true },
  "missing-file": { cause: "task" },
  "unknown-service": { cause: "task" },
  "no-shell": { cause: "task" },
  "no-oracle": { cause: "task" },
  "reward-missing": { cause: "task" },
  "reward-unreadable": { cause: "task" },
  "tests-did-not-run": { cause: "task" },
  "verifier-timeout": { cause: "task", mayPass: true },
  "oracle-timeout": { cause: "task", mayPass: true },
  unsupported: { cause: "task", isMismatch: true },
  "container-stopped": { cause: "task", isMismatch: true },
  "out-of-processes": { cause: "task", isMismatch: true },

  "not-carried": { cause: "task", inHarness: true },
  "stage-failed": { cause: "task", inHarness: true },
  "hook-error": { cause: "task", inHarness: true },
  "hook-timeout": { cause: "task", inHarness: true },
  "hook-memory": { cause: "task", inHarness: true },
  "hook-result": { cause: "task", inHarness: true },
};

/**
 * A failure's own `cause` comes first: an experiment may have shown it. A code that is not listed
 * is put down to the machine, so that it counts against neither a task nor an agent.
 */
export function kindOf({ code, cause }: { code: string; cause?: Cause }): FailureKind {
  const listed = Object.hasOwn(KINDS, code) ? KINDS[code] : undefined;
  return { ...listed, cause: cause ?? listed?.cause ?? "machine" };
}

export function withCause<T extends { code: string; cause?: Cause }>(
  failure: T,
): T & { cause: Cause } {
  return { ...failure, cause: kindOf(failure).cause };
}

/** The harness's own doing, as against that of the engine, the task or a model. */
export function isHarnessFault(failure: { code: string }): boolean {
  return kindOf(failure).inHarness === true;
}
