import { EnvwrightError } from "../errors/errors";
import { Worklog } from "../propose/ask";
import { ruleJudgement } from "../propose/judge/judge";
import { rewritingProposer } from "../propose/proposer";
import { PLAN_FILE } from "../propose/rewrite/bundle";
import { modelFor, openWriter, type Writer } from "../propose/writer";
import type { Proposer } from "../review/proposals/validate";
import type { Workspace } from "../workspace/workspace";
import { writeGeneration } from "./generation";
import { loadAncestors } from "./lineage/graph";
import { readPlan } from "./plan";
import { readRubrics } from "./rubrics";
import { judgeEvolved } from "./validate";

const NO_PLAN = `It has no ${PLAN_FILE}, so nothing says how it should differ from its parent.`;

export function modelInSettings({ settings }: Workspace): string | undefined {
  return settings.evolve.model ?? settings.forge.model;
}

/** With `writer`, the rubric verifier's call counts against that writer's budget. */
export function evolveProposer(writer?: Writer): Proposer {
  return rewritingProposer({
    model: modelInSettings,
    async judge(context, { folder }, newcomer) {
      const { runtime, operation } = context;
      const plan = await readPlan(folder);
      if (!plan) return ruleJudgement("change", "", [{ code: "no-plan", message: NO_PLAN }]);
      const rubrics = await readRubrics(runtime.workspace);
      const stored = modelInSettings(runtime.workspace);
      const reviewer = writer ?? (modelFor(context, stored) && (await openWriter(context, stored)));
      const log = reviewer && new Worklog(reviewer, operation);
      const review = log && { log, title: "rubrics", plan, rubrics };
      const ancestors = await loadAncestors(runtime.workspace, newcomer.parent.folder);
      return judgeEvolved(runtime, { ...newcomer, ancestors, plan, review }, operation);
    },
    async revise(context, { folder }, request) {
      const plan = await readPlan(folder);
      if (!plan) throw new EnvwrightError("no-plan", NO_PLAN, "Evolve its parent again.");
      const rubrics = await readRubrics(context.runtime.workspace);
      const change = { directions: [plan.direction], effort: plan.effort, plan };
      return writeGeneration({ ...context, rubrics }, request, change);
    },
  });
}
