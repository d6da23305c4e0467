import path from "node:path";
import pLimit from "p-limit";
import type { Proposal } from "../../review/proposals/proposal";
import { listProposals } from "../../review/proposals/store";
import { FamilyTree, formerFoldersIn, type Relative } from "../../task/family";
import { type ListedTask, listTask, listTasks } from "../../task/listing";
import { loadTask, type Task } from "../../task/task";
import { TaskTracker } from "../../task/tracker";
import type { Workspace } from "../../workspace/workspace";
import { EVOLVE } from "../sequence";
import type { LineageFlag, LineageNode } from "./lineage";

/** The proposers whose children are generations, by the name that they store. */
function isGenerator(proposer?: string): proposer is "forge" | typeof EVOLVE {
  return proposer === "forge" || proposer === EVOLVE;
}

interface Member extends Relative {
  node: LineageNode;
}

function memberOf(task: ListedTask, place: string, proposal?: Proposal): Member {
  const { proposer, change } = task;
  const node: LineageNode = {
    id: proposal?.id ?? place,
    name: path.basename(place),
    folder: task.folder,
    path: place,
    proposal: proposal?.id,
    status: proposal?.status ?? "task",
    labels: proposal?.labels ?? (task.author === "model" ? ["model-written"] : []),
    generation: task.generation,
    change: isGenerator(proposer) && change ? { proposer, name: change } : undefined,
  };
  const parent = proposal ? path.basename(proposal.parent.path) : task.parent;
  return { ...task, name: node.name, parent, parentFolder: proposal?.parentFolder, node };
}

/** The family tree with the children that wait for review, as the nodes of lineages. */
export class LineageGraph {
  private constructor(private readonly tree: FamilyTree<Member>) {}

  static async read(workspace: Workspace): Promise<LineageGraph> {
    const tasks = await listTasks(workspace.root);
    const members = tasks.map((task) => memberOf(task, workspace.relative(task.folder)));
    for (const proposal of (await listProposals(workspace)).proposals) {
      const { proposer, decision, status, folder, target } = proposal;
      if (isGenerator(proposer) && !decision && status !== "failed")
        members.push(memberOf(await listTask(folder), target, proposal));
    }
    const tree = new FamilyTree(
      members,
      formerFoldersIn(workspace, await TaskTracker.read(workspace)),
    );
    for (const { node, folder } of members) node.parent = tree.parentOf(folder)?.node.id;
    return new LineageGraph(tree);
  }

  /** The node at `folder`, its parent, and so on upward. */
  lineTo(folder: string): LineageNode[] {
    return this.tree.lineTo(folder).map(({ node }) => node);
  }

  faultAbove(folder: string): LineageFlag | undefined {
    const [fault, root] = [this.tree.faultAbove(folder), this.lineTo(folder).at(-1)];
    if (!fault || !root) return undefined;
    return { kind: fault.kind, node: root.id, message: `${fault.message} ${fault.remedy}`.trim() };
  }

  /** The longest line of sound or unjudged generations that Evolution made below `folder`. */
  evolvedFrom(folder: string): LineageNode[] {
    return this.tree
      .childrenOf(folder)
      .filter(({ node }) => node.change?.proposer === EVOLVE && node.status !== "stale")
      .map(({ node }) => [node, ...this.evolvedFrom(node.folder)])
      .reduce((longest, line) => (line.length > longest.length ? line : longest), []);
  }

  /** Each tree, root first and then by generation. A task with no relatives is a tree of one. */
  trees(): { nodes: LineageNode[]; fault?: LineageFlag }[] {
    return this.tree.roots.map((root) => ({
      nodes: this.tree
        .generationsFrom(root)
        .flatMap((born, depth) =>
          born.map(({ node }) => ({ ...node, generation: root.generation + depth })),
        ),
      fault: this.faultAbove(root.folder),
    }));
  }
}

/** Those of the nodes that can be read, each under the name that it has or will have. */
export async function loadNodes(nodes: LineageNode[]): Promise<Task[]> {
  const tasks = await pLimit(8).map(nodes, async ({ folder, name }) => {
    const task = await loadTask(folder).catch(() => undefined);
    return task ? { ...task, name } : [];
  });
  return tasks.flat();
}

/** The tasks above the one in `folder`, nearest first. */
export async function loadAncestors(workspace: Workspace, folder: string): Promise<Task[]> {
  return loadNodes((await LineageGraph.read(workspace)).lineTo(folder).slice(1));
}
