import path from "node:path";
import * as z from "zod";
import { HARNESS_FILE } from "../../core/use-cases/harness";
import { groupBy, titleOfRule } from "../../core/use-cases/common";
import {
  readBehindRate,
  readLanes,
  readTaskDetails,
  winAndLoss,
} from "../../core/use-cases/task-details";
import {
  describeCoverage,
  excusedGold,
  hasWork,
  openFindings,
  verdictSentence,
} from "../../core/use-cases/verdicts";
import type { Workspace } from "../../core/workspace/workspace";
import type { Catalog } from "../../core/use-cases/catalog/catalog";
import { nameOfProposal } from "../review/proposal-rows";
import { shortLabel } from "../runs/rows";
import { execute, executeOnAll } from "../ui/commands";
import { openAt } from "../ui/failures";
import { fileOfFinding } from "../verify/findings";
import { verdictStateOf } from "../verify/verdicts";
import { definePage, on, onPath, onTrial, within } from "./kind";

const commandSchema = z.enum([
  "verify",
  "verifyAfresh",
  "run",
  "repair",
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
  command: z.enum([
    "repair",
    "repairWithModel",
    "playFinding",
    "shellAtFinding",
    "keepFindingAsProbe",
    "waive",
    "unwaive",
    "lowerRule",
  ]),
  /** The finding's ID, or for `lowerRule` its rule. */
  subject: z.string(),
});
const placeSchema = z.object({ file: z.string(), line: z.number().optional(), rule: z.string() });

interface Related {
  name: string;
  /** Relative to the workspace. */
  path: string;
  note?: string;
}

type Relation = "parents" | "children" | "duplicates" | "harnesses" | "proposals";

function relatedTo(
  workspace: Workspace,
  catalog: Catalog,
  folder: string,
): Record<Relation, Related[]> {
  const family = catalog.family();
  const place = workspace.relative(folder);
  const own = catalog.tasks.holding(folder);
  const named = (each: { folder: string }): Related => ({
    name: path.basename(each.folder),
    path: workspace.relative(each.folder),
  });
  const parent = own && family.parentOf(own.folder);
  return {
    parents: parent ? [named(parent)] : [],
    children: family.childrenOf(folder).map(named),
    duplicates: (catalog.duplicates.get(folder) ?? []).map((twin) => ({
      ...named(twin),
      note: `${Math.floor(100 * twin.similarity)}% alike${twin.isRejected ? ", rejected" : ""}`,
    })),
    harnesses: catalog.harnesses
      .filter((each) => !each.failure && each.task === place)
      .map(({ name, path }) => ({ name, path })),
    proposals: catalog.proposals.proposals
      .filter(
        ({ parent, members = [], decision }) =>
          !decision && [parent, ...members].some((one) => one.path === place),
      )
      .map((each) => ({ ...named(each), name: nameOfProposal(each), note: each.status })),
  };
}

export const taskPage = definePage({
  name: "task",
  address: z.string(),
  follows: () => ({
    sections: ["tasks", "verdicts", "rates", "proposals", "harnesses", "duplicates"],
  }),

  async read(folder, app) {
    const project = app.projects.of(folder);
    const workspace = await project.workspace();
    const catalog = await project.current();
    const rates = catalog.rates.get(folder) ?? [];
    const { verification, ...details } = await readTaskDetails(workspace, folder);
    // The catalog may not have come to this task yet.
    const known = verdictStateOf(catalog, folder);
    const isJudged = verification && !verification.isStale && known !== "verifying";
    const name = path.basename(folder);
    const open = isJudged ? openFindings(verification) : [];
    const findings = verification?.checks.flatMap((check) => check.findings) ?? [];
    return {
      title: name,
      view: {
        name,
        path: workspace.relative(folder),
        tags: catalog.tasks.holding(folder)?.tags ?? [],
        state: isJudged ? verification.verdict : known,
        verification,
        sentence: verification && verdictSentence(verification),
        excusedGold: isJudged ? excusedGold(verification) : undefined,
        /** The open findings, by their plain titles. */
        faults: [...groupBy(open, ({ rule }) => titleOfRule(rule))].map(([title, alike]) => ({
          title,
          ids: alike.map(({ id }) => id),
        })),
        playable: findings.filter(hasWork).map(({ id }) => id),
        decision: catalog.decisions.get(folder),
        covered: isJudged ? describeCoverage(verification.coverage) : "",
        ...details,
        related: relatedTo(workspace, catalog, folder),
        band: workspace.settings.band,
        rates: rates.map(({ task: _task, policy, harness, trials, staleTrials, ...figures }) => ({
          ...figures,
          policy: shortLabel(policy),
          harness: harness?.name,
          /** Rollouts from before an edit, which the figures leave out. */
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
        /** Takes the most for each rate. */
        lanes: on(z.int().positive(), (most) => readLanes(rates, most)),
        behindRate: on(
          z.int(),
          (index) => rates[index] && readBehindRate(workspace, folder, rates[index]),
        ),
        openTrial: onTrial(project.root),
        /** A win and a loss of the rate at that index. */
        compare: on(z.int(), (index) => {
          const pair = rates[index] ? winAndLoss(rates[index]) : [];
          return executeOnAll(
            "compareTrajectories",
            pair.map((trial) => trial.folder),
          );
        }),
      },
    };
  },
});
