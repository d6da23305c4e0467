import * as vscode from "vscode";
import type { SeenPlan } from "../../core/forge/orders";
import type { PlanRequest } from "../../core/forge/plan/plan";
import type { ProposerContext } from "../../core/review/proposals/validate";
import { formatTokens, groupBy, plural, withSuspects } from "../../core/use-cases/common";
import {
  ACTION_NAMES,
  ACTIONS,
  defaultPolicyOf,
  forgeTasks,
  openDrafts,
} from "../../core/use-cases/forge";
import { policyLabel } from "../../core/use-cases/policies";
import type { App } from "../app";
import type { Project } from "../projects/project";
import { showProposal } from "../review/open";
import { runTasks } from "../runs/start";
import { loadPicked, type Picked, pickTasks } from "../tasks/pick";
import { answered, askCount, askLimit, type Choice, choose } from "../ui/ask";
import { saveFilesIn } from "../ui/documents";
import { notify } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { announceProposals } from "./announce";
import { chooseWriter, watcherOf } from "./writer";

/** What to plan from. The Frontier page hands its own over as a command's third argument. */
interface Order {
  policy?: string;
  ratesFile?: string;
  plan: PlanRequest;
  seen?: SeenPlan;
}

const MYSELF = {
  label: "$(edit) Write it myself",
  description: "no model: a copy to edit, with the brief",
};
const PROJECTIONS = { increase: "Harder", reduce: "Easier", diversify: "Different" };
const DIRECTIONS = { depth: "with the same skills", breadth: "with other skills" };

function isOrder(value: unknown): value is Order {
  return typeof value === "object" && value !== null && "plan" in value;
}

async function chooseOrder(app: App, picked: Picked, title: string): Promise<Order> {
  const { project, tasks } = picked;
  const catalog = await project.current("jobs", "rates");
  const rates = tasks
    .flatMap(({ folder }) => catalog.rates.get(folder) ?? [])
    .filter(({ harness, count, policy }) => !harness && count > 0 && policy.kind !== "replay");
  const usual = await defaultPolicyOf(await project.workspace(), rates);
  const byPolicy = [...groupBy(rates, ({ policy }) => policy.name)];
  byPolicy.sort(([a], [b]) => Number(b === usual) - Number(a === usual));
  const planned = byPolicy.map(([policy, own]) => ({
    label: `$(graph) Plan from ${policyLabel(own[0].policy)}`,
    description:
      tasks.length > 1
        ? `measured on ${own.length} of ${tasks.length}`
        : withSuspects(`${own[0].wins}/${own[0].count} passed`, own[0]),
    value: { policy, plan: {} },
  }));
  const byComponents = byPolicy.map(([policy, own]) => ({
    label: `$(graph) Plan by components, from ${policyLabel(own[0].policy)}`,
    description: "edits only the parts that it takes",
    value: { policy, plan: { method: "components" as const } },
  }));
  const probe = {
    label: "$(play) Measure the pass rate first…",
    description: "a plan needs one",
    value: undefined,
  };
  const named = ACTION_NAMES.map((action) => ({
    label: `${PROJECTIONS[ACTIONS[action].projection]}, ${DIRECTIONS[ACTIONS[action].direction]}`,
    description: action,
    value: { plan: { action } },
  }));
  const divider = {
    label: "or name the change",
    kind: vscode.QuickPickItemKind.Separator,
    value: undefined,
  };
  const choices: Choice<Order | undefined>[] = [
    ...planned,
    ...byComponents,
    probe,
    divider,
    ...named,
  ];
  const order = await choose(title, "What should change?", choices);
  if (!order) {
    await runTasks(app, { project, tasks: await loadPicked(picked) });
    return chooseOrder(app, picked, title);
  }
  const eligible =
    rates.filter(({ policy }) => policy.name === order.policy).length || tasks.length;
  const count = eligible > 1 ? await askCount(title, "How many children?", eligible) : 1;
  // With every task asked for, those that are not eligible are left out, and fail no plan.
  return { ...order, plan: { ...order.plan, count: count === eligible ? undefined : count } };
}

export async function forge(app: App, ...args: unknown[]): Promise<void> {
  for (const picked of await pickTasks(app, args, "Forge")) {
    const { project, folders: paths } = picked;
    const given = isOrder(args[2]) ? args[2] : undefined;
    // A page's plan may take only a few of the tasks that it was solved over.
    const what = given ? "the plan" : picked.name;
    const title = `Forge ${what}`;
    const order = given ?? (await chooseOrder(app, picked, title));
    const writer = await chooseWriter(app, project, title, MYSELF);
    if (!writer) {
      await draft(app, picked, order);
      continue;
    }
    const tokenBudget = given ? given.plan.tokenBudget : await askLimit(title);
    await saveFilesIn(paths);
    const request = { ...order, paths, plan: { ...order.plan, tokenBudget } };
    await run(app, project, `Forging ${what}`, writer, request);
  }
}

export async function resumeForge(app: App): Promise<void> {
  await resume(app, await app.projects.pick());
}

async function resume(app: App, project: Project, batch?: string): Promise<void> {
  const title = "Resume Forging";
  const writer = answered(await chooseWriter(app, project, title));
  const tokenBudget = await askLimit(
    title,
    "A new budget of tokens, for the whole batch.",
    "As before",
  );
  await run(app, project, "Forging", writer, { resume: { batch, tokenBudget } });
}

async function run(
  app: App,
  project: Project,
  title: string,
  writer: ProposerContext,
  request: Parameters<typeof forgeTasks>[1],
): Promise<void> {
  const { batch, proposals, funnel, stopped } = await withProgress(title, (operation) =>
    forgeTasks(writer, { ...request, ...watcherOf(project) }, operation),
  );
  const { calls, repairs, tokens, isEstimate, causes } = funnel;
  const cost = `${plural(calls, "call")} with ${plural(repairs, "repair")}, ${isEstimate ? "about " : ""}${formatTokens(tokens)} tokens.`;
  const troubles = [
    ...(stopped ? [stopped.message] : []),
    ...(funnel.failed
      ? causes.map(({ count, example }) => `${plural(count, "attempt")} failed: ${example}`)
      : []),
  ];
  const canGoOn = stopped?.cause === "budget" || stopped?.cause === "failures";
  const goOn = canGoOn ? () => resume(app, project, batch) : undefined;
  announceProposals(project, { proposals, troubles, cost, goOn });
}

export async function writeMyself(app: App, ...args: unknown[]): Promise<void> {
  for (const picked of await pickTasks(app, args, "Write a Child Myself")) {
    const title = `Write a Child of ${picked.name}`;
    await draft(app, picked, isOrder(args[2]) ? args[2] : await chooseOrder(app, picked, title));
  }
}

async function draft(app: App, { project, folders }: Picked, order: Order): Promise<void> {
  const workspace = await project.workspace();
  await saveFilesIn(folders);
  const proposals = await withProgress("Planning", (operation) =>
    openDrafts(workspace, { ...order, paths: folders }, operation),
  );
  project.changed(...proposals.map(({ folder }) => folder));
  const [proposal] = proposals;
  if (proposal) await showProposal(app, { project, proposal });
  const others = proposals.length > 1 ? ` The Review view has all ${proposals.length} drafts.` : "";
  notify("info", `Edit the copy as the brief says, then validate it.${others}`);
}
