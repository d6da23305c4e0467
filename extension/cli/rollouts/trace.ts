import colors from "picocolors";
import type { Grading } from "../../core/runs/jobs/records";
import type { StepView } from "../../core/runs/views/step-view";
import type { TrajectoryView } from "../../core/runs/views/trajectory-view";
import {
  formatCause,
  formatDuration,
  formatScore,
  formatSpending,
  formatTokens,
  plural,
  printable,
  remarksOf,
  shorten,
} from "../../core/use-cases/common";
import { readTrajectoryView } from "../../core/use-cases/trajectories";
import type { CliCommand } from "../command";
import { formatFinding, formatRemarks, titled } from "../format";
import { describeFailure } from "../remedies";

const LINES_AT_EACH_END = 6;
const MOST_CHANGES = 20;

interface TraceOptions {
  json?: boolean;
  full?: boolean;
}

export function addCommands(program: CliCommand): void {
  program
    .define("trace <file>", "show an ATIF trajectory, or a trial's folder, step by step")
    .option("--full", "show long texts whole")
    .perform(async ({ workspace, operation }, file: string, options: TraceOptions) => {
      const view = await readTrajectoryView(workspace.locate(file));
      for (const message of view.warnings) operation.report({ type: "note", message });
      return { json: view, text: options.json ? "" : traceText(view, options.full ?? false) };
    });
}

function traceText(view: TrajectoryView, full: boolean): string {
  const { trial, totals, reward, failure, ending } = view;
  const harness = trial?.harness && `in the harness ${trial.harness.name}`;
  const hasModel = !trial || ["model", "recorded"].includes(trial.policy.kind);
  const summary = [
    reward !== null && `Reward ${formatScore(reward, view)}.`,
    failure && `Error ${formatCause(failure)}: ${describeFailure(failure)}`,
    trial?.finished === false && "Not finished.",
    `${plural(totals.steps, "agent step")}${ending ? ` (${ending.text})` : ""}.`,
    hasModel && formatSpending(totals),
    totals.isPartial && "Some replies were not counted.",
  ];
  return [
    colors.bold(printable([trial?.task.name, view.agent, harness].filter(Boolean).join(", "))),
    ...view.steps.map((step) => stepText(step, full)),
    ...view.gradings.map((grading) => gradingText(grading, trial?.task.path ?? ".", full)),
    ...formatRemarks(view),
    printable(summary.filter(Boolean).join(" ")),
  ].join("\n\n");
}

function excerpt(text: string, full: boolean): string {
  const lines = printable(text).trimEnd().split("\n");
  if (full) return lines.join("\n");
  const hidden = lines.length - 2 * LINES_AT_EACH_END;
  if (hidden > 1) lines.splice(LINES_AT_EACH_END, hidden, `[… ${hidden} lines; see --full …]`);
  return lines.map((line) => shorten(line, 400)).join("\n");
}

function stepText(step: StepView, full: boolean): string {
  const facts = [
    step.exitCode !== null && (step.exitCode ? colors.red : colors.green)(`exit ${step.exitCode}`),
    step.seconds !== null && formatDuration(step.seconds),
    step.promptTokens !== null &&
      `${formatTokens(step.promptTokens)} + ${formatTokens(step.completionTokens)} tokens`,
    step.copied && "copied context",
  ];
  const raw = step.harness?.raw?.output;
  const body = [
    step.reasoning && colors.dim(asReasoning(excerpt(step.reasoning, full))),
    step.message && excerpt(step.message, full),
    step.command && colors.cyan(`$ ${excerpt(step.command, full)}`),
    step.submits && colors.cyan("submit"),
    step.output && excerpt(step.output, full).replace(/^/gm, "| "),
    raw && raw !== step.output && colors.dim(excerpt(raw, full).replace(/^/gm, "raw | ")),
    ...step.marks.map((mark) => colors.yellow(`! ${printable(mark.message)}`)),
  ];
  const title = [colors.bold(`${step.number}. ${step.source}`), ...facts];
  return titled(title.filter(Boolean).join("  "), body, 3);
}

function gradingText(grading: Grading, taskPath: string, full: boolean): string {
  const { part, rewards, changes = [], output, flags } = grading;
  const scores = Object.entries(rewards ?? {}).map(([name, value]) => `${name} ${value}`);
  const shown = full ? changes : changes.slice(0, MOST_CHANGES);
  const body = [
    // The tests' own output may say that all is well.
    ...remarksOf(grading).map(({ title, text }) => colors.yellow(printable(`! ${title}: ${text}`))),
    ...shown.map((change) => printable(`${change.kind} ${change.path}`)),
    shown.length < changes.length && `[… ${changes.length - shown.length} more changes …]`,
    output && excerpt(output, full).replace(/^/gm, "| "),
    ...flags.map((flag) => formatFinding(flag, taskPath)),
  ];
  const title = printable([`Tests${part ? ` of ${part}` : ""}`, ...scores].join("  "));
  return titled(colors.bold(title), body, 3);
}

/** Without colours, a command that the model only considered would read as one that it gave. */
function asReasoning(text: string): string {
  return text.replace(/^/gm, "(thinks) ");
}
