import type { Worklog } from "../../propose/ask";
import type { Designer } from "./designer";
import { SYSTEM_PROMPT, userPrompt } from "./prompts";
import { askWith } from "./question";
import { readReply } from "./reply";

/** Each round is a new conversation that holds all earlier rounds, so work can resume anywhere. */
export function modelDesigner(worklog: Worklog): Designer {
  return async (input, onAttempt) =>
    askWith(worklog, {
      system: SYSTEM_PROMPT,
      user: await userPrompt(input),
      read: (reply) => readReply(reply, input),
      onAttempt,
    });
}
