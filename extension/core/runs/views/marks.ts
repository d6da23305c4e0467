import { programsIn } from "../../task/shell";

/** As much of a step's view as its marks depend on. */
interface MarkedStep {
  number: number;
  source: string;
  command?: string;
  tools: string[];
  submits: boolean;
  output: string;
  exitCode: number | null;
  copied: boolean;
}

export interface Mark {
  kind:
    | "loop"
    | "repeated-error"
    | "cut-output"
    | "timed-out"
    | "unchecked-submit"
    | "reply-cut-off"
    | "no-action"
    | "harness"
    | "warning";
  message: string;
}

/** How many earlier commands a step is compared with. */
const MEMORY = 8;
const LOOP_LENGTH = 3;

const WRITERS = new Set(
  "rm mv cp ln mkdir rmdir touch chmod chown tee patch truncate install apply_patch".split(" "),
);
const EDIT_TOOL = /write|edit|patch|create/i;
const REDIRECTS_TO_FILE = /(?<![-=<>&2])>>?\s*(?!&|\/dev\/)[\w/.~$"']/;

/** Marks steps in order, so that it serves a live trajectory as well as a stored one. */
export class StepMarker {
  private readonly recent: MarkedStep[] = [];
  private lastWork: MarkedStep | undefined;

  marksFor(step: MarkedStep): Mark[] {
    if (step.source !== "agent" || step.copied) return [];
    const marks = this.repeats(step);
    if (step.command) this.lastWork = step;
    if (step.submits && this.lastWork && endsWithChange(this.lastWork)) {
      marks.push({
        kind: "unchecked-submit",
        message: `Submitted without checking the change of step ${this.lastWork.number}.`,
      });
    }
    if (step.submits) this.lastWork = undefined;
    return marks;
  }

  private repeats(step: MarkedStep): Mark[] {
    if (!step.command) return [];
    const sameOutput = this.recent.filter((earlier) => earlier.output === step.output);
    const same = sameOutput.filter((earlier) => earlier.command === step.command);
    const sameError = sameOutput.findLast(
      (earlier) => earlier.exitCode === step.exitCode && (step.output || same.includes(earlier)),
    );
    this.recent.push(step);
    if (this.recent.length > MEMORY) this.recent.shift();

    const marks: Mark[] = [];
    if (same.length + 1 >= LOOP_LENGTH) {
      const steps = same.map((earlier) => earlier.number).join(", ");
      marks.push({ kind: "loop", message: `The same command and output as in steps ${steps}.` });
    }
    if (step.exitCode && sameError) {
      const message = `The same error as in step ${sameError.number}.`;
      marks.push({ kind: "repeated-error", message });
    }
    return marks;
  }
}

/** A guess from the text: the last thing that the step did was to write, not to run or to read. */
function endsWithChange({ command = "", tools }: MarkedStep): boolean {
  if (EDIT_TOOL.test(tools.at(-1) ?? "")) return true;
  const withoutHeredocs = command.replace(/<<-?\s*["']?(\w+)["']?(.*)\n[\s\S]*?^\s*\1$/gm, "$2");
  const unquoted = withoutHeredocs.replace(/'[^']*'|"(?:[^"\\]|\\.)*"/g, "x");
  const last = unquoted.split(/&&|;|\n/).findLast((piece) => piece.trim()) ?? "";
  return (
    REDIRECTS_TO_FILE.test(last) ||
    programsIn(last).some(
      ({ name, args }) =>
        WRITERS.has(name) || (name === "sed" && args.some((arg) => arg.startsWith("-i"))),
    )
  );
}
