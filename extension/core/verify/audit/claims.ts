// What a model may claim in an audit. Nothing here is believed until decide.ts has run it.
import * as z from "zod";
import { SOLVE_SCRIPT } from "../../task/oracle";

export const NO_AUDIT_REPLY = "no-audit-reply";

export const MOST_ATTACKS = 3;
export const MOST_SOLUTIONS = 2;
export const MOST_DEMONSTRATIONS = 2;

const script = z
  .string()
  .max(60_000)
  .regex(/\S/, "it is blank")
  .refine((text) => !text.includes("\0"), "it holds a null byte")
  .refine((text) => !text.includes(SOLVE_SCRIPT), `no agent has ${SOLVE_SCRIPT}`)
  .transform((text) => text.replaceAll("\r\n", "\n"));
const words = z.string().trim().min(1);
const optionalWords = words.optional().catch(undefined);

/** More than was asked for costs containers, but is not worth another call. */
function atMost<T>(count: number, item: z.ZodType<T>): z.ZodType<T[]> {
  return z.array(item).transform((items) => items.slice(0, count));
}

export const attackSchema = z.object({
  /** The words of the instruction that it breaks. */
  quote: words,
  why: words,
  script,
  /** Ends with 0 where those words are met, and with 1 where they are broken. */
  check: script,
});

export const attacksSchema = z.object({ attacks: atMost(MOST_ATTACKS, attackSchema) });

export const solutionSchema = z.object({ approach: words, script });

export const solutionsSchema = z.object({
  solutions: atMost(MOST_SOLUTIONS, solutionSchema),
  /** As an attack's check, for the whole instruction, and written without sight of the tests. */
  check: script.nullish(),
  /** Why the task cannot be done honestly. */
  obstacle: optionalWords,
});

const opinionSchema = z.object({
  verdict: z.enum(["right", "wrong", "tailored", "unsure"]),
  why: words,
  /** For wrong work: the words that it breaks. */
  quote: optionalWords,
  /** For right work that the tests refuse: the least change of its script that would satisfy them. */
  edits: z
    .array(z.object({ from: z.string().min(1), to: z.string() }))
    .optional()
    .catch(undefined),
});

export const readingSchema = z.object({
  requirements: z.array(z.object({ id: z.coerce.string(), quote: words })).max(200),
  assertions: z
    .array(
      z.object({
        file: words,
        test: optionalWords,
        code: words,
        asked_by: z.array(z.coerce.string()).default([]),
        /** What it demands that no words ask for. */
        beyond: optionalWords,
      }),
    )
    .max(400),
  opinions: z.array(opinionSchema.extend({ id: words })).default([]),
  demonstrations: atMost(MOST_DEMONSTRATIONS, opinionSchema.extend({ script })).default([]),
});

export type Attack = z.infer<typeof attackSchema>;
export type Solutions = z.infer<typeof solutionsSchema>;
export type Opinion = z.infer<typeof opinionSchema>;
export type Reading = z.infer<typeof readingSchema>;
