// What was typed for a command that then failed or was declined. It is offered again, once.
import { AsyncLocalStorage } from "node:async_hooks";

/** By the question. They stay in memory, since one may hold a key. */
const drafts = new Map<string, string>();
const typedForCommand = new AsyncLocalStorage<Map<string, string>>();

export async function keepingDrafts(command: () => unknown): Promise<void> {
  const typed = new Map<string, string>();
  try {
    await typedForCommand.run(typed, command);
  } catch (error) {
    for (const [question, text] of typed) if (text.trim()) drafts.set(question, text);
    throw error;
  }
}

export interface Draft {
  /** What was typed the last time, if that came to nothing. */
  earlier?: string;
  keep: (text: string) => void;
}

export function draftFor(...parts: (string | undefined)[]): Draft {
  const question = parts.join("\n");
  const [earlier, typed] = [drafts.get(question), typedForCommand.getStore()];
  drafts.delete(question);
  return { earlier, keep: (text) => void typed?.set(question, text) };
}
