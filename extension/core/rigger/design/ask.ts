// Asking a model for a reply that must be usable.
import type * as z from "zod";
import type { Message, Model } from "../../model/model";
import { describeIssues, EnvwrightError, toFailure } from "../../errors/errors";
import type { Call } from "../record";

const REPAIRS = 2;
const MAX_REPLY_TOKENS = 16_000;
const UNUSABLE_REPLY = "unusable-reply";

/** The problem goes back to the model, so it must hold no path. */
export function unusable(problem: string): EnvwrightError {
  return new EnvwrightError(UNUSABLE_REPLY, problem, "");
}

export interface Question<T> {
  system: string;
  user: string;
  /** Throws `unusable` for a reply that should go back. */
  read: (reply: string) => T | Promise<T>;
  /** Called as each call ends, so that a cancel loses no count. */
  onCall: (call: Omit<Call, "round">) => void | Promise<void>;
}

type Reading<T> = { value: T; problem?: undefined } | { problem: string };

/** A reply that cannot be used goes back with its problem, twice at most. */
export async function ask<T>(
  model: Model,
  { system, user, read, onCall }: Question<T>,
  signal: AbortSignal,
): Promise<Reading<T>> {
  const messages: Message[] = [
    { role: "system", content: system },
    { role: "user", content: user },
  ];
  for (let repair = 0; ; repair++) {
    const request = { messages: [...messages], maxTokens: MAX_REPLY_TOKENS };
    const { text, usage, cutOff } = await model.complete(request, signal);
    const tokens = usage ? usage.promptTokens + usage.completionTokens : null;
    const reading = cutOff
      ? { problem: "The reply was cut off at its token limit. Be shorter." }
      : await tryReading(read, text);
    const { problem } = reading;
    await onCall({ tokens, refused: problem === undefined ? undefined : { reply: text, problem } });
    if (problem === undefined) return reading;
    if (repair === REPAIRS) return { problem: `The model gave no usable reply. ${problem}` };
    messages.push(
      { role: "assistant", content: text || "[empty reply]" },
      { role: "user", content: `${problem}\n\nGive the whole reply again, corrected.` },
    );
  }
}

async function tryReading<T>(read: Question<T>["read"], text: string): Promise<Reading<T>> {
  try {
    return { value: await read(text) };
  } catch (error) {
    const { code, message } = toFailure(error);
    if (code === UNUSABLE_REPLY) return { problem: message };
    throw error;
  }
}

/** The bodies of the fenced blocks in any of these languages. */
export function codeBlocks(text: string, ...languages: string[]): string[] {
  const blocks = text.matchAll(/^(`{3,})[ \t]*(\w*)[^\n]*\n([\s\S]*?)^\1[ \t\r]*$/gm);
  return [...blocks].flatMap(([, , language = "", body = ""]) =>
    languages.includes(language.toLowerCase()) ? body : [],
  );
}

/** The last JSON block, or else the whole reply. */
export function jsonIn<T>(text: string, schema: z.ZodType<T>): T {
  let data: unknown;
  try {
    data = JSON.parse(codeBlocks(text, "json").at(-1) ?? text);
  } catch {
    // The parser's own words differ between versions of Node, and would change the next request.
    throw unusable("The reply has no ```json block that is valid JSON.");
  }
  const parsed = schema.safeParse(data);
  if (!parsed.success) throw unusable(`In the JSON block, ${describeIssues(parsed.error)}.`);
  return parsed.data;
}
