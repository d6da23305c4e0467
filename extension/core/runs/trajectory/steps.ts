// Between the steps of an episode and the steps of ATIF, both ways.
import { type Action, isSubmit, SUBMIT } from "../../environment/environment";
import type { ModelCall } from "../../policy/policy";
import { quote } from "../../util/quote";
import type { AtifStep, AtifToolCall } from "./atif";
import type { StepExtra } from "../jobs/records";

export interface EpisodeStep extends StepExtra {
  source: "system" | "user" | "agent";
  /** In epoch milliseconds. */
  startedAt: number;
  message: string;
  /** What the policy was shown in answer. */
  shown?: string;
  /** Set when a model was called for this step. */
  call?: Pick<ModelCall, "reasoning" | "usage" | "costUsd">;
}

export function toAtifStep(step: EpisodeStep, number: number): AtifStep {
  const { source, startedAt, message, shown, call, ...envwright } = step;
  const toolCall = source === "agent" && step.asked ? toToolCall(step.asked, number) : undefined;
  const result = { source_call_id: toolCall?.tool_call_id, content: shown };
  return {
    step_id: number,
    timestamp: new Date(startedAt).toISOString(),
    source,
    message,
    reasoning_content: call?.reasoning,
    tool_calls: toolCall && [toolCall],
    observation: shown === undefined ? undefined : { results: [result] },
    metrics: call?.usage && {
      prompt_tokens: call.usage.promptTokens,
      completion_tokens: call.usage.completionTokens,
      cached_tokens: call.usage.cachedTokens,
      cost_usd: call.costUsd,
    },
    llm_call_count: source === "agent" ? Number(!!call) : undefined,
    extra: { envwright },
  };
}

function toToolCall(action: Action, number: number): AtifToolCall {
  const id = { tool_call_id: `call_${number}` };
  if (isSubmit(action)) return { ...id, function_name: "submit", arguments: {} };
  const name = typeof action.command === "string" ? "bash" : "act";
  return { ...id, function_name: name, arguments: action };
}

/** The name must fit too: editing tools also have an argument called `command`. */
const SHELL_TOOL = /bash|shell|terminal|exec|^run(_command)?$|^command$/i;
const MAX_WAIT_SEC = 60;
const SUBMIT_TOOL = /^(submit|finish|mark_task_complete|task_complete)$/i;
/** How mini-swe-agent submits. */
const SUBMIT_COMMAND = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT";

/** What a tool call of any agent does at a terminal, if it does anything there. */
export function actionOfCall({
  function_name: name,
  arguments: args,
}: AtifToolCall): Action | undefined {
  if (SUBMIT_TOOL.test(name)) return SUBMIT;
  if (!SHELL_TOOL.test(name)) return undefined;
  const command = args?.command ?? args?.cmd;
  if (typeof command === "string") return command.trim() === SUBMIT_COMMAND ? SUBMIT : { command };
  if (Array.isArray(command)) return { command: command.map(String).map(quote).join(" ") };
  // Keystrokes without a final Enter, such as C-c, are no command.
  const keys = args?.keystrokes;
  return typeof keys === "string" && keys.endsWith("\n")
    ? { command: keys.slice(0, -1) }
    : undefined;
}

/** Terminus waits after its keys, and that is the time in which a server comes up. */
function withWait(action: Action, { arguments: args }: AtifToolCall): Action {
  const [{ command }, seconds] = [action, args?.duration];
  if (typeof command !== "string" || typeof seconds !== "number") return action;
  const startsJob = /(?<![&>])&(?![&>])/.test(command);
  return startsJob ? { command: `${command}\nsleep ${Math.min(seconds, MAX_WAIT_SEC)}` } : action;
}

/** The actions to replay, and warnings about what cannot be. */
export function actionsOf(steps: AtifStep[]): { actions: Action[]; warnings: string[] } {
  const actions: Action[] = [];
  const skipped = new Set<string>();
  for (const step of steps.filter((each) => !each.is_copied_context)) {
    const asked = step.extra?.envwright?.asked;
    // Our own steps also hold the submits of the clock, which are no tool calls.
    if (asked && !step.tool_calls) actions.push(asked);
    for (const call of step.tool_calls ?? []) {
      const action = actionOfCall(call) ?? asked;
      if (action) actions.push(withWait(action, call));
      else skipped.add(call.function_name);
    }
  }
  const warning = `Calls of ${[...skipped].join(", ")} are no shell commands and are not replayed, so the result may differ from the agent's.`;
  return { actions, warnings: skipped.size ? [warning] : [] };
}
