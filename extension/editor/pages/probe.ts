import type { ProposerContext } from "../../core/review/proposals/validate";
import type { Operation } from "../../core/use-cases/common";
import { policyNameOf, USUAL_PROBES } from "../../core/use-cases/forge";
import type { App } from "../app";
import { choosePolicy } from "../models/pick";
import { modelAccess } from "../models/saved";
import type { Project } from "../projects/project";
import { askCount } from "../ui/ask";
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
  const context = {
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
  return policyNameOf(named.text, workspace, context.access);
}
