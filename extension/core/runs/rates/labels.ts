// The names under which rates show. A name that has run in several set-ups gets what tells them apart.
import { type PolicyIdentity, storedSpec } from "../../policy/policy";
import {
  budgetsOf,
  formatLabel,
  isOwnName,
  parseSetup,
  taskStepOf,
  withBudgets,
} from "../../policy/setup";
import { groupBy } from "../../util/group";
import type { Settings } from "../../workspace/settings";
import type { Job } from "../jobs/jobs";
import type { Trial } from "../jobs/trials";

/** The finished trials of one policy in one set-up. */
export interface Labelled {
  /** Its name is the label. */
  policy: PolicyIdentity;
  trials: Trial[];
}

/** It takes all of a workspace's jobs, so that a label means the same for every task. */
export function labelTrials(jobs: Job[], settings: Settings): Labelled[] {
  const found = new Map<string, Labelled>();
  for (const job of jobs) {
    let last: { stored: PolicyIdentity; labelled: Labelled } | undefined;
    for (const trial of job.trials) {
      const { policy: stored, finished, task } = trial;
      if (!finished || !task.path) continue;
      // Nearly every trial has the policy of the one before it.
      if (last?.stored.name !== stored.name || last.stored.setup !== stored.setup) {
        const policy = completed(stored, job, settings);
        const key = JSON.stringify([policy.name, policy.setup]);
        last = { stored, labelled: found.get(key) ?? { policy, trials: [] } };
        found.set(key, last.labelled);
      }
      last.labelled.trials.push(trial);
    }
  }
  return [...groupBy([...found.values()], ({ policy }) => policy.name).values()].flatMap(tellApart);
}

/** Older records have a command's key in its name, and their budgets only in the job's plan. */
function completed(stored: PolicyIdentity, { plan }: Job, settings: Settings): PolicyIdentity {
  if (isOwnName(stored.name)) return { ...stored, setup: undefined };
  if (stored.setup !== undefined || !plan) return stored;
  const policy = { ...stored, name: storedSpec(stored.name) };
  // The plan does not say whether its limit of steps was the harness's own.
  const { maxSteps } = plan.harness ? budgetsOf(policy, settings) : plan.limits;
  return withBudgets(policy, { ...plan.limits, maxSteps });
}

function tellApart(sameName: Labelled[]): Labelled[] {
  const setups = sameName.map(({ policy }) => parseSetup(policy.setup));
  const differing = [...new Set(setups.flatMap((setup) => [...setup.keys()]))].filter(
    (name) => new Set(setups.map((setup) => taskStepOf(setup, name))).size > 1,
  );
  return sameName.map(({ policy, trials }) => {
    const setup = parseSetup(policy.setup);
    const parts = differing.map((name): [string, string] => [name, taskStepOf(setup, name)]);
    return { policy: { ...policy, name: formatLabel(policy.name, parts) }, trials };
  });
}
