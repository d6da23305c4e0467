import * as z from "zod";
import { type Bundle, readBundle } from "../forge/rewrite/bundle";
import { ruleJudgement } from "../forge/rewrite/judge";
import { BadReply, parseReply } from "../forge/rewrite/reply";
import type { Answer, Worklog } from "../forge/rewrite/writer";
import type { Message, ModelReply } from "../model/model";
import type { Judgement, Objection } from "../review/proposals/proposal";
import type { Task } from "../task/task";
import { planReviewMessages, rubricMessages, withFeedback } from "./prompts";
import { type Rubric, rubricName } from "./rubrics";
import type { EvolutionPlan } from "./sequence";

/** A reviewer that decides nothing has approved nothing, and no repair of the task would help. */
export const NO_DECISION = "no-decision";

const word = z.string().trim().toLowerCase();

const reviewSchema = z.object({
  decision: word.pipe(z.enum(["accept", "revise", "reject"])),
  reasons: z.union([z.array(z.string()), z.string().transform((text) => [text])]).default([]),
});

const verdictsSchema = z.object({
  verdicts: z.array(
    z.object({
      rubric: z.string().transform(rubricName),
      verdict: word.pipe(z.enum(["pass", "fail"])),
      reason: z.string().default(""),
    }),
  ),
});

/** A reviewer gets one more chance to answer in the right form. */
async function askTwice<T>(
  log: Worklog,
  title: string,
  messages: Message[],
  read: (reply: ModelReply) => T,
): Promise<Answer<T>> {
  const first = await log.ask(title, messages, read);
  if (first.value) return first;
  return log.ask(
    `${title}, again`,
    withFeedback(messages, first.text, first.attempt.objections),
    read,
  );
}

function undecided(role: string, { attempt }: Answer<unknown>): Objection[] {
  return attempt.objections.map(({ message }) => ({
    code: NO_DECISION,
    message: `The ${role} gave no decision. ${message}`,
  }));
}

export interface Review {
  log: Worklog;
  /** Of the attempt. */
  title: string;
  plan: EvolutionPlan;
  rubrics: Rubric[];
}

export async function reviewPlan(
  { log, title, plan, rubrics }: Review,
  parent: Bundle,
): Promise<{ decision: z.infer<typeof reviewSchema>["decision"]; objections: Objection[] }> {
  const messages = planReviewMessages(parent, plan, rubrics);
  const answer = await askTwice(log, title, messages, (reply) => parseReply(reply, reviewSchema));
  if (!answer.value) return { decision: "reject", objections: undecided("Plan Reviewer", answer) };
  const { decision, reasons } = answer.value;
  const message = `The Plan Reviewer says ${decision}: ${reasons.join(" ") || "it gives no reason."}`;
  answer.attempt.objections = decision === "accept" ? [] : [{ code: `plan-${decision}`, message }];
  return { decision, objections: answer.attempt.objections };
}

function readVerdicts(reply: ModelReply, rubrics: Rubric[]): z.infer<typeof verdictsSchema> {
  const { verdicts } = parseReply(reply, verdictsSchema);
  const missing = rubrics.filter(({ name }) => !verdicts.some(({ rubric }) => rubric === name));
  if (!missing.length) return { verdicts };
  const names = missing.map(({ name }) => name).join(", ");
  throw new BadReply("wrong-shape", `The reply had no verdict on ${names}.`, "Judge every rubric.");
}

export async function judgeByRubrics(
  { log, title, plan, rubrics }: Review,
  child: Task,
): Promise<Judgement> {
  const messages = rubricMessages(await readBundle(child), plan, rubrics);
  const answer = await askTwice(log, title, messages, (reply) => readVerdicts(reply, rubrics));
  if (!answer.value) return ruleJudgement("rubrics", "", undecided("rubric verifier", answer));
  answer.attempt.objections = answer.value.verdicts
    .filter(({ verdict }) => verdict === "fail")
    .map(({ rubric, reason }) => ({
      code: "rubric",
      message: `It fails the rubric ${rubric}: ${reason}`,
    }));
  return ruleJudgement(
    "rubrics",
    `A model finds all ${rubrics.length} rubrics met.`,
    answer.attempt.objections,
  );
}
