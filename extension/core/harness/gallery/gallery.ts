import path from "node:path";
import * as z from "zod";
import { oracleCommands } from "../../task/oracle";
import { type ScriptCommand } from "../../task/shell";
import { quote } from "../../util/quote";
import type { Task } from "../../task/task";
import { EnvwrightError } from "../../errors/errors";
import { plural } from "../../util/text";
import { CONTRACTS } from "./contracts";
import {
  defineEntry,
  type GalleryEntry,
  type GalleryItem,
  number,
  type Piece,
  text,
} from "./entry";

const count = z.number().int().min(1);

const ENTRIES: GalleryEntry[] = [
  ...CONTRACTS,
  defineEntry(
    { id: "move-file", kind: "stage", description: "Moves a file, so the agent has to find it." },
    { from: text("Its path in the container."), to: text("Its new path.") },
    ({ from, to }) => {
      const folder = to.endsWith("/") ? to : path.posix.dirname(to);
      const command = `mkdir -p -- ${quote(folder)} && mv -- ${quote(from)} ${quote(to)}`;
      return { kind: "stage", commands: [command] };
    },
  ),
  defineEntry(
    { id: "first-steps", kind: "stage", description: "Does the first steps of the oracle." },
    { steps: number("How many of its commands.", count, 1) },
    async ({ steps }, task) => ({
      kind: "stage",
      commands: await firstSteps(task, steps),
      comment: "The first commands of the oracle.",
    }),
  ),
  defineEntry(
    { id: "step-budget", kind: "budget", description: "Limits the turns of an episode." },
    { steps: number("The most turns, a submit included.", count) },
    ({ steps }) => ({ kind: "budget", maxSteps: steps }),
  ),
  defineEntry(
    { id: "chain-task", kind: "chain", description: "Adds a second task. Both must pass." },
    { task: text("Its folder.") },
    ({ task }) => ({ kind: "chain", task }),
  ),
];

export const GALLERY: GalleryItem[] = ENTRIES.map(({ id, kind, description, parameters }) => ({
  id,
  kind,
  description,
  parameters,
}));

/** An entry's name, with values for its parameters. They may be typed, or text. */
export interface GalleryChoice {
  id: string;
  values: Record<string, unknown>;
}

export async function buildPiece(choice: GalleryChoice, task?: Task): Promise<Piece> {
  const entry = ENTRIES.find(({ id }) => id === choice.id);
  if (entry) return entry.build(choice.values, task);
  throw new EnvwrightError(
    "unknown-layer",
    `The gallery has no "${choice.id}".`,
    `Choose one of: ${ENTRIES.map(({ id }) => id).join(", ")}.`,
  );
}

/**
 * The beginnings of the oracle that a Stage can run: the first has one working command, the next
 * two, and so on. They stop short of the last one, and of any that needs the solution's files.
 */
export async function oraclePrefixes(task: Task): Promise<string[][]> {
  const [taskStep] = task.steps;
  const commands: ScriptCommand[] = taskStep?.solutionFolder
    ? await oracleCommands(task, taskStep)
    : [];
  const ends = commands.flatMap(({ role }, index) => (role === "work" ? index + 1 : []));
  return ends
    .slice(0, -1)
    .map((end) => commands.slice(0, end).map((command) => command.text))
    .filter((prefix) => !prefix.some((command) => /(?<![\w./-])\/solution\b/.test(command)));
}

async function firstSteps(task: Task | undefined, steps: number): Promise<string[]> {
  if (!task) {
    throw new EnvwrightError(
      "no-task",
      "first-steps needs to know the harness's task.",
      'Set "task" in harness.json to the path of its folder.',
    );
  }
  const prefixes = await oraclePrefixes(task);
  const prefix = prefixes[steps - 1];
  if (prefix) return prefix;
  throw new EnvwrightError(
    "invalid-parameter",
    `first-steps: a Stage can do ${plural(prefixes.length, "step")} of ${task.name}'s oracle.`,
    "It must leave the last one to the agent, and cannot read /solution. Ask for fewer.",
  );
}
