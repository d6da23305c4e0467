import type { Message, Model } from "../model/model";
import { toFailure } from "../workspace/errors";
import type { Designer } from "./designer";
import { SYSTEM_PROMPT, userPrompt } from "./prompts";
import { readReply, UNUSABLE_REPLY } from "./reply";

const REPAIRS = 2;
const MAX_REPLY_TOKENS = 16_000;

/** Each round is a new conversation that holds all earlier rounds, so work can resume anywhere. */
export function modelDesigner(model: Model, signal: AbortSignal): Designer {
  return {
    async design(brief, onCall) {
      const messages: Message[] = [
        { role: "system", content: SYSTEM_PROMPT },
        { role: "user", content: await userPrompt(brief) },
      ];
      for (let repair = 0; ; repair++) {
        const request = { messages: [...messages], maxTokens: MAX_REPLY_TOKENS };
        const { text, usage, cutOff } = await model.complete(request, signal);
        const tokens = usage ? usage.promptTokens + usage.completionTokens : null;
        const answer = cutOff
          ? "The reply was cut off at its token limit. Be shorter."
          : await readReply(text, brief).catch(problemOf);
        if (typeof answer !== "string") {
          await onCall({ tokens });
          return answer;
        }
        await onCall({ tokens, refused: { reply: text, problem: answer } });
        if (repair === REPAIRS) return { reason: `The model gave no usable reply. ${answer}` };
        messages.push(
          { role: "assistant", content: text || "[empty reply]" },
          { role: "user", content: `${answer}\n\nGive the whole reply again, corrected.` },
        );
      }
    },
  };
}

function problemOf(error: unknown): string {
  const { code, message } = toFailure(error);
  if (code === UNUSABLE_REPLY) return message;
  throw error;
}
