import * as z from "zod";
import type { ProposalRecord } from "../review/proposals/proposal";
import { ACTION_NAMES } from "./actions";

export const FORGE = "forge";

const names = z.array(z.string());

const detailsSchema = z.object({
  action: z.enum(ACTION_NAMES),
  skills: z.object({ keep: names, add: names, drop: names }),
  /** The parent's rate, and the child's as the plan expected it. Unset for an unprobed parent. */
  measured: z.number().optional(),
  predicted: z.number().optional(),
  /** Whose rates those are. */
  policy: z.string().optional(),
  /** Shared by the proposals of one "Forge N", so that it can be resumed. */
  batch: z.string().optional(),
});

/** What Forge keeps in a proposal's `details`. */
export type ForgeDetails = z.infer<typeof detailsSchema>;

export function forgeDetailsOf({ proposer, details }: ProposalRecord): ForgeDetails | undefined {
  return proposer === FORGE ? detailsSchema.safeParse(details).data : undefined;
}
