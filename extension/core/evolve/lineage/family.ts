import path from "node:path";
import { FORGE } from "../../forge/details";
import type { Proposal } from "../../review/proposals/proposal";
import { listProposals } from "../../review/proposals/store";
import { parentsOf } from "../../task/family";
import { type ListedTask, listTask, listTasks } from "../../task/listing";
import { loadTask, type Task } from "../../task/task";
import type { Workspace } from "../../workspace/workspace";
import { EVOLVE } from "../sequence";
import type { LineageFlag, LineageNode } from "./lineage";

function changeOf({ proposer, change }: ListedTask): LineageNode["change"] {
  return (proposer === FORGE || proposer === EVOLVE) && change
    ? { proposer, name: change }
    : undefined;
}

/** Who descends from whom, among tasks and the children that wait for review. */
export class Family {
  /** By folder. */
  private readonly nodes = new Map<string, LineageNode>();
  private readonly parents = new Map<LineageNode, LineageNode>();
  private readonly children = new Map<LineageNode, LineageNode[]>();
  /** By the node at the top of each line that has no proper root. */
  private readonly faults = new Map<LineageNode, LineageFlag>();

  static async read(workspace: Workspace): Promise<Family> {
    const family = new Family();
    const tasks = await listTasks(workspace.root);
    const waiting = (await listProposals(workspace)).proposals.filter(
      ({ proposer, decision, status }) =>
        [FORGE, EVOLVE].includes(proposer) && !decision && status !== "failed",
    );
    for (const task of tasks) family.add(task, workspace.relative(task.folder));
    for (const proposal of waiting)
      family.add(await listTask(proposal.folder), proposal.target, proposal);
    family.linkTasks(tasks);
    for (const { folder, parentFolder, parent } of waiting) {
      family.link(folder, parentFolder, path.basename(parent.path));
    }
    family.breakCircles();
    return family;
  }

  private add(task: ListedTask, place: string, proposal?: Proposal): void {
    this.nodes.set(task.folder, {
      id: proposal?.id ?? place,
      name: path.basename(place),
      folder: task.folder,
      path: place,
      proposal: proposal?.id,
      status: proposal?.status ?? "task",
      labels: proposal?.labels ?? (task.author === "model" ? ["model-written"] : []),
      generation: task.generation,
      change: changeOf(task),
    });
  }

  private linkTasks(tasks: ListedTask[]): void {
    const parents = parentsOf(tasks);
    for (const task of tasks) {
      if (task.parent === undefined) continue;
      this.link(
        task.folder,
        parents.get(task)?.folder ?? (task.parent === task.name ? task.folder : ""),
        task.parent,
      );
    }
  }

  private link(folder: string, parentFolder: string, parentName: string): void {
    const [node, parent] = [this.nodes.get(folder), this.nodes.get(parentFolder)];
    if (!node) return;
    if (parent) this.parents.set(node, parent);
    else {
      const message = `The parent of ${node.name}, ${parentName}, is not in the workspace.`;
      this.faults.set(node, { kind: "missing-parent", node: node.id, message });
    }
  }

  /** Cuts each circle at its earliest generation, so that every line has a top. */
  private breakCircles(): void {
    const settled = new Set<LineageNode>();
    for (const start of this.nodes.values()) {
      const line: LineageNode[] = [];
      let node: LineageNode | undefined = start;
      for (; node && !settled.has(node); node = this.parents.get(node)) {
        settled.add(node);
        line.push(node);
      }
      if (!node || !line.includes(node)) continue;
      const circle = line.slice(line.indexOf(node));
      const top = circle.reduce((a, b) => (b.generation < a.generation ? b : a));
      const names = [...circle, node].map(({ name }) => name).join(" → ");
      const message = `These tasks are their own ancestors: ${names}. Remove "parent" from the task.toml of the first one.`;
      this.faults.set(top, { kind: "circular", node: top.id, message });
      this.parents.delete(top);
    }
    for (const [node, parent] of this.parents) {
      node.parent = parent.id;
      this.children.set(parent, [...(this.children.get(parent) ?? []), node]);
    }
  }

  /** The node at `folder`, its parent, and so on upward. */
  lineTo(folder: string): LineageNode[] {
    const line: LineageNode[] = [];
    for (let node = this.nodes.get(folder); node; node = this.parents.get(node)) line.push(node);
    return line;
  }

  faultAbove(folder: string): LineageFlag | undefined {
    const top = this.lineTo(folder).at(-1);
    return top && this.faults.get(top);
  }

  /** The longest line of sound or unjudged generations that Evolution made below `folder`. */
  evolvedFrom(folder: string): LineageNode[] {
    const node = this.nodes.get(folder);
    return ((node && this.children.get(node)) ?? [])
      .filter(({ change, status }) => change?.proposer === EVOLVE && status !== "stale")
      .map((child) => [child, ...this.evolvedFrom(child.folder)])
      .reduce((longest, line) => (line.length > longest.length ? line : longest), []);
  }

  /** Each tree, top first and then by generation. A task with no kin is a tree of one. */
  trees(): { nodes: LineageNode[]; fault?: LineageFlag }[] {
    const tops = [...this.nodes.values()].filter((node) => !this.parents.has(node));
    return tops.map((top) => {
      const nodes = [top];
      for (const node of nodes) {
        const children = this.children.get(node) ?? [];
        for (const child of children) child.generation = node.generation + 1;
        nodes.push(...children);
      }
      return { nodes, fault: this.faults.get(top) };
    });
  }
}

/** The tasks above the one in `folder`, nearest first. One that cannot be read is left out. */
export async function loadAncestors(workspace: Workspace, folder: string): Promise<Task[]> {
  const ancestors: Task[] = [];
  for (const node of (await Family.read(workspace)).lineTo(folder).slice(1)) {
    const task = await loadTask(node.folder).catch(() => undefined);
    if (task) ancestors.push({ ...task, name: node.name });
  }
  return ancestors;
}
