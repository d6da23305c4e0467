import type { ForgeDetails } from "../../extension/core/forge/details";
import type { FileChange } from "../../extension/core/review/proposals/changes";
import type { Proposal } from "../../extension/core/review/proposals/proposal";
import type { RigView } from "../../extension/core/rigger/report/view";
import type { Edge } from "../../extension/core/evolve/lineage/lineage";
import type { Band } from "../../extension/core/workspace/settings";
import type { Call } from "../shared/host/messages";

export interface ReviewView {
  proposal: Proposal;
  band?: Band;
  files: Pick<FileChange, "path" | "kind">[];
  canRevise: boolean;
  /** At most one of these three is set, by who proposed it. */
  rig?: RigView;
  forge?: ForgeDetails;
  evolution?: Omit<Edge, "files" | "diff">;
}

export type Decision = "accept" | "reject" | "revise" | "validate" | "undo";

export interface ReviewContract {
  view: ReviewView;
  calls: {
    decide: Call<Decision>;
    next: Call;
    openDiff: Call;
    /** The path is relative to the proposed files. */
    openFile: Call<{ file: string; line?: number }>;
    openParent: Call;
    openTrial: Call<{ trial: string; step?: number }>;
  };
}
