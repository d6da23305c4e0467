import * as z from "zod";
import type { Proposal } from "../review/proposals/proposal";

export const REPAIR = "repair";

/** Something that a task still has, or a repair that was not made. */
export const unrepairedSchema = z.object({
  /** The name of a repair, or the rule of a finding. */
  about: z.string(),
  /** The id of that finding. */
  finding: z.string().optional(),
  reason: z.string(),
});

export const offerSchema = z.object({ name: z.string(), summary: z.string() });

const detailsSchema = z.object({
  /** Stands for what the user asked for, so that asking again finds this proposal. */
  request: z.string(),
  /** The repairs that it holds. */
  repairs: z.array(z.string()),
  /** Further changes that the user may choose. */
  offers: z.array(offerSchema),
  /** For each of its tasks in turn. */
  tasks: z.array(
    z.object({
      notes: z.array(z.string()),
      unrepaired: z.array(unrepairedSchema),
      /** Where its own diff differs from the one that is shown. */
      ownLines: z.array(z.string()),
    }),
  ),
});

export type Unrepaired = z.infer<typeof unrepairedSchema>;
export type Offer = z.infer<typeof offerSchema>;
export type RepairDetails = z.infer<typeof detailsSchema>;

export function repairDetailsOf({ proposer, details }: Proposal): RepairDetails | undefined {
  return proposer === REPAIR ? detailsSchema.safeParse(details).data : undefined;
}
