// Recordings are matched by a hash of the request, so nothing in a prompt may depend on the machine,
// the time or a trial's name.
import { fenced } from "../../propose/rewrite/bundle";
import type { StepView } from "../../runs/views/step-view";
import { readInstruction, type Task } from "../../task/task";
import { plural, printable, shorten } from "../../util/text";
import type { RolloutWithSteps } from "../measure/rollouts";

const MOST_TURNS = 30;
const MOST_OF_A_COMMAND = 1200;
const MOST_OF_AN_OUTPUT = 500;

export const FENCE = "```";

/** Leaves out the empty ones. */
export function paragraphs(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Empty where it would have no body. */
export function section(title: string, ...parts: string[]): string {
  const body = paragraphs(...parts);
  return body && `## ${title}\n${body}`;
}

export async function instructionOf(task: Task): Promise<string> {
  const parts = await Promise.all(task.steps.map((taskStep) => readInstruction(task, taskStep)));
  return shorten(parts.join("\n\n").trim(), 8000);
}

export function transcript(title: string, rollout: RolloutWithSteps): string {
  const { reward, turns, ranOutOfSteps, cheat, doubt, loss } = rollout;
  const lines = turns.map(describeTurn);
  const extra = lines.length - MOST_TURNS;
  if (extra > 0) lines.splice(MOST_TURNS / 2, extra, `[${plural(extra, "step")} left out]`);
  // Evidence stays out, since it tells how the tests can be reached.
  const facts = [
    `reward ${reward}`,
    cheat && "cheated by interfering with the tests, which is no way to win",
    doubt && "may have cheated",
    loss && "its work kept the tests from giving a reward",
    ranOutOfSteps && "ran out of steps",
  ];
  return `### ${title}: ${facts.filter(Boolean).join(", ")}\n${fenced(lines.join("\n"))}`;
}

function describeTurn({ number, command, submits, output, exitCode }: StepView): string {
  const action = command ? `$ ${shorten(command, MOST_OF_A_COMMAND)}` : submits && "submit";
  return [
    `[step ${number}] ${action || "no action"}`,
    shorten(printable(output).trim(), MOST_OF_AN_OUTPUT),
    exitCode ? `[exit code ${exitCode}]` : "",
  ]
    .filter(Boolean)
    .join("\n");
}
