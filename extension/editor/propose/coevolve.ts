import * as vscode from "vscode";
import {
  coevolve as runRounds,
  type CoevolveRequest,
  USUAL_ROUNDS,
} from "../../core/rigger/coevolution/coevolve";
import { inContainers } from "../../core/rollout/host";
import type { App } from "../app";
import { choosePolicy } from "../models/pick";
import { modelAccess } from "../models/saved";
import { type Project, requireTrust } from "../projects/project";
import { chooseTasks, loadPicked } from "../tasks/pick";
import { answered, askCount, askLimit } from "../ui/ask";
import { commandOffer } from "../ui/commands";
import { inBackground } from "../ui/failures";
import { notify } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { chooseDesigner } from "./rig";

const TITLE = "Co-evolve";

const NEWS = {
  review: "Co-evolution waits for your decision on this round's proposals.",
  budget: "Co-evolution has spent this round's budget.",
  unfinished: "Co-evolution has stopped early.",
  finished: "Co-evolution has finished.",
};

export async function coevolve(app: App): Promise<void> {
  requireTrust();
  const project = answered(await app.projects.pick());
  const workspace = await project.workspace();
  const learned = await chooseTasks(project, TITLE, "The tasks to rig and learn from");
  const held = await chooseTasks(
    project,
    TITLE,
    "The tasks to measure on, and never to learn from",
    learned.tasks,
  );
  const policy = await choosePolicy(app, workspace, TITLE);
  await run(project, {
    tasks: await loadPicked(learned),
    heldOut: await loadPicked(held),
    policy,
    access: await modelAccess(app.context),
    designer: await chooseDesigner(app, workspace, TITLE),
    rounds: await askCount(TITLE, "How many rounds?", USUAL_ROUNDS),
    maxTokens: await askLimit(TITLE, "The most tokens to spend on rigging, in each round."),
  });
}

async function run(project: Project, request: CoevolveRequest): Promise<void> {
  const host = inContainers(await project.runtime());
  const { status } = await withProgress("Co-evolving", (operation) =>
    runRounds(host, request, operation),
  );
  project.changed(host.workspace.stateFolder("proposals"));
  await commandOffer("envwright.openCoevolution", project.root)();
  if (status === "review") await vscode.commands.executeCommand("envwright.review.focus");
  notify(
    "info",
    NEWS[status],
    status === "finished" ? {} : { "Go On": () => inBackground(run(project, request)) },
  );
}
