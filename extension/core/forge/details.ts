import * as z from "zod";
import type { ProposalRecord } from "../review/proposals/proposal";
import { ACTION_NAMES } from "./actions";
import { strengthsSchema } from "./components/components";

export const FORGE = "forge";

const names = z.array(z.string());

export const detailsSchema = z.object({
  action: z.enum(ACTION_NAMES),
  /** Set in a plan by components, where `action` is only what they amount to. */
  components: strengthsSchema.optional(),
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
