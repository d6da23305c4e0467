// A trial with several runs of tests, as Harbor keeps a multi-step one: a folder under steps/ for each.
import path from "node:path";
import type { StepGrade } from "../../environment/grade";
import { writeJson } from "../../files/files";
import { type AtifStep, textOf } from "../trajectory/atif";
import { readTrajectory } from "../trajectory/read";
import { type Spending, totalSpending } from "../rates/statistics";
import { finalMetrics, TRAJECTORY_FILE } from "../trajectory/write";

export interface WrittenStep {
  name: string;
  folder: string;
  stepGrade: StepGrade;
  spending: Spending;
}

export function folderName(name: string): string {
  return name.replace(/[^\p{L}\p{N}_-]+/gu, "-").slice(0, 32);
}

/** Gives each leg its part of the trial's trajectory. Empty for a task of one step. */
export async function writeSteps(
  trialFolder: string,
  stepGrades: StepGrade[],
): Promise<WrittenStep[]> {
  if (stepGrades.length < 2 && !stepGrades[0]?.stepName) return [];
  const { head, steps: all } = await readTrajectory(trialFolder);
  const byInstruction = splitByInstruction(all);
  const names = new Set(stepGrades.map(({ stepName }) => stepName));
  // The legs of a Chain have no names of their own, or share them.
  const hasNames =
    names.size === stepGrades.length &&
    [...names].every((name) => name && !/[/\\]|^\.\.?$/.test(name));
  const written: WrittenStep[] = [];
  for (const [index, stepGrade] of stepGrades.entries()) {
    const name =
      (hasNames && stepGrade.stepName) ||
      `${index + 1}-${folderName(stepGrade.stepName ?? stepGrade.task)}`;
    const folder = path.join(trialFolder, "steps", name);
    const steps =
      byInstruction[index]?.map((step, place) => ({ ...step, step_id: place + 1 })) ?? [];
    const spending = totalSpending(steps.map(spendingOf));
    if (steps.length) {
      const { schema_version, session_id, agent } = head;
      const final_metrics = finalMetrics(spending, steps.length);
      const trajectory = { schema_version, session_id, agent, steps, final_metrics };
      await writeJson(path.join(folder, TRAJECTORY_FILE), trajectory);
    }
    written.push({ name, folder, stepGrade, spending });
  }
  return written;
}

function splitByInstruction(steps: AtifStep[]): (AtifStep[] | undefined)[] {
  const byInstruction: (AtifStep[] | undefined)[] = [];
  let leg = 0;
  for (const [index, step] of steps.entries()) {
    leg = step.extra?.envwright?.leg ?? leg;
    // A later leg's instruction is what the submit before it was answered with.
    const message = textOf(steps[index - 1]?.observation?.results[0]?.content);
    (byInstruction[leg] ??=
      index && step.source !== "user"
        ? [{ source: "user", timestamp: step.timestamp, message }]
        : []).push(step);
  }
  return byInstruction;
}

function spendingOf({ metrics }: AtifStep): Spending {
  return {
    promptTokens: metrics?.prompt_tokens ?? null,
    completionTokens: metrics?.completion_tokens ?? null,
    costUsd: metrics?.cost_usd ?? null,
  };
}
