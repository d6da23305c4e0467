import * as vscode from "vscode";
import { type CoevolveInput, coevolveTasks, DEFAULT_ROUNDS } from "../../core/use-cases/rig";
import type { App } from "../app";
import { chooseModel, choosePolicy } from "../models/pick";
import { modelAccess } from "../models/saved";
import type { Project } from "../projects/project";
import { chooseTasks } from "../tasks/pick";
import { askCount, askLimit } from "../ui/ask";
import { execute } from "../ui/commands";
import { saveFilesIn } from "../ui/documents";
import { inBackground } from "../ui/failures";
import { notify } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { RULES } from "./rig";

const TITLE = "Co-evolve";

const NEWS = {
  review: "Co-evolution waits for your decision on this round's proposals.",
  budget: "Co-evolution has spent this round's budget.",
  unfinished: "Co-evolution has stopped early.",
  finished: "Co-evolution has finished.",
};

export async function coevolve(app: App): Promise<void> {
  const project = await app.projects.pick();
  const workspace = await project.workspace();
  const learned = await chooseTasks(project, TITLE, "The tasks to rig and learn from");
  const held = await chooseTasks(
    project,
    TITLE,
    "The tasks to measure on, and never to learn from",
    learned.tasks,
  );
  await run(project, {
    paths: learned.folders,
    heldOut: held.folders,
    policy: await choosePolicy(app, workspace, TITLE),
    access: await modelAccess(app.context),
    model: await chooseModel(app, workspace, TITLE, RULES),
    rounds: await askCount(TITLE, "How many rounds?", DEFAULT_ROUNDS),
    maxTokens: await askLimit(TITLE, "The most tokens to spend on rigging, in each round."),
  });
}

async function run(project: Project, input: CoevolveInput): Promise<void> {
  await saveFilesIn([...input.paths, ...input.heldOut]);
  const runtime = await project.runtime();
  const { status } = await withProgress("Co-evolving", (operation) =>
    coevolveTasks(runtime, input, operation),
  );
  project.changed(runtime.workspace.stateFolder("proposals"));
  await execute("openCoevolution", project.root);
  if (status === "review") await vscode.commands.executeCommand("envwright.review.focus");
  notify(
    "info",
    NEWS[status],
    status === "finished" ? {} : { "Go On": () => inBackground(run(project, input)) },
  );
}
