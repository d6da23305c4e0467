// The one loop that asks a model, and sends a reply back until it can be used.
import { BAD_ANSWER, CONTEXT_FULL, hasCode } from "../model/faults";
import type { Message, ModelReply } from "../model/model";
import type { Attempt, Objection, ProposalRecord } from "../review/proposals/proposal";
import { sum } from "../runs/rates/statistics";
import type { Operation } from "../util/operation";
import { shorten } from "../util/text";
import { BadReply } from "./reply";
import type { Writer } from "./writer";

const MOST_KEPT_CHARACTERS = 20_000;

export interface Answer<T> {
  text: string;
  /** Unset where the reply could not be read. */
  value?: T;
  /** Empty where the reply is accepted. */
  objections: Objection[];
}

export interface Question<T> {
  /** Of the attempt. `repair` is 0 for the first. */
  title: (repair: number) => string;
  /** `refused` holds the earlier replies, oldest first. */
  messages: (refused: Answer<T>[]) => Message[];
  /** Throws a `BadReply` for a reply that cannot be used. */
  read: (reply: ModelReply) => T | Promise<T>;
  /** Any objection sends the reply back. */
  judge?: (value: T, title: string) => Promise<Objection[]>;
  /** How often a reply may go back. */
  repairs: number;
  /** Codes of objections that no repair would mend. */
  beyondRepair?: string[];
  /** Called as each attempt ends, so that a cancel loses no count. */
  onAttempt?: (attempt: Attempt) => void | Promise<void>;
}

export function hasObjection(objections: Objection[], ...codes: string[]): boolean {
  return objections.some(({ code }) => codes.includes(code));
}

/** The calls that go into one proposal, each kept as an attempt. */
export class Worklog {
  readonly attempts: Attempt[] = [];

  constructor(
    private readonly writer: Writer,
    readonly operation: Operation,
  ) {}

  /** A reply and a verification each take minutes, so say which one is awaited. */
  tell(message: string): void {
    this.operation.report({ type: "progress", done: 0, total: 1, message });
  }

  /** Gives the accepted answer, or else the last. Throws for a spent budget or an unreachable model. */
  async ask<T>(question: Question<T>): Promise<Answer<T>> {
    const refused: Answer<T>[] = [];
    for (let repair = 0; ; repair++) {
      const answer = await this.attempt(question, question.title(repair), refused);
      const { objections } = answer;
      // After a full context, a repair would be longer still.
      const isHopeless = hasObjection(objections, CONTEXT_FULL, ...(question.beyondRepair ?? []));
      if (!objections.length || isHopeless || repair >= question.repairs) return answer;
      // Where the server is at fault, the same prompt goes again.
      if (!hasObjection(objections, BAD_ANSWER)) refused.push(answer);
    }
  }

  private async attempt<T>(
    { messages, read, judge, onAttempt }: Question<T>,
    title: string,
    refused: Answer<T>[],
  ): Promise<Answer<T>> {
    const attempt: Attempt = { title, objections: [] };
    let text = "";
    let value: T | undefined;
    this.tell(`asking the model (${title})`);
    try {
      const { reply, cost } = await this.writer.call(messages(refused), this.operation.signal);
      text = reply.text;
      this.attempts.push(Object.assign(attempt, cost));
      value = await read(reply);
    } catch (error) {
      if (!(error instanceof BadReply) && !hasCode(error, CONTEXT_FULL, BAD_ANSWER)) throw error;
      const { code, message, remedy, detail } = error.failure;
      attempt.objections = [{ code, message: `${message} ${remedy}`.trim(), evidence: detail }];
      attempt.reply = shorten(text, MOST_KEPT_CHARACTERS) || undefined;
      if (!this.attempts.includes(attempt)) this.attempts.push(attempt);
    }
    if (judge && value !== undefined) attempt.objections = await judge(value, title);
    await onAttempt?.(attempt);
    return { text, value, objections: attempt.objections };
  }

  /** The fields of a proposal that say who wrote it, and at what cost. */
  get record(): Pick<ProposalRecord, "author" | "attempts" | "tokens"> {
    const { attempts } = this;
    const isCounted = attempts.every(({ estimatedTokens }) => estimatedTokens === undefined);
    const tokens = isCounted ? sum(attempts.map((attempt) => attempt.tokens ?? 0)) : null;
    return { author: this.writer.author, attempts, tokens };
  }
}
