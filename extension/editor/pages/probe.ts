import type { ProposerContext } from "../../core/review/proposals/validate";
import type { Job } from "../../core/runs/jobs/jobs";
import {
  EnvwrightError,
  formatErrors,
  type Operation,
  plural,
  withSuspects,
} from "../../core/use-cases/common";
import { policyNameOf, USUAL_PROBES } from "../../core/use-cases/forge";
import { outcomeOf } from "../../core/use-cases/lineage";
import type { Workspace } from "../../core/workspace/workspace";
import type { App } from "../app";
import { choosePolicy } from "../models/pick";
import { modelAccess } from "../models/saved";
import type { Project } from "../projects/project";
import { askCount } from "../ui/ask";
import { execute } from "../ui/commands";
import { notify } from "../ui/notify";
import { withProgress } from "../ui/progress";

/** Asks for a policy, with the page's on top, and for a number of rollouts. Gives that policy's name. */
export async function probe(
  app: App,
  project: Project,
  { title, policy }: { title: string; policy?: string },
  work: (context: ProposerContext, operation: Operation) => Promise<unknown>,
): Promise<string> {
  const { workspace } = await project.runtime();
  const named = await choosePolicy(app, workspace, title, policy);
  const jobs: Job[] = [];
  const context = {
    onProbed: (job: Job) => void jobs.push(job),
    // Choosing the policy may have added to the user's consent.
    runtime: await project.runtime(),
    policy: named,
    access: await modelAccess(app.context),
    trials: await askCount(
      title,
      `Rollouts of ${named.text} for each task. Earlier ones count toward this.`,
      USUAL_PROBES,
    ),
  };
  try {
    await withProgress(title, (operation) => work(context, operation));
  } finally {
    project.changed(workspace.stateFolder("jobs"), workspace.stateFolder("proposals"));
  }
  if (jobs.length) announce(workspace, jobs);
  else
    notify("info", `Nothing was run: each task already has ${plural(context.trials, "rollout")}.`);
  return policyNameOf(named.text, workspace, context.access);
}

/** Errors change no rate, so the page alone would not tell of them. */
function announce(workspace: Workspace, jobs: Job[]): void {
  const { failure, ...statistics } = outcomeOf(workspace, jobs);
  const { count, wins, errors } = statistics;
  if (failure && !count) {
    const message = `The probe measured nothing, as ${plural(errors, "rollout")} ended in an error. ${failure.message}`;
    throw EnvwrightError.from({ ...failure, message });
  }
  const result = withSuspects(`${wins} of ${plural(count, "new rollout")} passed`, statistics);
  if (!failure) {
    notify("info", `${result}.`);
    return;
  }
  const troubled = jobs.filter(({ trials }) => trials.some((trial) => trial.failure));
  notify("warning", `${result}. Not counted: ${formatErrors(statistics)}. ${failure.message}`, {
    "Retry Errors": async () => {
      for (const { folder } of troubled) await execute("retryErrors", folder);
    },
  });
}
