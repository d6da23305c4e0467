import path from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import type { LineageContract, Shown } from "../../../webview/lineage/contract";
import type { LineageNode } from "../../core/evolve/lineage/lineage";
import { toFailure } from "../../core/use-cases/common";
import {
  type LineageInput,
  probeGenerations,
  readEdge,
  readLineages,
  readTraining,
} from "../../core/use-cases/lineage";
import { showFolderDiff } from "../review/diff";
import { execute, on, type PageKind, projectOf } from "./kind";
import { policiesOf } from "../../core/use-cases/policy-choices";
import { probe } from "./probe";

const addressSchema = z.object({ root: z.string(), folder: z.string().optional() });
const showSchema = z.object({ id: z.string(), policy: z.string().optional() });
const diffSchema = z.object({ id: z.string(), file: z.string().optional() });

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
    const endsOf = (id: string): [parent?: LineageNode, child?: LineageNode] => [
      nodes.get(nodes.get(id)?.parent ?? ""),
      nodes.get(id),
    ];
    const inputOf = ({ id, policy }: z.infer<typeof showSchema>): LineageInput => ({
      policy,
      folder: nodes.get(id)?.folder ?? root,
    });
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
        loneTask: askedNode ? undefined : asked?.name,
        policies,
        usualPolicy: usualPolicy?.name,
        band: workspace.settings.band,
        readAt: Date.now(),
      },
      calls: {
        show: on(showSchema, async (request): Promise<Shown | undefined> => {
          const { lineages, policy } = await readLineages(workspace, inputOf(request));
          const [lineage] = lineages;
          return (
            lineage && { ...lineage, policy, training: await readTraining(workspace, lineage) }
          );
        }),
        edge: on(z.string(), async (id) => {
          const [parent, child] = endsOf(id);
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
          const [parent, child] = endsOf(id);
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
            (context, operation) => probeGenerations(context, inputOf(request), operation),
          ),
        ),
      },
    };
  },
};
