// One way to make the oracle's work wrong, as plain data.
import * as z from "zod";

export const mutationSchema = z.discriminatedUnion("kind", [
  /** The control: the same bytes, written by the same route. */
  z.object({ kind: z.literal("rewrite"), paths: z.array(z.string()) }),
  z.object({
    kind: z.enum(["undo", "empty", "halve", "scramble", "invert", "zero-digests"]),
    path: z.string(),
  }),
  /** Texts are in Latin-1, so that any bytes survive. */
  z.object({
    kind: z.literal("replace"),
    path: z.string(),
    offset: z.int().min(0),
    from: z.string(),
    to: z.string(),
  }),
  /** Other content for a file that is there. */
  z.object({ kind: z.literal("write"), path: z.string(), text: z.string() }),
  z.object({ kind: z.literal("copy"), path: z.string(), from: z.string() }),
  /** Run by the agent's user. */
  z.object({ kind: z.literal("script"), script: z.string() }),
  z.object({ kind: z.literal("chmod"), path: z.string(), mode: z.int() }),
  z.object({ kind: z.literal("stop"), commands: z.array(z.string()) }),
]);

export type Mutation = z.infer<typeof mutationSchema>;

export interface Mutant {
  mutation: Mutation;
  /** Where a value may be right within a bound: unless this survives too, the mutant is doubtful. */
  confirmation?: Mutation;
  rule: `mutant-${"undo" | "empty" | "cut" | "garble" | "extra" | "order" | "stop"}`;
  /** Ends the sentence "The tests still pass when…". */
  when: string;
  /** What exactly was changed, where `when` does not say. */
  detail?: string;
  /** Its survival may well be harmless, so it is told and flags nothing. */
  isDoubtful?: boolean;
  /** Nothing speaks against it, so its survival is only logged. */
  isAllowed?: boolean;
  /** Doubtful, unless the tests refuse another number of the file for being larger. */
  mayMeetBound?: boolean;
  /** Its survival is a defect of its own, and not that the file's content goes untested. */
  isApart?: boolean;
  /** Advice that fits better than its rule's. */
  fix?: string;
}
