import * as z from "zod";
import type { Message, ModelReply } from "../model/model";
import type { Worklog } from "../propose/ask";
import { ruleJudgement } from "../propose/judge/judge";
import { BadReply, parseReply } from "../propose/reply";
import { type Bundle, readBundle } from "../propose/rewrite/bundle";
import type { Judgement, Objection } from "../review/proposals/proposal";
import type { Task } from "../task/task";
import { reviewMessages, withFeedback } from "./prompts";
import { type Rubric, rubricName } from "./rubrics";
import type { EvolutionPlan } from "./sequence";

/** The reviewer's reply could not be used. That blocks the child, and no repair would help. */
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

export interface Review {
  log: Worklog;
  /** Of the attempt. */
  title: string;
  plan: EvolutionPlan;
  rubrics: Rubric[];
}

/** Gives a reviewer's objections. It gets one more chance to answer in the right form. */
async function askReviewer(
  { log, title }: Review,
  role: string,
  messages: Message[],
  read: (reply: ModelReply) => Objection[],
): Promise<Objection[]> {
  const { value, objections } = await log.ask({
    title: (repair) => (repair ? `${title}, again` : title),
    messages: (refused) => withFeedback(messages, refused),
    read,
    repairs: 1,
  });
  const undecided = objections.map(({ message }) => `The ${role} gave no decision. ${message}`);
  return value ?? undecided.map((message) => ({ code: NO_DECISION, message }));
}

export function reviewPlan(review: Review, parent: Bundle): Promise<Objection[]> {
  const messages = reviewMessages("plan", parent, review);
  return askReviewer(review, "Plan Reviewer", messages, (reply) => {
    const { decision, reasons } = parseReply(reply, reviewSchema);
    const message = `The Plan Reviewer says ${decision}: ${reasons.join(" ") || "it gives no reason."}`;
    return decision === "accept" ? [] : [{ code: `plan-${decision}`, message }];
  });
}

function failedRubrics(reply: ModelReply, rubrics: Rubric[]): Objection[] {
  const { verdicts } = parseReply(reply, verdictsSchema);
  const missing = rubrics.filter(({ name }) => !verdicts.some(({ rubric }) => rubric === name));
  if (missing.length) {
    const message = `The reply had no verdict on ${missing.map(({ name }) => name).join(", ")}.`;
    throw new BadReply("wrong-shape", message, "Judge every rubric.");
  }
  return verdicts
    .filter(({ verdict }) => verdict === "fail")
    .map(({ rubric, reason }) => ({
      code: "rubric",
      message: `It fails the rubric ${rubric}: ${reason}`,
    }));
}

export async function judgeByRubrics(review: Review, child: Task): Promise<Judgement> {
  const { rubrics } = review;
  const messages = reviewMessages("child", await readBundle(child), review);
  const objections = await askReviewer(review, "rubric verifier", messages, (reply) =>
    failedRubrics(reply, rubrics),
  );
  return ruleJudgement("rubrics", `A model finds all ${rubrics.length} rubrics met.`, objections);
}
