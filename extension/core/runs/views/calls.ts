// A trajectory of any agent, one call at a time. Other agents make several calls in a step.
import { type Action, isSubmit, SUBMIT } from "../../environment/environment";
import type { RecordedTurn } from "../../harness/preview/dry-run";
import { type AtifStep, type AtifToolCall, textOf } from "../trajectory/atif";
import { actionOfCall, actionsOf } from "../trajectory/steps";
import { type StepView, StepViewer } from "./step-view";

/** The calls of one step share its `number`. */
export interface CallView extends StepView {
  /** What hooks would see of it. Unset for a tool that is no shell, such as an editor. */
  action?: Action;
}

const PROMPT = /\w[@-][^\s#$]{0,200}[#$](?: |$)/m;
/** How a shell, a common tool or an interpreter ends when it fails. */
const LAST_WORDS =
  /^(\S+: .*(command not found|No such file or directory|Permission denied|syntax error.*)|[\w.]*(Error|Exception): .*|(fatal|error|E): .*|make.*: \*\*\* .*|=+ .*\d+ (failed|errors?)\b.*)$/;

/** The agent's own calls, in order. */
export function callsOf(steps: AtifStep[]): CallView[] {
  const viewer = new StepViewer();
  const parts = steps.flatMap((step, index) =>
    step.is_copied_context ? [] : partsOf(step).map((part) => ({ part, number: index + 1 })),
  );
  const calls: CallView[] = [];
  for (const [index, { part, number }] of parts.entries()) {
    const later = parts[index + 1];
    const isLast = !later || (later.part.step_id === 1 && later.number > number);
    const [action] = actionsOf([part]).actions;
    const isForeign = !part.extra?.envwright;
    // Terminus has to confirm a submit, and may go on working instead. Others just stop calling.
    if (isForeign && action && isSubmit(action) && !isLast) continue;
    const stops = isForeign && isLast && part.source === "agent" && !part.tool_calls?.length;
    const view = viewer.view(stops ? { ...part, tool_calls: [SUBMIT_CALL] } : part);
    if (view.source === "agent") calls.push({ ...view, number, action: stops ? SUBMIT : action });
  }
  return calls;
}

/** What hooks would see of these calls, with what the task answered. */
export function recordedTurns(calls: CallView[]): RecordedTurn[] {
  return calls.flatMap(({ action, number, output, exitCode, harness }) => {
    // A step that a harness blocked when it was recorded has no answer of the task's.
    const result = harness ? (harness.raw ?? { output: "", exitCode: 0 }) : { output, exitCode };
    return action ? { action, result, step: number } : [];
  });
}

const SUBMIT_CALL: AtifToolCall = { tool_call_id: "end", function_name: "submit", arguments: {} };

function partsOf(step: AtifStep): AtifStep[] {
  const calls = step.tool_calls ?? [];
  if (step.extra?.envwright || !calls.length) return [step];
  const results = step.observation?.results ?? [];
  const screen = new Screen(results.map(({ content }) => textOf(content)).join("\n"));
  return calls.map((call, index) => {
    const own = results.filter(({ source_call_id: id }) => id && id === call.tool_call_id);
    const isTyped = typeof call.arguments?.keystrokes === "string";
    const inOrder = results.length === calls.length ? results.slice(index, index + 1) : [];
    const answers = isTyped ? [screen.answerTo(call)] : own.length ? own : inOrder;
    return { ...step, tool_calls: [call], observation: { results: answers } };
  });
}

/** A terminal shows the output of all the commands of a step together, and no exit status. */
class Screen {
  constructor(private rest: string) {}

  answerTo(call: AtifToolCall): { content: string; extra: Record<string, unknown> } {
    const { command } = actionOfCall(call) ?? {};
    const [start = ""] = typeof command === "string" ? command.slice(0, 20).split("\n") : [];
    const places = ["$ ", "# "].map((end) => this.rest.indexOf(end + start));
    const echo = Math.min(...places.filter((place) => place >= 0));
    if (!start || echo === Infinity) return { content: "", extra: {} };
    // The lines of a heredoc are echoed too.
    this.rest = this.rest.slice(echo).replace(/^.*\n?(> .*\n|>\n)*/, "");
    const [shown = ""] = this.rest.split(PROMPT, 1);
    const content = (shown === this.rest ? shown : shown.replace(/\S*$/, "")).trimEnd();
    const hasFailed = LAST_WORDS.test(content.slice(content.lastIndexOf("\n") + 1));
    return { content, extra: { tool_result_is_error: hasFailed } };
  }
}
