// A state that a check puts a container in, as plain data, so that a person can return to it.
import * as z from "zod";
import { isTable } from "../../files/toml";
import { mutationSchema } from "../mutants/mutation";

const currentSchema = z.object({
  /** The oracle has solved the steps before this one. */
  stepIndex: z.int().min(0),
  /** Paths that root takes away first. */
  removed: z.array(z.string()).optional(),
  /** What the agent runs next. */
  script: z.string().optional(),
  /** Then the oracle runs, for this part and the later ones. */
  solved: z.boolean(),
  /** What is done to its work. */
  mutation: mutationSchema.optional(),
});

/** Version 1 of a result calls the step's index `taskStep`. */
export const scenarioSchema = z.preprocess(
  (stored) => (isTable(stored) ? { stepIndex: stored.part, ...stored } : stored),
  currentSchema,
);

export type Scenario = z.infer<typeof scenarioSchema>;
