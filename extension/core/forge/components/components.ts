// The five parts of a task that the second selector of Envs-FORGE edits, and what it knows of them.
import * as z from "zod";
import { PARTS } from "../../propose/rewrite/parts";

export const COMPONENTS = ["instruction", "tests", "solution", "data", "environment"] as const;
export type Component = (typeof COMPONENTS)[number];

/** The chosen parts. From -1 to 1: above 0 makes the task harder, and 0 changes it but not its difficulty. */
export const strengthsSchema = z.partialRecord(z.enum(COMPONENTS), z.number().min(-1).max(1));
export type Strengths = z.infer<typeof strengthsSchema>;

/** By how much an edit at full strength lowers the log-odds of a pass. */
export type Effects = Record<Component, number>;

/** The authors' constants, which they did not calibrate. */
export const PAPER_EFFECTS: Effects = {
  instruction: 0.3,
  tests: 0.3,
  solution: 0.2,
  data: 0.2,
  environment: 0.1,
};

/** The fixed cost of editing each part. A part that the task lacks has none. */
export type Costs = Partial<Record<Component, number>>;

/** An edit of one of these brings an edit of the tests with it. */
export const NEED_TESTS: Component[] = ["instruction", "solution", "data"];

export const DOCKERFILE = "environment/Dockerfile";

/** Unset for a file of no part, such as task.toml. */
export function componentOf(file: string): Component | undefined {
  if (PARTS.instruction.test(file)) return "instruction";
  if (PARTS.tests.test(file)) return "tests";
  if (PARTS.oracle.test(file)) return "solution";
  if (file === DOCKERFILE) return "environment";
  return PARTS.fixtures.test(file) ? "data" : undefined;
}

export function partsIn(some: Strengths | Costs): Component[] {
  return COMPONENTS.filter((component) => some[component] !== undefined);
}

/** How far the edits together lower the log-odds. */
export function netEffect(strengths: Strengths, effects: Effects): number {
  return COMPONENTS.reduce((net, each) => net + effects[each] * (strengths[each] ?? 0), 0);
}

export function logit(rate: number): number {
  return Math.log(rate / (1 - rate));
}

export function sigmoid(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

/** With one win and one loss added, so that eight wins in eight do not pass for certainty. */
export function smoothed({ rate, trials }: { rate: number; trials: number }): number {
  return (rate * trials + 1) / (trials + 2);
}
