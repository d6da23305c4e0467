import { evolveProposer } from "./evolve/proposer";
import { EVOLVE } from "./evolve/sequence";
import { FORGE } from "./forge/details";
import { forgeProposer } from "./forge/proposer";
import { EDIT, editProposer } from "./propose/edit";
import { REPAIR } from "./repair/details";
import { repairProposer } from "./repair/proposer";
import type { Proposer, Proposers } from "./review/proposals/validate";
import { RIGGER } from "./rigger/propose";
import { riggerProposer } from "./rigger/proposer";
import { inContainers } from "./rollout/host";

/** Who validates and revises a proposal, by the name in its `proposer` field. */
export const PROPOSERS: Proposers = new Map<string, Proposer>([
  [FORGE, forgeProposer],
  [EVOLVE, evolveProposer()],
  [RIGGER, riggerProposer(inContainers)],
  [REPAIR, repairProposer],
  [EDIT, editProposer],
]);
