// A state that a check puts a container in, as plain data, so that a person can return to it.
import * as z from "zod";
import { mutationSchema } from "../mutants/mutation";

export const scenarioSchema = z.object({
  /** The oracle has solved the parts before this one. */
  part: z.int().min(0),
  /** Paths that root takes away first. */
  removed: z.array(z.string()).optional(),
  /** What the agent runs next. */
  script: z.string().optional(),
  /** Then the oracle runs, for this part and the later ones. */
  solved: z.boolean(),
  /** What is done to its work. */
  mutation: mutationSchema.optional(),
});

export type Scenario = z.infer<typeof scenarioSchema>;
