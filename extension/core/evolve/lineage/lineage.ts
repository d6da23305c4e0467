import type { RatedPolicy } from "../../propose/measure/rates";
import type { FileChange } from "../../review/proposals/changes";
import type { Measured, ProposalStatus } from "../../review/proposals/proposal";
import type { Interval } from "../../runs/rates/statistics";

/** A task of the workspace, or a proposed one that waits for review. */
export interface LineageNode {
  /** A task's path, or a proposal's ID. */
  id: string;
  name: string;
  /** Where its files are now. Absolute. */
  folder: string;
  /** Relative to the workspace. For a proposal, where accepting would put it. */
  path: string;
  /** The ID of the proposal, while it waits. */
  proposal?: string;
  status: "task" | ProposalStatus;
  /** Such as "model-written". */
  labels: string[];
  /** The `id` of its parent. Unset for the first node of a lineage. */
  parent?: string;
  generation: number;
  /** How it came from its parent: one of Forge's actions, or a direction of Evolution. */
  change?: { proposer: "forge" | "evolve"; name: string; effort?: string };
  /** Both unset until the policy has run the task as it is now. */
  rate?: Measured;
  steps?: { mean: number; interval: Interval | null };
}

export interface LineageFlag {
  kind: "missing-parent" | "circular" | "no-harder" | "zero";
  /** The `id` of the node that it is about. */
  node: string;
  message: string;
}

export interface Lineage {
  /** The root first, and every parent before its children. */
  nodes: LineageNode[];
  flags: LineageFlag[];
}

export interface Lineages {
  /** Whose rates the nodes have. Unset where none is named and no one model has runs. */
  policy?: RatedPolicy;
  lineages: Lineage[];
}

/** The share of units that changed, from 0 to 1. The total is the mean of the three. */
export interface Mutation {
  instruction: number;
  environment: number;
  tests: number;
  total: number;
}

export interface SequenceLine {
  kind: "same" | "removed" | "added";
  scenario: string;
  skill: string;
}

/** What lies between a parent and its child. */
export interface Edge {
  /** Empty unless Evolution made the child. */
  sequence: SequenceLine[];
  plan: string[];
  /** From the proposer's own guesses at probabilities. Always show it as an estimate. */
  estimatedDifficulty?: { before: number; after: number };
  mutation: Mutation;
  files: Pick<FileChange, "path" | "kind">[];
  /** A unified diff of those files. */
  diff: string;
}
