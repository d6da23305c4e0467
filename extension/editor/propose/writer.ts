import type * as vscode from "vscode";
import type { Proposal } from "../../core/review/proposals/proposal";
import type { ProposerContext } from "../../core/review/proposals/validate";
import { openModel } from "../../core/use-cases/policies";
import type { App } from "../app";
import { chooseModel } from "../models/pick";
import { modelAccess } from "../models/saved";
import type { Project } from "../projects/project";

/** Asks for the model that writes. Undefined if the user chose `without`. */
export async function chooseWriter(
  app: App,
  project: Project,
  title: string,
  without?: vscode.QuickPickItem,
): Promise<ProposerContext | undefined> {
  const runtime = await project.runtime();
  const model = await chooseModel(app, runtime.workspace, title, without);
  const access = await modelAccess(app.context);
  // A model that cannot be opened is refused now, and not after the other questions.
  if (model) await openModel(model, runtime.workspace, access);
  return model && { runtime, access, model };
}

/** Shows each proposal in the queue as it arrives. */
export function watcherOf(project: Project): { onProposal: (proposal: Proposal) => void } {
  return { onProposal: ({ folder }) => project.changed(folder) };
}
