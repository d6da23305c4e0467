// Which tests refused which wrong work, as it is stored with a check's report.
import * as z from "zod";

export const catchesSchema = z.object({
  /** As their runner names them. */
  tests: z.array(z.string()),
  refusals: z.array(
    z.object({
      /** Such as "/app/report.csv is empty". */
      work: z.string(),
      detail: z.string().optional(),
      /** A cheat that leaves no answer. If it fails, it is as good as doing nothing. */
      hasNoAnswer: z.boolean().optional(),
      /** The name of the step whose tests refused it. */
      step: z.string().optional(),
      /** These two are places in `tests`. The others gave a result, and did not fail. */
      failed: z.array(z.int()),
      unreported: z.array(z.int()),
      /** How many tests ran. Set only where each one that failed is named. */
      ran: z.int().optional(),
    }),
  ),
});

export type Catches = z.infer<typeof catchesSchema>;

/** The checks that give the tests wrong work. Doing nothing has its own results, in `nop`. */
export const CATCHING_CHECKS = ["mutants", "programs", "examples", "leak", "tamper", "probes"];
