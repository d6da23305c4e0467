import { isSubmit } from "../../environment/environment";
import { isTable } from "../../files/toml";
import { withoutCommand } from "../../policy/actions";
import { type AtifStep, type AtifToolCall, textOf } from "../trajectory/atif";
import { type Mark, StepMarker } from "./marks";
import type { StepExtra } from "../jobs/records";
import type { Spending } from "../rates/statistics";
import { actionOfCall } from "../trajectory/steps";

/** One ATIF step as plain data. All of its text is untrusted, and output keeps its colour codes. */
export interface StepView extends Spending {
  /** From 1, and on through continuations. */
  number: number;
  source: "system" | "user" | "agent";
  timestamp?: string;
  message: string;
  reasoning?: string;
  /** The shell command. Other tools show as their name and arguments, each on a line. */
  command?: string;
  tools: string[];
  submits: boolean;
  /** What the policy was shown. */
  output: string;
  /** Null when no command ran, or when the agent did not record it. */
  exitCode: number | null;
  /** Of the command. In another agent's trajectory, the time until the next step. */
  seconds: number | null;
  policySeconds: number | null;
  leg: number;
  /** It repeats earlier history, and is left out of totals. */
  copied: boolean;
  harness?: StepExtra["harness"];
  marks: Mark[];
}

/** Makes the views of one trajectory's steps, which it must be given in order. */
export class StepViewer {
  private readonly marker = new StepMarker();
  private count = 0;
  private leg = 0;

  view(step: AtifStep, next?: AtifStep): StepView {
    const ours = step.extra?.envwright;
    const calls = step.tool_calls ?? [];
    const output = outputOf(step);
    const message = textOf(step.message);
    const command = calls.flatMap(describeCall).join("\n") || undefined;
    const view: StepView = {
      number: ++this.count,
      source: step.source ?? (calls.length ? "agent" : "system"),
      timestamp: step.timestamp ?? undefined,
      message: ours && command ? withoutCommand(message, command) : message,
      reasoning: step.reasoning_content ?? undefined,
      command,
      tools: calls.map((call) => call.function_name),
      submits: calls.some((call) => isSubmit(actionOfCall(call) ?? {})),
      output,
      exitCode: ours
        ? (ours.exitCode ?? null)
        : (exitCodeIn(output) ?? (isMarkedFailed(step) ? 1 : null)),
      seconds: ours ? (ours.seconds ?? null) : secondsBetween(step, next),
      policySeconds: ours?.policySeconds ?? null,
      promptTokens: step.metrics?.prompt_tokens ?? null,
      completionTokens: step.metrics?.completion_tokens ?? null,
      costUsd: step.metrics?.cost_usd ?? null,
      leg: (this.leg = ours?.leg ?? this.leg),
      copied: step.is_copied_context ?? false,
      harness: ours?.harness,
      marks: [],
    };
    view.marks = [...this.marker.marksFor(view), ...recordedMarks(view, ours)];
    return view;
  }
}

function describeCall(call: AtifToolCall): string[] {
  const action = actionOfCall(call);
  if (!action) return [`${call.function_name} ${JSON.stringify(call.arguments ?? {})}`];
  return typeof action.command === "string" ? [action.command] : [];
}

function outputOf({ observation }: AtifStep): string {
  const pieces = (observation?.results ?? []).flatMap((result) => [
    textOf(result.content),
    ...(result.subagent_trajectory_ref ?? []).map(
      (ref) =>
        `[subagent: ${ref.trajectory_path ?? ref.trajectory_id ?? ref.session_id ?? "unnamed"}]`,
    ),
  ]);
  return pieces.filter(Boolean).join("\n");
}

/** ATIF has no field for it, but several agents put it on a line of the output. */
function exitCodeIn(output: string): number | null {
  const lines = output.matchAll(
    /^(?:Process exited with code|Exit code:?|<returncode>| +"returncode":|\(exit_code=) ?(\d+)/gm,
  );
  const codes = [...lines].map((match) => Number(match[1]));
  return codes.find(Boolean) ?? codes[0] ?? null;
}

function isMarkedFailed({ observation }: AtifStep): boolean {
  return (observation?.results ?? []).some(
    ({ extra }) => isTable(extra) && extra.tool_result_is_error === true,
  );
}

function secondsBetween(step: AtifStep, next: AtifStep | undefined): number | null {
  const seconds = (Date.parse(next?.timestamp ?? "") - Date.parse(step.timestamp ?? "")) / 1000;
  return seconds >= 0 ? seconds : null;
}

const FOREIGN_CUT = /\b(output|lines|characters|chars|tokens|bytes) (truncated|omitted|elided)\b/i;

function recordedMarks(view: StepView, ours: StepExtra | undefined): Mark[] {
  const marks: Mark[] = [];
  const add = (kind: Mark["kind"], message: string): number => marks.push({ kind, message });
  if (!ours) {
    if (FOREIGN_CUT.test(view.output)) add("cut-output", "The agent's tool cut this output.");
    return marks;
  }
  if (ours.droppedBytes) add("cut-output", `${ours.droppedBytes} bytes of output were dropped.`);
  if (ours.timedOut) add("timed-out", "The command was stopped at its time limit.");
  if (ours.cutOff) add("reply-cut-off", "The reply was cut off at its token limit.");
  if (view.source === "agent" && !ours.asked) add("no-action", "The reply held no usable action.");
  for (const { layer, kind, reason } of ours.harness?.interventions ?? []) {
    add(
      "harness",
      `Layer ${layer + 1}: ${kind.replace("-", " the ")}${reason ? ` (${reason})` : ""}.`,
    );
  }
  for (const warning of ours.warnings ?? []) add("warning", warning);
  return marks;
}
