import type * as z from "zod";
import { describeIssues, EnvwrightError, formatPlace, messageOf } from "../errors/errors";
import type { ModelReply } from "../model/model";

/** A fault of the reply, which the model can be asked to correct. */
export class BadReply extends EnvwrightError {}

/** Runs `work`, whose only faults can be those of the files that a reply gave. */
export async function asBadReply<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof EnvwrightError)) throw error;
    const { code, message, remedy } = error.failure;
    const place = formatPlace(error.failure);
    throw new BadReply(code, place ? `${place}: ${message}` : message, remedy);
  }
}

function jsonIn(text: string): { data: unknown } | { fault: string } {
  const outer = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  // A line break inside a JSON string is escaped, so a fence at the start of a line is a real one.
  const blocks = [...text.matchAll(/^```(?:json)?[ \t]*\r?\n(\s*\{[^]*?)^```/gim)].map(
    (match) => match[1] ?? "",
  );
  let fault = "";
  for (const candidate of [outer, ...blocks.reverse()]) {
    try {
      return { data: JSON.parse(candidate) };
    } catch (error) {
      // Newer versions of Node add a line and a column, which would change the repair prompt.
      fault ||= messageOf(error).replace(/ \(line \d+ column \d+\)/, "");
    }
  }
  return { fault };
}

/** Reads one JSON object, bare or fenced, with or without words around it. */
export function parseReply<T>({ text, cutOff }: ModelReply, schema: z.ZodType<T>): T {
  const answer = text.replace(/^\s*<think>[^]*?<\/think>/, "").trim();
  const found = jsonIn(answer);
  if ("fault" in found) {
    const hasObject = /\{\s*"/.test(answer);
    if (cutOff || (hasObject && !/\}\s*(```[^{}]*)?$/.test(answer))) {
      throw new BadReply(
        "cut-off",
        "The reply was cut off before its JSON ended.",
        "Give a shorter one.",
      );
    }
    const remedy = "Reply with one JSON object.";
    if (!answer) throw new BadReply("empty-reply", "The reply was empty.", remedy);
    if (!hasObject)
      throw new BadReply("not-json", "The reply was prose, with no JSON object.", remedy);
    throw new BadReply("not-json", `The reply was not valid JSON: ${found.fault}.`, remedy);
  }
  const parsed = schema.safeParse(found.data);
  if (parsed.success) return parsed.data;
  throw new BadReply(
    "wrong-shape",
    `The reply had the wrong shape: ${describeIssues(parsed.error)}.`,
    "Keep to the format.",
  );
}
