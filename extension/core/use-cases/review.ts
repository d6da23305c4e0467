// Working through incoming bundles: the queue, decisions, waivers, and what goes back to their makers.
import { EnvwrightError } from "../errors/errors";
import type { ReviewChange } from "../review/change";
import { decide, type Decided, reopen } from "../review/decide";
import { type DecisionKind, isBarred } from "../review/decisions";
import { requireParent } from "../review/parent";
import { compareFolders, type FileChange, unifiedDiff } from "../review/proposals/changes";
import {
  type Rejection,
  rejectionsMarkdown,
  rejectionsOf,
  writeRejections,
} from "../review/rejections";
import { Reviews } from "../review/reviews";
import { type Bundle, checksOf, readBundles, withLint } from "../review/triage";
import * as waivers from "../review/waive";
import { tasksAt } from "../task/discover";
import { requireTaskFolder } from "../task/task";
import { TaskTracker } from "../task/tracker";
import { withEchoes } from "../verify/results/defects";
import { openFindings } from "../verify/results/verdict";
import type { Workspace } from "../workspace/workspace";

export { undoChange } from "../review/change";
export { currentDecision, DECISIONS, isBarred, wouldOverrule } from "../review/decisions";
export {
  checksOf,
  currentVerification,
  groupByFinding,
  inReviewOrder,
  isWaiting,
  needsLint,
} from "../review/triage";
export { isWaivable, lowerRule } from "../review/waive";
export { REVIEWS_FOLDER } from "../workspace/review-file";

export interface DecisionRequest {
  paths: string[];
  decision: DecisionKind;
  note?: string;
  /** Only the tasks that this rule finds fault with. */
  rule?: string;
  /** The task that is kept in their place. */
  duplicateOf?: string;
}

/** Linting takes time, so only the bundles that `matter` get it. */
async function readLinted(
  workspace: Workspace,
  folders: string[],
  matters: (bundle: Bundle) => boolean,
): Promise<Bundle[]> {
  const reviews = await Reviews.about(workspace, folders);
  const bundles = await readBundles(workspace, folders, reviews);
  const linted = await withLint(workspace, bundles.filter(matters), reviews);
  const byFolder = new Map(linted.map((bundle) => [bundle.folder, bundle]));
  return bundles.map((bundle) => byFolder.get(bundle.folder) ?? bundle);
}

/** One action, however many tasks: `undoChange` takes its `change` back. So it is for waivers. */
export async function decideOn(
  workspace: Workspace,
  { paths, decision, note, rule, duplicateOf }: DecisionRequest,
): Promise<Decided> {
  const all = await tasksAt(workspace, paths);
  const kept = duplicateOf && workspace.locate(duplicateOf);
  const folders = rule ? await faultedBy(workspace, all, rule) : all;
  return decide(workspace, folders, decision, { note, duplicateOf: kept });
}

async function faultedBy(workspace: Workspace, folders: string[], rule: string): Promise<string[]> {
  const faulted = (await readLinted(workspace, folders, () => true)).filter((bundle) => {
    const checks = checksOf(bundle);
    const rules = withEchoes(openFindings({ checks })).map((finding) => finding.rule);
    return [...rules, ...checks.map(({ failure }) => failure?.code)].includes(rule);
  });
  if (faulted.length) return faulted.map(({ folder }) => folder);
  throw new EnvwrightError(
    "no-such-finding",
    `None of these tasks has an open finding "${rule}".`,
    "The review queue lists the rules that apply.",
  );
}

/** The folders of the other tasks that a rejection of these would bar. */
export async function identicalCopies(workspace: Workspace, folders: string[]): Promise<string[]> {
  const tracker = await TaskTracker.read(workspace, folders);
  const tasks = new Set(folders.flatMap((folder) => tracker.at(folder) ?? []));
  const same = new Set([...tasks].flatMap(({ hash }) => tracker.withContent(hash)));
  return [...same].filter((task) => !tasks.has(task)).map(({ folder }) => folder);
}

export async function reopenTasks(
  workspace: Workspace,
  paths: string[],
): Promise<{ reopened: string[]; change: ReviewChange }> {
  const folders = await tasksAt(workspace, paths);
  const change = await reopen(workspace, folders);
  return { reopened: folders.map((folder) => workspace.relative(folder)), change };
}

export async function waive(
  workspace: Workspace,
  { paths, which, reason }: { paths: string[]; which: waivers.Which; reason: string },
): ReturnType<typeof waivers.waive> {
  return waivers.waive(workspace, await tasksAt(workspace, paths), which, reason);
}

export async function unwaive(
  workspace: Workspace,
  paths: string[],
  which: string,
): ReturnType<typeof waivers.unwaive> {
  return waivers.unwaive(workspace, await tasksAt(workspace, paths), which);
}

/** The folders of a task and of what it is compared with: `other`, or else its parent. */
export async function tasksToCompare(
  workspace: Workspace,
  task: string,
  other?: string,
): Promise<{ before: string; after: string }> {
  const after = workspace.locate(task);
  await requireTaskFolder(after);
  const before =
    other === undefined ? await requireParent(workspace, after) : workspace.locate(other);
  await requireTaskFolder(before);
  return { before, after };
}

export async function diffTasks(
  workspace: Workspace,
  task: string,
  other?: string,
): Promise<{ base: string; files: Pick<FileChange, "path" | "kind">[]; diff: string }> {
  const { before, after } = await tasksToCompare(workspace, task, other);
  const changes = await compareFolders(before, after);
  const files = changes.map(({ path, kind }) => ({ path, kind }));
  return { base: workspace.relative(before), files, diff: await unifiedDiff(changes) };
}

/** With `out`, it is also written there: as JSON to a .json file, else as Markdown. */
export async function reportRejections(
  workspace: Workspace,
  paths: string[],
  out?: string,
): Promise<{ rejections: Rejection[]; markdown: string }> {
  const bundles = await readLinted(workspace, await tasksAt(workspace, paths), ({ decision }) =>
    isBarred(decision),
  );
  const unread = bundles.find(({ failure }) => failure)?.failure;
  if (unread) throw EnvwrightError.from(unread);
  if (out) await writeRejections(workspace.locate(out), bundles);
  return { rejections: rejectionsOf(bundles), markdown: rejectionsMarkdown(bundles) };
}
