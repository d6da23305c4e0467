import path from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import { exists, plural, SETTINGS_FILE } from "../../core/use-cases/common";
import {
  defaultPolicyOf,
  planRequestSchema,
  probeChildren,
  ROUND_TRIALS,
  seenPlanSchema,
} from "../../core/use-cases/forge";
import { exportFrontier, forgeFunnel, frontierRows, Planner } from "../../core/use-cases/frontier";
import { askPath, askSavePath } from "../ui/ask";
import { execute, executeOnAll } from "../ui/commands";
import { announceFile } from "../ui/documents";
import { openAt } from "../ui/failures";
import { logEvent } from "../ui/log";
import { notify } from "../ui/notify";
import { definePage, on, onCommand, onPath, onProposal, within } from "./kind";
import { policiesOf } from "../../core/use-cases/policy-choices";
import { probe } from "./probe";
import { probeUnsure } from "./probe-unsure";

const aimsSchema = planRequestSchema.extend({ policy: z.string().optional() });
const oneTaskSchema = z.object({
  path: z.string(),
  choice: seenPlanSchema.element,
  policy: z.string().optional(),
});
const runSchema = z.object({ paths: z.array(z.string()), policy: z.string().optional() });
const placeSchema = z.object({ path: z.string(), file: z.string(), line: z.number().optional() });

export const frontierPage = definePage({
  name: "frontier",
  address: z.object({ root: z.string(), ratesFile: z.string().optional() }),
  follows: ({ ratesFile }) => ({
    sections: ["tasks", "rates", "verdicts", "proposals"],
    files: ratesFile ? [ratesFile] : [],
  }),

  async read({ root, ratesFile }, app) {
    const project = app.projects.of(root);
    const workspace = await project.workspace();
    const catalog = await project.current("jobs", "rates", "proposals");
    const tasks = catalog.tasks.all;
    const rates = ratesFile ? [] : [...catalog.rates.values()].flat();
    const rows = ratesFile ? [] : frontierRows(workspace, tasks, rates);
    const folders = tasks.map(({ folder }) => folder);
    const planner = new Planner(workspace, folders, logEvent, ratesFile);
    const policies = policiesOf(rates, await defaultPolicyOf(workspace, rates));
    // As part of the reading, it is spaced out while a job keeps changing the rates.
    await planner.prepare(policies[0]?.name);
    const { proposals } = catalog.proposals;
    const { target, width } = workspace.settings.forge;

    const onTasks = (command: string, places: string[], ...rest: unknown[]): Promise<void> =>
      executeOnAll(
        command,
        places.flatMap((place) => within(root, place) ?? []),
        ...rest,
      );
    return {
      title: ratesFile ? `Frontier: ${path.basename(ratesFile)}` : "Frontier",
      view: {
        band: workspace.settings.band,
        /** The workspace's settings, which apply until the reader enters others. */
        usual: { target, width },
        policies,
        /** What one probe gives each unsure task. */
        roundTrials: ROUND_TRIALS,
        /** Of every policy. Empty where the rates come from a file. */
        rows,
        ratesFile: ratesFile && path.basename(ratesFile),
        funnel: forgeFunnel(proposals),
        /** Makes the page solve again, since any of its input may have changed. */
        readAt: Date.now(),
      },
      calls: {
        /** Gives nothing if a later call has overtaken it. */
        solve: on(aimsSchema, (aims) => planner.solve(aims)),
        forge: on(aimsSchema.extend({ seen: seenPlanSchema }), ({ policy, seen, ...plan }) =>
          onTasks("forge", folders, { policy, ratesFile, plan, seen }),
        ),
        writeMyself: on(oneTaskSchema, ({ path, choice, policy }) =>
          onTasks("writeMyself", [path], { policy, ratesFile, plan: {}, seen: [choice] }),
        ),
        run: on(runSchema, ({ paths, policy }) => onTasks("run", paths, policy)),
        probeUnsure: on(aimsSchema, ({ policy, ...plan }) =>
          probeUnsure(app, project, { paths: folders, policy, plan }),
        ),
        repair: on(z.array(z.string()), (paths) => onTasks("repair", paths)),
        openAssertion: on(placeSchema, ({ path: task, file, line }) => {
          const place = within(root, path.join(task, file));
          return place && openAt(place, line);
        }),
        openTask: onPath(root, (folder) => execute("openTask", folder)),
        openSkill: on(placeSchema, async ({ path: task, file, line }) => {
          const inTask = within(root, path.join(task, file));
          const place =
            inTask && (await exists(inTask)) ? inTask : (ratesFile ?? within(root, file));
          return place && openAt(place, line);
        }),
        editSkills: on(z.null(), async () => {
          const file = workspace.resolve(SETTINGS_FILE);
          notify(
            "info",
            'Under [forge.skills], a line such as my-task = ["git", "sql"] replaces the skills that were found.',
          );
          const scheme = (await exists(file)) ? "file" : "untitled";
          await vscode.window.showTextDocument(vscode.Uri.file(file).with({ scheme }));
        }),
        openProposal: onProposal(proposals),
        probeChildren: on(aimsSchema, ({ policy }) =>
          probe(app, project, { title: "Probe the Children", policy }, probeChildren),
        ),
        /** Takes indices into `rows`, in the order of the table. */
        exportCsv: on(z.array(z.int()), async (indices) => {
          const file = await askSavePath("Export as CSV", workspace.resolve("frontier.csv"));
          const chosen = indices.flatMap((index) => rows[index] ?? []);
          await exportFrontier(file, chosen);
          announceFile(file, plural(indices.length, "row"));
        }),
        openRatesFile: on(z.null(), async () =>
          execute("openFrontier", root, await askPath("file", "Pass Rates, as JSON or CSV", root)),
        ),
        newTask: onCommand("newTask", root),
      },
    };
  },
});
