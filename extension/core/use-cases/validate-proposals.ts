// Validating, revising and presenting a proposal, each with the help of its own proposer.
import { readEdge } from "../evolve/lineage/edge";
import type { Edge } from "../evolve/lineage/lineage";
import { modelInSettings } from "../evolve/proposer";
import { EVOLVE } from "../evolve/sequence";
import { type ForgeDetails, forgeDetailsOf } from "../forge/details";
import type { ModelSpec } from "../model/spec";
import { PROPOSERS } from "../proposers";
import { type RepairDetails, repairDetailsOf } from "../repair/details";
import { compareFolders, type FileChange } from "../review/proposals/changes";
import type { Proposal } from "../review/proposals/proposal";
import { readProposal } from "../review/proposals/store";
import * as lifecycle from "../review/proposals/validate";
import { RIGGER } from "../rigger/propose";
import { recordOf } from "../rigger/record";
import { dryRunProposal, type DryRuns } from "../rigger/report/dry-runs";
import { type RigView, viewRig } from "../rigger/report/view";
import type { Operation } from "../util/operation";
import type { Band } from "../workspace/settings";
import type { Workspace } from "../workspace/workspace";

export { proposeEdit } from "../propose/edit";

/** `fallbackModel` judges Evolution's rubrics where neither the user nor the settings name a model. */
export function validateProposal(
  { fallbackModel, ...context }: lifecycle.ProposerContext & { fallbackModel?: ModelSpec },
  id: string,
  operation: Operation,
): Promise<Proposal> {
  const model =
    context.model ?? (modelInSettings(context.runtime.workspace) ? undefined : fallbackModel);
  return lifecycle.validateProposal(PROPOSERS, { ...context, model }, id, operation);
}

/** The stored policy that validating or revising runs. All but the Rigger only read its rates. */
export function policyRunBy(proposal: Proposal): string | undefined {
  if (proposal.proposer !== RIGGER) return undefined;
  const { before, after } = proposal.validation ?? {};
  return (after ?? before)?.policy ?? recordOf(proposal).policy.name;
}

export const reviseProposal = lifecycle.reviseProposal.bind(undefined, PROPOSERS);

export interface ReviewView {
  proposal: Proposal;
  band?: Band;
  files: Pick<FileChange, "path" | "kind">[];
  canRevise: boolean;
  /** At most one of these four is set, by who proposed it. */
  repair?: RepairDetails;
  rig?: RigView;
  forge?: ForgeDetails;
  evolution?: Omit<Edge, "files" | "diff">;
  /** Set for a harness with hooks or a step budget. */
  dryRuns?: DryRuns;
}

/** `unsaved` has the text of files that are being edited, by their absolute paths. */
export async function viewProposal(
  workspace: Workspace,
  id: string,
  unsaved?: Map<string, string>,
): Promise<ReviewView> {
  const proposal = await readProposal(workspace, id);
  const { folder, baseFolder, proposer } = proposal;
  const rig = proposer === RIGGER ? viewRig(proposal) : undefined;
  const ownBand = rig?.target.kind === "rate" ? rig.target.band : undefined;
  return {
    proposal: { ...proposal, details: undefined },
    band: rig ? ownBand : workspace.settings.band,
    files: (await compareFolders(baseFolder, folder)).map(({ path, kind }) => ({ path, kind })),
    canRevise: !!PROPOSERS.get(proposer)?.revise && !proposal.members,
    repair: repairDetailsOf(proposal),
    rig,
    dryRuns: rig && (await dryRunProposal(workspace, proposal, unsaved)),
    forge: forgeDetailsOf(proposal),
    // The checks already report a child that cannot be read.
    evolution:
      proposer === EVOLVE
        ? await readEdge({ folder: baseFolder }, proposal).catch(() => undefined)
        : undefined,
  };
}
