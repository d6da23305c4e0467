import path from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import type { LineageContract, Shown, Training } from "../../../webview/lineage/contract";
import { readEdge } from "../../core/evolve/lineage/edge";
import type { Lineage, LineageNode, Lineages } from "../../core/evolve/lineage/lineage";
import { probeLineages } from "../../core/evolve/lineage/probe";
import { readLineages } from "../../core/evolve/lineage/read";
import { Genealogy } from "../../core/training/lineage";
import { readStanding } from "../../core/training/schedule";
import { toFailure } from "../../core/use-cases/common";
import type { Workspace } from "../../core/workspace/workspace";
import { showFolderDiff } from "../review/diff";
import { execute, on, type PageKind, projectOf } from "./kind";
import { policiesOf } from "./policies";
import { probe } from "./probe";

const addressSchema = z.object({ root: z.string(), folder: z.string().optional() });
const showSchema = z.object({ id: z.string(), policy: z.string().optional() });
const diffSchema = z.object({ id: z.string(), file: z.string().optional() });

async function readTraining(
  workspace: Workspace,
  genealogy: Genealogy,
  { nodes: [top], flags }: Lineage,
): Promise<Training | undefined> {
  if (top?.status !== "task" || flags.some(({ kind }) => kind === "circular")) return undefined;
  try {
    const standing = await readStanding(workspace, genealogy.lineageOf(top.folder));
    return standing.started ? { standing } : undefined;
  } catch (error) {
    return { failure: toFailure(error) };
  }
}

export const lineagePage: PageKind<LineageContract, z.infer<typeof addressSchema>> = {
  name: "lineage",
  address: addressSchema,
  follows: ({ root }) => ({
    sections: ["tasks", "rates", "proposals"],
    files: [path.join(root, ".envwright/schedules")],
  }),

  async read({ root, folder }, app) {
    const project = projectOf(app, root);
    const workspace = await project.workspace();
    const catalog = await project.current("jobs", "rates");
    const { lineages, policy: usualPolicy } = await readLineages(workspace);
    const nodes = new Map(
      lineages.flatMap((lineage) => lineage.nodes).map((node) => [node.id, node]),
    );
    const asked = folder === undefined ? undefined : catalog.tasks.holding(folder);
    const familyOf = (id: string): [parent?: LineageNode, child?: LineageNode] => [
      nodes.get(nodes.get(id)?.parent ?? ""),
      nodes.get(id),
    ];
    const read = ({ id, policy }: z.infer<typeof showSchema>): Promise<Lineages> =>
      readLineages(workspace, { policy, folder: nodes.get(id)?.folder ?? root });
    const policies = policiesOf(
      [...catalog.rates.values()].flat().filter(({ harness }) => !harness),
    );
    const askedNode = [...nodes.values()].find((node) => node.folder === (asked?.folder ?? folder));
    return {
      title: "Lineage",
      view: {
        lineages: lineages.map((lineage) => ({
          ids: lineage.nodes.map(({ id }) => id),
          name: lineage.nodes[0]?.name ?? "",
        })),
        asked: askedNode?.id,
        withoutKin: askedNode ? undefined : asked?.name,
        policies,
        usualPolicy: usualPolicy?.name,
        band: workspace.settings.band,
        readAt: Date.now(),
      },
      calls: {
        show: on(showSchema, async (request): Promise<Shown | undefined> => {
          const {
            lineages: [lineage],
            policy,
          } = await read(request);
          const genealogy = new Genealogy(workspace, catalog.tasks.all);
          return (
            lineage && {
              ...lineage,
              policy,
              training: await readTraining(workspace, genealogy, lineage),
            }
          );
        }),
        edge: on(z.string(), async (id) => {
          const [parent, child] = familyOf(id);
          if (!parent || !child) return { id };
          return readEdge(parent, child).then(
            (edge) => ({ id, edge }),
            (error: unknown) => ({ id, failure: toFailure(error) }),
          );
        }),
        open: on(z.string(), (id) => {
          const node = nodes.get(id);
          return node && execute(node.proposal ? "reviewProposal" : "openTask", node.folder);
        }),
        openDiff: on(diffSchema, ({ id, file }) => {
          const [parent, child] = familyOf(id);
          return (
            parent &&
            child &&
            showFolderDiff(
              `${parent.name} ↔ ${child.name}`,
              { before: parent.folder, after: child.folder },
              { first: file },
            )
          );
        }),
        evolve: on(z.string().nullable(), (id) => {
          const start = id === null ? asked : nodes.get(id);
          return start
            ? execute("evolve", start.folder)
            : vscode.commands.executeCommand("envwright.evolve");
        }),
        probe: on(showSchema, (request) =>
          probe(
            app,
            project,
            { title: "Probe the Generations", policy: request.policy },
            async (context, operation) => probeLineages(context, await read(request), operation),
          ),
        ),
      },
    };
  },
};
