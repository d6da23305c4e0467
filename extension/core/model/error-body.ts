// The error in a server's answer. Each server has a shape of its own.
import * as z from "zod";
import { isTable } from "../files/toml";
import type { Fault } from "./faults";

const optionalText = z.string().optional().catch(undefined);

const errorSchema = z.object({
  message: z.string(),
  code: z.union([z.string(), z.number()]).optional().catch(undefined),
  param: optionalText,
  // OpenRouter says only "Provider returned error", and puts the provider's words here.
  metadata: z.object({ raw: optionalText }).optional().catch(undefined),
});

/** The error object in JSON that came with the status 200. Undefined where all is well. */
export function errorIn(data: unknown): unknown {
  // Gemini wraps it in an array.
  if (Array.isArray(data)) return errorIn(data[0]);
  if (!isTable(data)) return undefined;
  // SGLang's is flat, and OpenRouter may put one in a choice.
  return data.object === "error" ? data : data.error || errorIn(data.choices);
}

/** A shape that is not known is kept whole, so that its words can still be read. */
export function describeError(error: unknown): Pick<Fault, "status" | "text"> {
  const { data } = errorSchema.safeParse(error);
  if (!data) return { text: typeof error === "string" ? error : JSON.stringify(error) };
  const { code, param, message, metadata } = data;
  const status = /^[45]\d\d$/.test(String(code)) ? Number(code) : undefined;
  const parts = [status ? undefined : code, param, message, metadata?.raw];
  return { status, text: parts.filter(Boolean).join(": ") };
}
