import { cp, readdir } from "node:fs/promises";
import { bundledFile } from "../files/bundle";
import { EnvwrightError } from "../errors/errors";
import { unlessMissing } from "../files/files";
import { Workspace } from "../workspace/workspace";

/** Makes a workspace of the samples in a new or empty folder. */
export async function copySamples(folder: string): Promise<Workspace> {
  if ((await unlessMissing(readdir(folder)))?.length) {
    throw new EnvwrightError(
      "already-exists",
      `${folder} is not empty.`,
      "Name a new or empty folder. Nothing was overwritten.",
    );
  }
  await cp(bundledFile("../samples"), folder, { recursive: true, verbatimSymlinks: true });
  const workspace = await Workspace.open(folder);
  await workspace.ignoreStateInGit();
  return workspace;
}
