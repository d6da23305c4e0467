import { USUAL_PROBES } from "../../core/forge/measure/probe";
import type { ProposerContext } from "../../core/review/proposals/validate";
import type { Operation } from "../../core/workspace/operation";
import type { App } from "../app";
import { choosePolicy, permittedSpec } from "../models/pick";
import { modelAccess } from "../models/saved";
import type { Project } from "../projects/project";
import { askCount } from "../ui/ask";
import { withProgress } from "../ui/progress";

/** Asks how many rollouts each task should have, and for a policy if the page shows none yet. */
export async function probe(
  app: App,
  project: Project,
  { title, policy }: { title: string; policy?: string },
  work: (context: ProposerContext, operation: Operation) => Promise<unknown>,
): Promise<void> {
  const runtime = await project.runtime();
  const { workspace } = runtime;
  const named =
    policy === undefined
      ? await choosePolicy(app, workspace, title)
      : { spec: policy, typedByUser: false };
  const context = {
    runtime,
    policy: await permittedSpec(app, named),
    access: await modelAccess(app.context),
    trials: await askCount(
      title,
      `Rollouts of ${named.spec} for each task. Those that it has count.`,
      USUAL_PROBES,
    ),
  };
  try {
    await withProgress(title, (operation) => work(context, operation));
  } finally {
    project.changed(workspace.stateFolder("jobs"), workspace.stateFolder("proposals"));
  }
}
