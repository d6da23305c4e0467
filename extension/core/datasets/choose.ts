// Which tasks of a source are imported, and under which names.
import path from "node:path";
import { hashText } from "../files/tree";
import { compareText } from "../util/text";
import { parentOf } from "./source";

/** The folders of an export with a hold-out. They stay apart, so that neither side joins the other. */
const [TRAIN, HELD_OUT] = ["train", "held-out"];

/**
 * The tasks whose names come first in an order that the seed decides. So a sample is the same from
 * every kind of source, and a larger sample holds every smaller one.
 */
export function sampleOf(tasks: string[], size: number, seed: number): string[] {
  const rankOf = (task: string): number =>
    parseInt(hashText(`${seed} ${path.posix.basename(task)}`).slice(0, 12), 16);
  return tasks
    .map((task) => ({ task, rank: rankOf(task) }))
    .sort((a, b) => a.rank - b.rank || compareText(a.task, b.task))
    .slice(0, size)
    .map(({ task }) => task);
}

/**
 * Gives each task's folder in the destination: its own name, with a suffix where tasks share it.
 * A task keeps the folder that it had `earlier`. `rootName` is for a source that is itself a task.
 */
export function folderNamer(
  tasks: string[],
  earlier: Map<string, string>,
  rootName: string,
): (task: string) => string {
  const sideOf = (task: string): string => path.posix.basename(parentOf(task));
  const hasSplits = tasks.some((task) => sideOf(task) === HELD_OUT);
  const plainName = (task: string): string => {
    const side = hasSplits && [TRAIN, HELD_OUT].includes(sideOf(task)) ? `${sideOf(task)}/` : "";
    return side + (path.posix.basename(task) || rootName);
  };
  // Some disks ignore case.
  const [seen, shared] = [new Set<string>(), new Set<string>()];
  for (const task of tasks) {
    const name = (earlier.get(task) ?? plainName(task)).toLowerCase();
    (seen.has(name) ? shared : seen).add(name);
  }
  seen.clear();
  return (task) => {
    const name = plainName(task);
    const suffix = shared.has(name.toLowerCase()) ? `-${hashText(task).slice(0, 6)}` : "";
    return earlier.get(task) ?? name + suffix;
  };
}
