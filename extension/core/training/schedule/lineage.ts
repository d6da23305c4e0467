import { EnvwrightError } from "../../errors/errors";
import type { TaskReference } from "../../task/tracker";
import { compareText } from "../../util/text";
import type { Snapshot } from "../snapshot";

export interface LineageTask {
  name: string;
  /** Relative to the workspace. */
  path: string;
  /** Steps from the root, which is 0. */
  generation: number;
}

/** A task and all its descendants, in the order of training: by generation, then by path. */
export type Lineage = [root: LineageTask, ...descendants: LineageTask[]];

export async function lineageFrom(
  { tracker, family }: Snapshot,
  reference: TaskReference,
): Promise<Lineage> {
  const [tree, tracked] = [await family(), tracker.find(reference)];
  const root = tracked && tree.at(tracked.folder);
  if (!root) {
    const message = `The first task of the lineage, ${reference.path}, is gone.`;
    throw new EnvwrightError("not-a-task", message, "Restore it, or start from another.");
  }
  if (root.failure)
    throw EnvwrightError.from({
      ...root.failure,
      file: `${tracked.path}/${root.failure.file ?? ""}`,
    });
  const fault = tree.faultAbove(root.folder);
  // A task that names itself may be the child of a lost namesake, and can be trained on.
  if (fault?.kind === "circular" && root.parent !== root.name) {
    const file = `${tracked.path}/task.toml`;
    throw new EnvwrightError("lineage-circle", fault.message, fault.remedy, { file });
  }
  const members = tree
    .generationsFrom(root)
    .flatMap((born, generation) =>
      born
        .map(({ name, folder }) => ({ name, path: tracker.at(folder)?.path ?? folder, generation }))
        .sort((a, b) => compareText(a.path, b.path)),
    );
  return [{ name: root.name, path: tracked.path, generation: 0 }, ...members.slice(1)];
}
