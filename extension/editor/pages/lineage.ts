import path from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import type { Edge, LineageNode } from "../../core/evolve/lineage/lineage";
import { type Failure, toFailure } from "../../core/use-cases/common";
import {
  probeGenerations,
  readEdge,
  readLineages,
  readTraining,
} from "../../core/use-cases/lineage";
import { showFolderDiff } from "../review/diff";
import { execute } from "../ui/commands";
import { definePage, on } from "./kind";
import { policiesOf } from "../../core/use-cases/policy-choices";
import { probe } from "./probe";

const showSchema = z.object({ id: z.string(), policy: z.string().optional() });
const diffSchema = z.object({ id: z.string(), file: z.string().optional() });

export const lineagePage = definePage({
  name: "lineage",
  address: z.object({ root: z.string(), folder: z.string().optional() }),
  follows: ({ root }) => ({
    sections: ["tasks", "rates", "proposals"],
    files: [path.join(root, ".envwright/schedules")],
  }),

  async read({ root, folder }, app) {
    const project = app.projects.of(root);
    const workspace = await project.workspace();
    const catalog = await project.current("jobs", "rates");
    const { lineages, policy: usualPolicy } = await readLineages(workspace);
    const nodes = new Map(
      lineages.flatMap((lineage) => lineage.nodes).map((node) => [node.id, node]),
    );
    const asked = folder === undefined ? undefined : catalog.tasks.holding(folder);
    const endsOf = (id: string): [parent?: LineageNode, child?: LineageNode] => [
      nodes.get(nodes.get(id)?.parent ?? ""),
      nodes.get(id),
    ];
    const policies = policiesOf(
      [...catalog.rates.values()].flat().filter(({ harness }) => !harness),
    );
    const askedNode = [...nodes.values()].find((node) => node.folder === (asked?.folder ?? folder));
    return {
      title: "Lineage",
      view: {
        /** Each is named after its root, whose ID comes first. */
        lineages: lineages.map((lineage) => ({
          ids: lineage.nodes.map(({ id }) => id),
          name: lineage.nodes[0]?.name ?? "",
        })),
        /** The node that the page was opened for, or else that task's name, if it has no relatives. */
        asked: askedNode?.id,
        loneTask: askedNode ? undefined : asked?.name,
        policies,
        usualPolicy: usualPolicy?.name,
        band: workspace.settings.band,
        /** Makes the page ask again for what it shows. */
        readAt: Date.now(),
      },
      calls: {
        /** The lineage that holds a node, with the rates of a policy. */
        show: on(showSchema, async (request) => {
          const node = nodes.get(request.id);
          if (!node) return undefined;
          const input = { policy: request.policy, folder: node.folder };
          const { lineages, policy } = await readLineages(workspace, input);
          const [lineage] = lineages;
          return (
            lineage && { ...lineage, policy, training: await readTraining(workspace, lineage) }
          );
        }),
        /** What lies between a node and its parent. */
        edge: on(
          z.string(),
          async (id): Promise<{ id: string; edge?: Edge; failure?: Failure }> => {
            const [parent, child] = endsOf(id);
            if (!parent || !child) return { id };
            return readEdge(parent, child).then(
              (edge) => ({ id, edge }),
              (error: unknown) => ({ id, failure: toFailure(error) }),
            );
          },
        ),
        open: on(z.string(), (id) => {
          const node = nodes.get(id);
          return node && execute(node.proposal ? "reviewProposal" : "openTask", node.folder);
        }),
        openDiff: on(diffSchema, ({ id, file }) => {
          const [parent, child] = endsOf(id);
          if (!parent || !child) return false;
          const folders = { before: parent.folder, after: child.folder };
          return showFolderDiff(`${parent.name} ↔ ${child.name}`, folders, { first: file });
        }),
        /** Null stands for the task that the page was opened for, or the user's choice. */
        evolve: on(z.string().nullable(), (id) => {
          const start = id === null ? asked : nodes.get(id);
          return start
            ? execute("evolve", start.folder)
            : vscode.commands.executeCommand("envwright.evolve");
        }),
        probe: on(showSchema, ({ id, policy }) => {
          const node = nodes.get(id);
          if (!node) return undefined;
          const title = `Probe the Generations of ${node.name}`;
          return probe(app, project, { title, policy }, (context, operation) =>
            probeGenerations(context, { policy, folder: node.folder }, operation),
          );
        }),
      },
    };
  },
});
