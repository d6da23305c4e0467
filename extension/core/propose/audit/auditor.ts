// The model's side of an audit. The containers' side is in verify/audit.
import type * as z from "zod";
import { EnvwrightError } from "../../errors/errors";
import { hashText } from "../../files/tree";
import type { Message } from "../../model/model";
import type { Task } from "../../task/task";
import type { Auditor } from "../../verify/audit/audit";
import {
  attacksSchema,
  NO_AUDIT_REPLY,
  readingSchema,
  solutionsSchema,
} from "../../verify/audit/claims";
import type { AuditRequest } from "../../verify/audit/run";
import { Worklog } from "../ask";
import { parseReply } from "../reply";
import { type Bundle, readBundle } from "../rewrite/bundle";
import { PARTS } from "../rewrite/parts";
import type { Writer } from "../writer";
import { attackerPrompt, readerPrompt, solverPrompt } from "./prompts";

/** The agent's files come from the container, and the instruction with them. */
async function hiddenFiles(task: Task, ...parts: RegExp[]): Promise<Bundle> {
  const files = task.files.filter(({ path }) => parts.some((part) => part.test(path)));
  return readBundle({ ...task, files });
}

/** `label` goes before the title of each call. */
export function auditorFor(log: Worklog, label = ""): Auditor {
  async function ask<T>(role: string, prompt: Message[], schema: z.ZodType<T>): Promise<T> {
    const { value, objections } = await log.ask<T>({
      title: (repair) => `${label}${role}${repair ? ", again" : ""}`,
      messages: (refused) => [
        ...prompt,
        ...refused.flatMap(({ text, objections: [first] }): Message[] => [
          { role: "assistant", content: text || "(nothing)" },
          { role: "user", content: `${first?.message ?? ""} Give the whole reply again.` },
        ]),
      ],
      read: (reply) => parseReply(reply, schema),
      repairs: 1,
    });
    if (value !== undefined) return value;
    throw new EnvwrightError(
      NO_AUDIT_REPLY,
      `The model gave no usable reply as the ${role}. ${objections[0]?.message ?? ""}`,
      "Try again, or name a more capable model.",
    );
  }

  const { name = "a model", recorded } = log.record.author;
  return {
    name: recorded ? `${name} (recorded replies)` : name,
    async attack(task, view) {
      const bundle = await hiddenFiles(
        task,
        PARTS.tests,
        PARTS.oracle,
        /^environment\/Dockerfile$/,
      );
      return (await ask("attacker", attackerPrompt(view, bundle), attacksSchema)).attacks;
    },
    solve: (view) => ask("solver", solverPrompt(view), solutionsSchema),
    // Without the oracle, whose own form would pass for what is right.
    read: async (task, view, exhibits) =>
      ask(
        "reader",
        readerPrompt(view, await hiddenFiles(task, PARTS.tests), exhibits),
        readingSchema,
      ),
  };
}

/** `model` tells this model from others. It is hashed, since a command line may hold a secret. */
export function auditRequest(writer: Writer, model: string): AuditRequest {
  return {
    key: auditKey(model),
    open: (operation) => auditorFor(new Worklog(writer, operation)),
  };
}

export function auditKey(model: string): string {
  return hashText(model).slice(0, 16);
}
