// Remedies are data. The core serves a command line and an editor, so none of its messages names a
// command or a flag. A message says the next step in a neutral sentence that can stand alone, and
// may carry an `action`, which each front end words in its own way after that sentence:
//
//   throw new EnvwrightError("no-such-job", "There is no such job.", "Name one that exists.", {
//     action: { kind: "list-jobs" },
//   });
//   operation.report({ type: "note", message: "A container may be left.", action: { kind: "clean" } });
//
// Failures, findings and notes have the field. To give it to another record, such as the reason for
// a skip, add `action: optionalAction` to its schema or `action?: RemedyAction` to its type, beside a
// `remedy`, `fix`, `reason` or `message`. When you put a failure's text into such a record, pass its
// `action` on too. Front ends show it with `withAction(text, action)` or their `describeFailure`,
// and `--json` adds the words to that field by itself.
//
// To add an action, add a line here. The compiler then asks for a line in cli/remedies.ts and one in
// webview/shared/editor-actions.ts. To add an option, add its flag's name to `OPTIONS`.
import * as z from "zod";

/** Choices that the user makes for one run. The editor asks for them, or has them as settings. */
export const OPTIONS = [
  "action",
  "agent-timeout-multiplier",
  "as",
  "expect",
  "flagged",
  "force",
  "host",
  "jobs",
  "max-time",
  "model",
  "pin",
  "policy",
  "port",
  "replace",
  "sandbox",
  "task",
  "token-variable",
  "verify",
] as const;

const plain = <Kind extends string>(kind: Kind): z.ZodObject<{ kind: z.ZodLiteral<Kind> }> =>
  z.object({ kind: z.literal(kind) });

export const actionSchema = z.discriminatedUnion("kind", [
  plain("set-option").extend({ option: z.enum(OPTIONS), value: z.string().optional() }),
  plain("doctor"),
  plain("clean"),
  plain("free-space"),
  plain("set-up-model"),
  /** With `variable`, only that host variable is asked for. */
  plain("allow-host-access").extend({ variable: z.string().optional() }),

  plain("get-started"),
  plain("new-task"),
  plain("lint"),
  plain("verify"),

  plain("run-rollouts"),
  plain("record-model"),
  /** `policy` is set where the job's own may not be started from its files. */
  plain("resume-job").extend({ job: z.string(), policy: z.string().optional() }),
  plain("list-jobs"),
  plain("list-rates"),
  plain("regrade"),

  plain("new-harness"),
  plain("list-layers"),
  plain("learn-skills"),

  plain("forge"),
  plain("write-child"),
  plain("list-proposals"),
  plain("validate-proposal").extend({ id: z.string() }),
  plain("undo-proposal").extend({ id: z.string() }),

  plain("serve"),
  plain("reset-schedule"),
]);

export type RemedyAction = z.infer<typeof actionSchema>;

/** For stored records: one that holds an action of another release still opens, without it. */
export const optionalAction = actionSchema.optional().catch(undefined);
