import type { ReviewView } from "../../extension/core/use-cases/validate-proposals";
import type { Call } from "../shared/host/messages";

export type { ReviewView };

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
