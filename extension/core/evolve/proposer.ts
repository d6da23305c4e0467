import { EnvwrightError } from "../errors/errors";
import { Worklog } from "../propose/ask";
import { ruleJudgement } from "../propose/judge/judge";
import { measureChild } from "../propose/measure/probe";
import { PLAN_FILE } from "../propose/rewrite/bundle";
import { parentOf } from "../propose/rewrite/propose";
import { openWriter, type Writer } from "../propose/writer";
import type { Judgement } from "../review/proposals/proposal";
import type { Proposer, ProposerContext } from "../review/proposals/validate";
import { loadTask } from "../task/task";
import { SETTINGS_FILE } from "../workspace/settings";
import type { Workspace } from "../workspace/workspace";
import { Generation } from "./generation";
import { loadAncestors } from "./lineage/family";
import { readPlan } from "./plan";
import { judgeByRubrics } from "./reviewers";
import { readRubrics } from "./rubrics";
import { judgeEvolved } from "./validate";

const NO_PLAN = `It has no ${PLAN_FILE}, so nothing says how it should differ from its parent.`;

const UNCHECKED = "No model is named, so the rubrics were not checked.";
const RUBRICS_UNCHECKED: Judgement = {
  checks: [{ name: "rubrics", status: "skipped", message: UNCHECKED }],
  blockers: [],
  cautions: [
    {
      code: "rubrics-unchecked",
      message: `${UNCHECKED} Set model under [evolve] in ${SETTINGS_FILE}, or name one with --model, and validate it again.`,
    },
  ],
};

export function modelInSettings({ settings }: Workspace): string | undefined {
  return settings.evolve.model ?? settings.forge.model;
}

async function writerIfNamed(context: ProposerContext): Promise<Writer | undefined> {
  const spec = modelInSettings(context.runtime.workspace);
  return (context.model ?? spec) === undefined ? undefined : openWriter(context, spec);
}

/** With `writer`, the rubric verifier's call counts against that writer's budget. */
export function evolveProposer(writer?: Writer): Proposer {
  return {
    async validate(context, proposal, operation) {
      const { runtime } = context;
      const { workspace } = runtime;
      const plan = await readPlan(proposal.folder);
      if (!plan) return ruleJudgement("change", "", [{ code: "no-plan", message: NO_PLAN }]);
      const [parent, child] = [
        await parentOf(workspace, proposal),
        await loadTask(proposal.folder),
      ];
      const rubrics = await readRubrics(workspace);
      const reviewer = writer ?? (await writerIfNamed(context));
      const judgeRubrics = async (): Promise<Judgement> =>
        reviewer
          ? judgeByRubrics(
              { log: new Worklog(reviewer, operation), title: "rubrics", plan, rubrics },
              child,
            )
          : RUBRICS_UNCHECKED;
      const ancestors = await loadAncestors(workspace, parent.task.folder);
      const evolved = {
        parent: parent.task,
        ancestors,
        child,
        plan,
        proposal: proposal.id,
        judgeRubrics,
      };
      const judgement = await judgeEvolved(runtime, evolved, operation);
      if (judgement.blockers.length) return judgement;
      return { ...judgement, ...(await measureChild(context, proposal, undefined, operation)) };
    },

    async revise(context, proposal, comment, operation) {
      const { runtime } = context;
      const { workspace } = runtime;
      const plan = await readPlan(proposal.folder);
      if (!plan) throw new EnvwrightError("no-plan", NO_PLAN, "Evolve its parent again.");
      const shop = {
        runtime,
        operation,
        writer: writer ?? (await openWriter(context, modelInSettings(workspace))),
        rubrics: await readRubrics(workspace),
      };
      await runtime.provider.describe();
      const parent = await parentOf(workspace, proposal);
      const generation = new Generation(
        shop,
        parent,
        await loadAncestors(workspace, parent.task.folder),
      );
      return generation.revise(plan, {
        proposal: proposal.id,
        start: await loadTask(proposal.folder),
        comment,
      });
    },
  };
}
