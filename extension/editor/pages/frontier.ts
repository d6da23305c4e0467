import path from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import type { Aims, FrontierContract } from "../../../webview/frontier/contract";
import { writeAtomic } from "../../core/files/files";
import { ACTION_NAMES, MASK_NAMES } from "../../core/forge/actions";
import { forgeDetailsOf } from "../../core/forge/details";
import { probeChildren } from "../../core/forge/measure/probe";
import { funnelOf } from "../../core/propose/funnel";
import { selectorOf } from "../../core/runs/rates/choose-policy";
import { frontierCsv, frontierRows } from "../../core/runs/views/frontier";
import { exists, plural } from "../../core/use-cases/common";
import { SETTINGS_FILE } from "../../core/workspace/settings";
import { askPath, askSavePath } from "../ui/ask";
import { openAt } from "../ui/failures";
import { notify } from "../ui/notify";
import { execute, on, onCommand, onPath, type PageKind, projectOf, within } from "./kind";
import { Planner } from "./planner";
import { policiesOf } from "./policies";
import { probe } from "./probe";

const addressSchema = z.object({ root: z.string(), ratesFile: z.string().optional() });

const taskAction = z.object({ task: z.string(), action: z.enum(ACTION_NAMES) });
const aimsSchema: z.ZodType<Aims> = z
  .object({
    policy: z.string(),
    target: z.number().min(0).max(1),
    width: z.number().positive(),
    count: z.int().positive(),
    cover: z.record(z.string(), z.int().min(0)),
    maxSlack: z.number().min(0),
    mask: z.enum(MASK_NAMES),
    tokenBudget: z.int().positive(),
    pins: z.array(taskAction),
    bans: z.array(taskAction),
  })
  .partial();
const oneTaskSchema = z.object({
  path: z.string(),
  action: z.enum(ACTION_NAMES),
  aims: aimsSchema,
});
const runSchema = z.object({ paths: z.array(z.string()), policy: z.string().optional() });
const skillSchema = z.object({ path: z.string(), file: z.string(), line: z.number().optional() });

export const frontierPage: PageKind<FrontierContract, z.infer<typeof addressSchema>> = {
  name: "frontier",
  address: addressSchema,
  follows: ({ ratesFile }) => ({
    sections: ["tasks", "rates", "verdicts", "proposals"],
    files: ratesFile ? [ratesFile] : [],
  }),

  async read({ root, ratesFile }, app) {
    const project = projectOf(app, root);
    const workspace = await project.workspace();
    const catalog = await project.current("jobs", "rates", "proposals");
    const tasks = catalog.tasks.all;
    const rates = ratesFile ? [] : [...catalog.rates.values()].flat();
    const rows = ratesFile ? [] : frontierRows(workspace, tasks, rates);
    const folders = tasks.map(({ folder }) => folder);
    const planner = new Planner(workspace, folders, ratesFile);
    const usual = workspace.settings.run.policy;
    const policies = policiesOf(rates, usual && (await selectorOf(usual, workspace)));
    // As part of the reading, it is spaced out while a job keeps changing the rates.
    await planner.prepare(policies[0]?.name);
    const { proposals } = catalog.proposals;
    const children = proposals.filter(
      (each) => forgeDetailsOf(each) && each.author.kind === "model",
    );
    const {
      band,
      forge: { target, width },
    } = workspace.settings;

    const onTasks = async (
      command: string,
      places: string[],
      ...rest: unknown[]
    ): Promise<void> => {
      const uris = places
        .flatMap((place) => within(root, place) ?? [])
        .map((folder) => vscode.Uri.file(folder));
      if (uris[0]) await execute(command, uris[0].fsPath, uris, ...rest);
    };
    return {
      title: ratesFile ? `Frontier: ${path.basename(ratesFile)}` : "Frontier",
      view: {
        band,
        usual: { target, width },
        policies,
        rows,
        ratesFile: ratesFile && path.basename(ratesFile),
        funnel: children.length ? funnelOf(children) : undefined,
        readAt: Date.now(),
      },
      calls: {
        solve: on(aimsSchema, (aims) => planner.solve(aims)),
        forge: on(aimsSchema, ({ policy, ...plan }) =>
          onTasks("forge", folders, { policy, ratesFile, plan }),
        ),
        writeMyself: on(oneTaskSchema, ({ path, action, aims: { policy, target, width } }) =>
          onTasks("writeMyself", [path], { policy, ratesFile, plan: { action, target, width } }),
        ),
        run: on(runSchema, ({ paths, policy }) => onTasks("run", paths, policy)),
        openTask: onPath(root, (folder) => execute("openTask", folder)),
        openSkill: on(skillSchema, async ({ path: task, file, line }) => {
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
        openProposal: on(z.string(), (id) => {
          const proposal = proposals.find((each) => each.id === id);
          return proposal && execute("reviewProposal", proposal.folder);
        }),
        probeChildren: on(aimsSchema, ({ policy }) =>
          probe(app, project, { title: "Probe the Children", policy }, probeChildren),
        ),
        exportCsv: on(z.array(z.int()), async (indices) => {
          const file = await askSavePath("Export as CSV", workspace.resolve("frontier.csv"));
          await writeAtomic(file, frontierCsv(indices.flatMap((index) => rows[index] ?? [])));
          notify("info", `Wrote ${plural(indices.length, "row")} to ${path.basename(file)}.`, {
            Open: () => openAt(file),
          });
        }),
        openRatesFile: on(z.null(), async () =>
          execute("openFrontier", root, await askPath("file", "Pass Rates, as JSON or CSV", root)),
        ),
        newTask: onCommand("newTask", root),
      },
    };
  },
};
