import path from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import type { Kin, TaskContract, TaskView } from "../../../webview/task/contract";
import { HARNESS_FILE } from "../../core/harness/spec";
import { readLanes } from "../../core/runs/views/lanes";
import type { Rate } from "../../core/runs/rates/rates";
import { isPass } from "../../core/runs/rates/statistics";
import type { Trial } from "../../core/runs/jobs/trials";
import { remarksOf, shorten, toFailure } from "../../core/use-cases/common";
import { FamilyTree } from "../../core/use-cases/lineage";
import { loadTask, readTaskText, requireTaskFolder } from "../../core/task/task";
import { readVerification } from "../../core/verify/results/read";
import type { Workspace } from "../../core/workspace/workspace";
import type { Catalog } from "../projects/catalog";
import { nameOfProposal } from "../review/proposal-rows";
import { shortLabel } from "../runs/rows";
import { openAt } from "../ui/failures";
import { fileOfFinding } from "../verify/findings";
import { standingOf } from "../verify/verdicts";
import { execute, on, onPath, type PageKind, projectOf, within } from "./kind";

const MOST_INSTRUCTION_CHARACTERS = 20_000;

const commandSchema = z.enum([
  "verify",
  "verifyAfresh",
  "run",
  "rig",
  "forge",
  "evolve",
  "shellAtStart",
  "approve",
  "needsFix",
  "reject",
  "reopen",
  "compareWithParent",
  "openLineage",
]);
const findingSchema = z.object({
  command: z.enum(["shellAtFinding", "waive", "unwaive", "lowerRule"]),
  /** The finding's ID, or for `lowerRule` its rule. */
  subject: z.string(),
});
const placeSchema = z.object({ file: z.string(), line: z.number().optional(), rule: z.string() });
const trialSchema = z.object({ trial: z.string(), step: z.int().optional() });

async function readInstructions(
  folder: string,
): Promise<Pick<TaskView, "instructions" | "failure">> {
  try {
    const task = await loadTask(folder);
    const instructions = task.parts.map(async ({ instructionFile: file }) => {
      // The static check names an instruction that is missing.
      const text = await readTaskText(task, file).catch(() => "");
      const isLong = text.length > MOST_INSTRUCTION_CHARACTERS;
      return { file, text: isLong ? shorten(text, MOST_INSTRUCTION_CHARACTERS) : text };
    });
    return { instructions: await Promise.all(instructions) };
  } catch (error) {
    return { instructions: [], failure: toFailure(error) };
  }
}

function kinOf(workspace: Workspace, catalog: Catalog, folder: string): TaskView["kin"] {
  const family = new FamilyTree(catalog.tasks.all);
  const place = workspace.relative(folder);
  const own = catalog.tasks.holding(folder);
  const named = (each: { folder: string }): Kin => ({
    name: path.basename(each.folder),
    path: workspace.relative(each.folder),
  });
  const parent = own && family.parentOf(own.folder);
  return {
    parents: parent ? [named(parent)] : [],
    children: family.childrenOf(folder).map(named),
    duplicates: (catalog.duplicates.get(folder) ?? []).map((twin) => ({
      ...named(twin),
      note: `${Math.floor(100 * twin.similarity)}% alike`,
    })),
    harnesses: catalog.harnesses
      .filter((each) => !each.failure && each.task === place)
      .map(({ name, path }) => ({ name, path })),
    proposals: catalog.proposals.proposals
      .filter(({ parent, decision }) => parent.path === place && !decision)
      .map((each) => ({ ...named(each), name: nameOfProposal(each), note: each.status })),
  };
}

/** Plain ones if there are any: a cheat or a doubt says little about where the task is hard. */
function winAndLoss({ trials }: Rate): vscode.Uri[] {
  const plainFirst = trials.toSorted((a, b) => remarksOf(a).length - remarksOf(b).length);
  const graded = (wins: boolean): Trial | undefined =>
    plainFirst.find(({ reward }) => reward !== null && isPass(reward) === wins);
  return [graded(true), graded(false)].flatMap((trial) =>
    trial ? vscode.Uri.file(trial.folder) : [],
  );
}

export const taskPage: PageKind<TaskContract, string> = {
  name: "task",
  address: z.string(),
  follows: () => ({
    sections: ["tasks", "verdicts", "rates", "proposals", "harnesses", "duplicates"],
  }),

  async read(folder, app) {
    const project = projectOf(app, folder);
    await requireTaskFolder(folder);
    const workspace = await project.workspace();
    const catalog = await project.current();
    const rates = catalog.rates.get(folder) ?? [];
    const verification = await readVerification(workspace, folder);
    // The catalog may not have come to this task yet.
    const known = standingOf(catalog, folder);
    const isJudged = verification && !verification.isStale && known !== "verifying";
    const name = path.basename(folder);
    return {
      title: name,
      view: {
        name,
        path: workspace.relative(folder),
        tags: catalog.tasks.holding(folder)?.tags ?? [],
        standing: isJudged ? verification.verdict : known,
        verification,
        decision: catalog.decisions.get(folder),
        ...(await readInstructions(folder)),
        kin: kinOf(workspace, catalog, folder),
        band: workspace.settings.band,
        rates: rates.map(({ task: _task, policy, harness, trials, staleTrials, ...figures }) => ({
          ...figures,
          policy: shortLabel(policy),
          harness: harness?.name,
          stale: staleTrials.length,
          rollouts: trials.length + staleTrials.length,
        })),
      },
      calls: {
        command: on(commandSchema, (command) => execute(command, folder)),
        onFinding: on(findingSchema, ({ command, subject }) => execute(command, folder, subject)),
        openFile: on(placeSchema, (place) => {
          const file = within(folder, fileOfFinding(folder, place));
          return file && openAt(file, place.line);
        }),
        openTask: onPath(project.root, (task) => execute("openTask", task)),
        openHarness: onPath(project.root, (harness) => openAt(path.join(harness, HARNESS_FILE))),
        openProposal: onPath(project.root, (proposal) => execute("reviewProposal", proposal)),
        lanes: on(z.int().positive(), (most) => readLanes(rates, most)),
        openTrial: on(
          trialSchema,
          ({ trial, step }) =>
            within(project.root, trial) && execute("openTrajectory", trial, step),
        ),
        compare: on(z.int(), (index) => {
          const pair = rates[index] ? winAndLoss(rates[index]) : [];
          return pair[0] && execute("compareTrajectories", pair[0].fsPath, pair);
        }),
      },
    };
  },
};
