import * as z from "zod";
import type { ProposerContext } from "../../core/review/proposals/validate";
import { estimateRepair, repairTasks } from "../../core/use-cases/repair";
import type { App } from "../app";
import { showProposal } from "../review/open";
import { type Picked, pickTasks } from "../tasks/pick";
import { answered } from "../ui/ask";
import { detailOf } from "../ui/commands";
import { saveFilesIn } from "../ui/documents";
import { inBackground } from "../ui/failures";
import { confirm, notify, type Offers } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { announceProposals } from "./announce";
import { chooseWriter } from "./writer";

/** The third argument, where a Review page asks for a change that its repair offers. */
const offerSchema = z.object({ offer: z.string() });

export async function repair(app: App, ...args: unknown[]): Promise<void> {
  for (const picked of await pickTasks(app, args, "Repair")) {
    await saveFilesIn(picked.folders);
    await run(app, picked, { runtime: await picked.project.runtime() }, args);
  }
}

export async function repairWithModel(app: App, ...args: unknown[]): Promise<void> {
  for (const picked of await pickTasks(app, args, "Repair with a Model")) {
    const { project, folders, name } = picked;
    const context = answered(await chooseWriter(app, project, `Repair ${name}`));
    await saveFilesIn(folders);
    const { text } = await estimateRepair(context.runtime.workspace, folders);
    if (!(await confirm(`Repair ${name}?`, text, "Repair"))) return;
    await run(app, picked, context, args);
  }
}

/** A finding's row names its id, and a group's row its rule. Any other row means all findings. */
function findingsIn(args: unknown[]): string[] | undefined {
  const [, selection] = args;
  const rows: unknown[][] = Array.isArray(selection)
    ? selection.map((row: unknown) => [row])
    : [args];
  const named = rows.flatMap((row) => detailOf(row) ?? []);
  return named.length && named.length === rows.length ? named : undefined;
}

async function run(
  app: App,
  picked: Picked,
  context: ProposerContext,
  args: unknown[],
): Promise<void> {
  const { project, folders, name } = picked;
  const offer = offerSchema.safeParse(args[2]).data?.offer;
  const request = {
    paths: folders,
    findings: findingsIn(args),
    alternatives: offer ? [offer] : [],
  };
  const { proposals, tasks } = await withProgress(`Repairing ${name}`, (operation) =>
    repairTasks(context, request, operation),
  );
  const troubles = tasks
    .filter(({ unrepaired }) => unrepaired.length)
    .map(
      ({ path, unrepaired }) =>
        `Not repaired in ${path}: ${unrepaired.map(({ reason }) => reason).join(" ")}`,
    );
  const [first, second] = proposals;
  const only = second ? undefined : first;
  // The page of the one proposal says all of its own tasks, and a notification would cover it.
  const isToldByPage =
    only && tasks.every(({ proposal, unrepaired }) => proposal ?? !unrepaired.length);
  const withModel = (): void => inBackground(repairWithModel(app, ...args));
  const offers: Offers = troubles.length && !context.model ? { "Try a Model": withModel } : {};
  if (isToldByPage) project.changed(only.folder);
  else if (first || troubles.length) announceProposals(project, { proposals, troubles }, offers);
  else notify("info", `Nothing to repair in ${name}.`);
  if (only) await showProposal(app, { project, proposal: only });
}
