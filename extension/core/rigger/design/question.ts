// The form of the Rigger's questions and replies. Recordings are matched by a hash of the request,
// so the wording of each problem, which goes into the next request, must stay as it is.
import type * as z from "zod";
import { describeIssues, EnvwrightError } from "../../errors/errors";
import { BAD_ANSWER, CONTEXT_FULL } from "../../model/faults";
import type { Message, Model } from "../../model/model";
import { type Question, Worklog } from "../../propose/ask";
import { BadReply } from "../../propose/reply";
import { Writer } from "../../propose/writer";
import { onlyEvents, type Operation } from "../../util/operation";
import type { Skip } from "../journal";

const REPAIRS = 2;
const AGAIN = "Give the whole reply again, corrected.";
const MAX_REPLY_TOKENS = 16_000;

/** The problem goes back to the model, so it must hold no path. */
export function unusable(problem: string): BadReply {
  return new BadReply("unusable-reply", problem, "");
}

export function worklogFor(model: Model, operation: Operation): Worklog {
  const writer = new Writer(model, { maxTokens: MAX_REPLY_TOKENS });
  return new Worklog(writer, onlyEvents(operation, "note", "log"));
}

interface Prompt<T> extends Pick<Question<T>, "onAttempt"> {
  system: string;
  user: string;
  /** Throws `unusable` for a reply that should go back. */
  read: (text: string) => T | Promise<T>;
}

export async function askWith<T>(
  worklog: Worklog,
  { system, user, read, onAttempt }: Prompt<T>,
): Promise<T | Skip> {
  const { value, objections } = await worklog.ask<T>({
    title: (repair) => `reply ${repair + 1}`,
    messages: (refused) => [
      { role: "system", content: system },
      { role: "user", content: user },
      ...refused.flatMap(({ text, objections: [problem] }): Message[] => [
        { role: "assistant", content: text || "[empty reply]" },
        { role: "user", content: `${problem?.message ?? ""}\n\n${AGAIN}` },
      ]),
    ],
    read({ text, cutOff }) {
      if (cutOff) throw unusable("The reply was cut off at its token limit. Be shorter.");
      return read(text);
    },
    repairs: REPAIRS,
    onAttempt,
  });
  const [objection] = objections;
  // A fault of the server is an error, after which the same request resumes.
  if (objection && [BAD_ANSWER, CONTEXT_FULL].includes(objection.code))
    throw new EnvwrightError(objection.code, objection.message, "", { detail: objection.evidence });
  return value ?? { reason: `The model gave no usable reply. ${objection?.message ?? ""}` };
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
    // The parser's own words differ between versions of Node.
    throw unusable("The reply has no ```json block that is valid JSON.");
  }
  const parsed = schema.safeParse(data);
  if (!parsed.success) throw unusable(`In the JSON block, ${describeIssues(parsed.error)}.`);
  return parsed.data;
}
