import type { Model } from "../../model/model";
import { ask } from "./ask";
import type { Designer } from "./designer";
import { SYSTEM_PROMPT, userPrompt } from "./prompts";
import { readReply } from "./reply";

/** Each round is a new conversation that holds all earlier rounds, so work can resume anywhere. */
export function modelDesigner(model: Model, signal: AbortSignal): Designer {
  return {
    async design(input, onCall) {
      const user = await userPrompt(input);
      const read = (reply: string): ReturnType<typeof readReply> => readReply(reply, input);
      const reading = await ask(model, { system: SYSTEM_PROMPT, user, read, onCall }, signal);
      return reading.problem === undefined ? reading.value : { reason: reading.problem };
    },
  };
}
