import type * as vscode from "vscode";
import type { Diagnosis } from "../../core/setup/doctor";
import { diagnose } from "../../core/use-cases/setup";
import { modelAccess, savedModel } from "../models/saved";
import type { Project } from "../projects/project";

/** The core knows of endpoints only, and the user's model may be a command or the editor's. */
export async function diagnoseProject(
  context: vscode.ExtensionContext,
  project: Project,
): Promise<Diagnosis[]> {
  const model = savedModel(context);
  const diagnoses = await diagnose(
    await project.runtime(),
    await modelAccess(context),
    project.current().then(({ tasks }) => tasks.all),
  );
  return diagnoses.map((one) =>
    one.name === "model" && model ? { name: "model", status: "ok", message: model } : one,
  );
}
