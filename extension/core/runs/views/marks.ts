/** As much of a step's view as its marks depend on. */
interface MarkedStep {
  number: number;
  source: string;
  command?: string;
  output: string;
  copied: boolean;
}

export interface Mark {
  kind: "loop" | "cut-output" | "timed-out" | "reply-cut-off" | "no-action" | "harness" | "warning";
  message: string;
}

/** How many earlier commands a step is compared with. */
const MEMORY = 8;
const LOOP_LENGTH = 3;

/** Marks steps in order, so that it serves a live trajectory as well as a stored one. */
export class StepMarker {
  private readonly recent: { step: MarkedStep; isNew: boolean }[] = [];

  marksFor(step: MarkedStep): Mark[] {
    if (step.source !== "agent" || step.copied || !step.command) return [];
    const isSame = ({ step: { command, output } }: { step: MarkedStep }): boolean =>
      command === step.command && output === step.output;
    const same = this.recent.filter(isSame).map((earlier) => earlier.step.number);
    // To look again after trying something new is a check, which wins make as often as losses.
    const hasTriedMore = this.recent
      .slice(this.recent.findLastIndex(isSame) + 1)
      .some(({ isNew }) => isNew);
    this.recent.push({ step, isNew: !same.length });
    if (this.recent.length > MEMORY) this.recent.shift();
    if (same.length + 1 < LOOP_LENGTH || hasTriedMore) return [];
    return [
      { kind: "loop", message: `The same command and output as in steps ${same.join(", ")}.` },
    ];
  }
}
