import type { Proposer, Proposers } from "./review/proposals/validate";

/** Who validates and revises a proposal, by the name in its `proposer` field. */
export const PROPOSERS: Proposers = new Map<string, Proposer>([]);
