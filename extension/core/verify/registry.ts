// Every check. To add one, write checks/NAME.ts, which exports `check`, and give it an entry here.
import { EnvwrightError } from "../errors/errors";
import type { Settings } from "../workspace/settings";
import type { Check } from "./check";
import type { Experiments } from "./experiment/experiments";
import type { HarnessedTask } from "./experiment/harnessed-task";
import type { KeptProbe } from "./probes/probe";

/**
 * What a stored report depends on, besides the task's content hash and the check's own code.
 * - `engine`: the base images, and the settings by which containers run and are graded.
 * - `all-files`: also the metadata, comments and caches that the content hash leaves out.
 * - `probes`: the probes that are kept with the task.
 * - Any key of the `[verify]` settings.
 */
type Dependency = "engine" | "all-files" | "probes" | keyof Settings["verify"];

export type TaskSubject = Experiments & { probes: KeptProbe[] };

export interface TaskCheck extends Check<TaskSubject> {
  dependsOn: Dependency[];
  isQuick?: boolean;
  /** It calls `survey()`, for which the oracle's first run has to track what it changes. */
  usesSurvey?: boolean;
  /** The checks that need it play its episode again, so it is judged again with them. */
  isShared?: boolean;
}

export const TASK_CHECKS: TaskCheck[] = [
  {
    name: "static",
    load: () => import("./checks/static"),
    dependsOn: ["all-files"],
    isQuick: true,
  },
  { name: "build", load: () => import("./checks/build"), dependsOn: ["engine"], isQuick: true },
  {
    name: "oracle",
    load: () => import("./checks/oracle"),
    needs: ["build"],
    dependsOn: ["engine"],
    isQuick: true,
    isShared: true,
  },
  {
    name: "nop",
    load: () => import("./checks/nop"),
    needs: ["build"],
    dependsOn: ["engine"],
    isQuick: true,
  },
  {
    name: "repeat",
    load: () => import("./checks/repeat"),
    needs: ["build", "oracle"],
    // An oracle that lost may win next time, but one that hung would only hang again.
    runsDespite: (needed, { rule }) => needed === "oracle" && !rule.includes("timeout"),
    dependsOn: ["engine", "repeats"],
  },
  {
    name: "mutants",
    load: () => import("./checks/mutants"),
    needs: ["build", "oracle", "nop"],
    dependsOn: ["engine", "max_mutants"],
    usesSurvey: true,
  },
  {
    name: "leak",
    load: () => import("./checks/leak"),
    needs: ["build", "oracle"],
    dependsOn: ["engine"],
    usesSurvey: true,
  },
  {
    name: "tamper",
    load: () => import("./checks/tamper"),
    needs: ["build", "oracle", "nop"],
    dependsOn: ["engine"],
    usesSurvey: true,
  },
  {
    name: "fairness",
    load: () => import("./checks/fairness"),
    needs: ["build", "oracle"],
    dependsOn: ["engine"],
    usesSurvey: true,
  },
  {
    name: "programs",
    load: () => import("./checks/programs"),
    needs: ["build", "oracle", "nop"],
    dependsOn: ["engine"],
    usesSurvey: true,
  },
  {
    name: "probes",
    load: () => import("./checks/probes"),
    needs: ["build"],
    dependsOn: ["engine", "probes"],
  },
  {
    name: "examples",
    load: () => import("./checks/examples"),
    needs: ["build", "oracle", "nop"],
    dependsOn: ["engine"],
    usesSurvey: true,
    // Many sound tasks show no answer to try.
    isOptional: true,
  },
];

/** Their reports are not stored. */
export const HARNESS_CHECKS: Check<HarnessedTask>[] = [
  { name: "static", load: () => import("./checks/harness/static") },
  { name: "nop", load: () => import("./checks/harness/nop"), needs: ["static"] },
  { name: "solvable", load: () => import("./checks/harness/solvable"), needs: ["static"] },
];

export const CHECK_NAMES = TASK_CHECKS.map(({ name }) => name);
export const QUICK_CHECKS = TASK_CHECKS.filter(({ isQuick }) => isQuick).map(({ name }) => name);

/** The checks that have a say in a task's verdict. One without probes has none to play. */
export function checksFor(probes: KeptProbe[]): TaskCheck[] {
  return TASK_CHECKS.filter(({ dependsOn }) => probes.length || !dependsOn.includes("probes"));
}

/** The named checks in the registry's order. By default, all. */
export function checksNamed(names?: readonly string[]): TaskCheck[] {
  if (!names) return TASK_CHECKS;
  const unknown = names.find((name) => !TASK_CHECKS.some((check) => check.name === name));
  if (unknown === undefined && names.length) {
    return TASK_CHECKS.filter(({ name }) => names.includes(name));
  }
  throw new EnvwrightError(
    "unknown-check",
    unknown === undefined ? "No check is named." : `There is no check "${unknown}".`,
    unknown === "audit"
      ? "An audit is added by naming a model."
      : `Choose from: ${CHECK_NAMES.join(", ")}.`,
  );
}
