// Carries renames and moves into a proposal's own files, which name its parent and itself.
import path from "node:path";
import { readText } from "../../files/files";
import { setTomlValue } from "../../files/toml-edit";
import { listTree } from "../../files/tree";
import { HARNESS_FILE } from "../../harness/spec";
import { parseTaskConfig, TASK_FILE } from "../../task/config";
import { hashTask } from "../../task/hash";
import { relinked, spansNaming } from "../../task/harness-links";
import { lineageOf } from "../../task/task";
import type { TaskTracker } from "../../task/tracker";
import { rewriteFile } from "../../task/write";
import type { Workspace } from "../../workspace/workspace";
import type { Proposal, ProposalRecord } from "./proposal";

/** The two values in a task.toml that renaming a task or its parent rewrites. */
const NAME_KEYS = [
  ["task", "name"],
  ["metadata", "envwright", "parent"],
];

function namesIn(toml: string): (string | undefined)[] {
  try {
    const config = parseTaskConfig(toml);
    return [config.task?.name, lineageOf(config).parent];
  } catch {
    return [];
  }
}

/** Gives these versions of a task.toml the new names. A name on which they differ stays. */
function withNames(tomls: string[], names: (string | undefined)[]): string[] {
  return NAME_KEYS.reduce((texts, key, index) => {
    const [old, ...others] = new Set(texts.map((text) => namesIn(text)[index]));
    const name = names[index];
    if (!old || !name || name === old || others.length) return texts;
    return texts.map((text) => setTomlValue(text, key, name, TASK_FILE));
  }, tomls);
}

function textOf(folder: string, file = TASK_FILE): Promise<string> {
  return readText(path.join(folder, file)).catch(() => "");
}

/** Whether a task's task.toml differs from that in the proposal's base by renames alone. */
export async function wasOnlyRenamed(
  task: string,
  baseFolder: string,
  folder: string,
): Promise<boolean> {
  const now = await textOf(task);
  return withNames([await textOf(baseFolder), await textOf(folder)], namesIn(now))[0] === now;
}

/** New texts by absolute path. */
type Edits = [file: string, text: string][];

/**
 * Writes the new names and paths into the proposal's own files, as a rename does in the workspace.
 * Returns the changes that its record needs, if any. A validation that was current stays so.
 */
export async function followRenames(
  workspace: Workspace,
  tracker: TaskTracker,
  stored: ProposalRecord,
  proposal: Proposal,
): Promise<Partial<ProposalRecord> | undefined> {
  const { folder, target, replaces, status, validation } = proposal;
  // An accepted folder may still name the old parent, so that path is needed again after an undo.
  const parent = status === "accepted" && !replaces ? stored.parent : proposal.parent;
  const edits = [
    ...(await nameEdits(workspace, stored, proposal)),
    ...(await linkEdits(workspace, tracker, stored, proposal)),
  ];
  if (!edits.length) {
    return parent.path === stored.parent.path && target === stored.target
      ? undefined
      : { parent, target };
  }
  // This also throws for a link that leads out of the folder, before anything is written through it.
  const before = await hashTask(folder);
  if (replaces) await listTree(proposal.baseFolder);
  for (const [file, text] of edits) await rewriteFile(file, text);
  const isCurrent = validation?.filesHash === before.filesHash;
  return {
    parent,
    target,
    validation: isCurrent ? { ...validation, ...(await hashTask(folder)) } : validation,
  };
}

async function nameEdits(
  workspace: Workspace,
  stored: ProposalRecord,
  { folder, baseFolder, parent, target, replaces, status }: Proposal,
): Promise<Edits> {
  const copies = replaces ? [folder, baseFolder] : [folder];
  const tomls = await Promise.all(copies.map((copy) => textOf(copy)));
  const namesOldParent = namesIn(tomls[0] ?? "")[1] === path.posix.basename(stored.parent.path);
  const names =
    replaces || status === "accepted"
      ? namesIn(await textOf(workspace.resolve(target)))
      : [undefined, namesOldParent ? path.posix.basename(parent.path) : undefined];
  const renamed = withNames(tomls, names);
  return copies.flatMap((copy, index): Edits => {
    const text = renamed[index];
    return text && text !== tomls[index] ? [[path.join(copy, TASK_FILE), text]] : [];
  });
}

/** For a harness: the paths of its own task and of those in its Chains. */
async function linkEdits(
  workspace: Workspace,
  tracker: TaskTracker,
  stored: ProposalRecord,
  { folder, parent, target, status }: Proposal,
): Promise<Edits> {
  const harness = await textOf(folder, HARNESS_FILE);
  if (!harness) return [];
  const place = workspace.resolve(target);
  const file = path.join(place, HARNESS_FILE);
  const moves = tracker.tasks
    .flatMap((task) => task.earlier.map((state) => ({ from: state.path, to: task.path })))
    .filter(
      ({ from }) =>
        harness.includes(path.posix.basename(from)) && !tracker.at(workspace.resolve(from)),
    );
  let text = harness;
  for (const { from, to } of [{ from: stored.parent.path, to: parent.path }, ...moves]) {
    const spans = from === to ? [] : spansNaming(workspace.resolve(from), file, text);
    text = relinked({ file, text, spans }, workspace.resolve(to));
  }
  // An accepted harness keeps its old links where the task was moved outside Envwright.
  const applies = status !== "accepted" || text === (await textOf(place, HARNESS_FILE));
  return applies && text !== harness ? [[path.join(folder, HARNESS_FILE), text]] : [];
}
