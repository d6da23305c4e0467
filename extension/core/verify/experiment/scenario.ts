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
  /** In a task without an oracle: the commands that take its place, for each step. */
  rollout: z.array(z.array(z.string())).optional(),
});

/** Version 1 of a result calls the step's index `taskStep`. */
export const scenarioSchema = z.preprocess(
  (stored) => (isTable(stored) ? { stepIndex: stored.part, ...stored } : stored),
  currentSchema,
);

export type Scenario = z.infer<typeof scenarioSchema>;

/** Whether it takes the oracle, or what stands in for it, to get there. */
export function isWorkedOn({ solved, stepIndex }: Scenario): boolean {
  return solved || stepIndex > 0;
}
