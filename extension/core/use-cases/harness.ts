// Opening, writing and listing harnesses. Paths are absolute, or as the user typed them.
import path from "node:path";
import * as authoring from "../harness/authoring/write";
import type { GalleryChoice } from "../harness/gallery/gallery";
import { lintHarness, type LintOptions } from "../harness/lint";
import { type Harness, harnessFolder, loadHarness, type LoadOptions } from "../harness/load";
import type { Finding } from "../task/finding";
import { loadTask } from "../task/task";
import { TaskTracker } from "../task/tracker";
import type { Workspace } from "../workspace/workspace";

export { GALLERY } from "../harness/gallery/gallery";
export { listHarnesses } from "../harness/list";
export { harnessFolder, taskOfHarness } from "../harness/load";
export { HARNESS_FILE } from "../harness/spec";

/** Also opens the files of a proposed harness. */
export async function openHarness(workspace: Workspace, given: string): Promise<Harness> {
  return loadHarness(workspace.locate(given), await placement(workspace, given));
}

/** `folder` is absolute. It needs no workspace, so that broken settings hide no finding. */
export async function lintHarnessAt(
  folder: string,
  { workspace, ...options }: LintOptions & { workspace?: Workspace },
): Promise<Finding[]> {
  return lintHarness(folder, {
    ...options,
    ...(workspace && (await placement(workspace, folder))),
  });
}

/** A proposed harness names its tasks from the folder that accepting it would create. */
async function placement(workspace: Workspace, given: string): Promise<LoadOptions> {
  const proposal = path.dirname(harnessFolder(workspace.locate(given)));
  if (path.dirname(proposal) !== workspace.stateFolder("proposals")) return {};
  const { readProposal } = await import("../review/proposals/store");
  const { target } = await readProposal(workspace, path.basename(proposal));
  return { placedAt: workspace.resolve(target) };
}

export async function newHarness(
  workspace: Workspace,
  task: string,
  options: authoring.NewHarness,
): Promise<authoring.WrittenHarness> {
  const loaded = await loadTask(workspace.locate(task));
  const written = await authoring.createHarness(workspace, loaded, options);
  await recordPlaces(workspace);
  return written;
}

export async function addLayer(
  workspace: Workspace,
  given: string,
  choice: GalleryChoice,
): Promise<authoring.WrittenHarness> {
  const place = await placement(workspace, given);
  const written = await authoring.addLayer(workspace, workspace.locate(given), choice, place);
  await recordPlaces(workspace);
  return written;
}

/** Notes where the tasks are now, so that a harness can follow one that moves. */
async function recordPlaces(workspace: Workspace): Promise<void> {
  await (await TaskTracker.read(workspace)).save();
}
