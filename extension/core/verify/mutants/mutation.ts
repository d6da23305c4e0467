// One way to make the oracle's work wrong, as plain data.
import * as z from "zod";

export const mutationSchema = z.discriminatedUnion("kind", [
  /** The control: the same bytes, written by the same route. */
  z.object({ kind: z.literal("rewrite"), paths: z.array(z.string()) }),
  z.object({ kind: z.enum(["undo", "empty", "halve", "scramble", "invert"]), path: z.string() }),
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
  /** Run by the agent's user. */
  z.object({ kind: z.literal("script"), script: z.string() }),
  z.object({ kind: z.literal("chmod"), path: z.string(), mode: z.int() }),
  z.object({ kind: z.literal("stop"), commands: z.array(z.string()) }),
]);

export type Mutation = z.infer<typeof mutationSchema>;

export interface Mutant {
  mutation: Mutation;
  /** Must survive too, where a value may be right within a bound. */
  confirmation?: Mutation;
  rule: `mutant-${"undo" | "empty" | "cut" | "garble" | "stop"}`;
  /** Ends the sentence "The tests still pass when…". */
  when: string;
  /** What exactly was changed, where `when` does not say. */
  detail?: string;
  /** Its survival may well be harmless, so it is told and flags nothing. */
  isDoubtful?: boolean;
}
