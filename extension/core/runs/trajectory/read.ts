import { realpath, stat } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../../errors/errors";
import {
  exists,
  isInside,
  parseJson,
  readText,
  subfolders,
  unlessMissing,
} from "../../files/files";
import { isTable } from "../../files/toml";
import {
  type AtifHead,
  atifHeadSchema,
  type AtifStep,
  atifStepSchema,
  KNOWN_VERSIONS,
} from "./atif";
import { parseLeniently } from "./lenient";
import { OPEN_STEPS, TRAJECTORY_FILE } from "./write";

/** A little under the longest string that Node can hold. */
const MAX_FILE_BYTES = 500 * 1024 ** 2;
const MOST_WARNINGS = 200;

export interface Trajectory {
  file: string;
  head: AtifHead;
  /** With those of its continuations. */
  steps: AtifStep[];
  warnings: string[];
}

/** Reads an ATIF file with its continuations, or all the trajectories of a trial's folder. */
export async function readTrajectory(target: string): Promise<Trajectory> {
  const [first, ...others] = await trajectoryFiles(target);
  if (!first) {
    throw new EnvwrightError(
      "no-trajectory",
      `There is no trajectory at ${target}.`,
      `Name an ATIF file, or a trial's folder that holds ${TRAJECTORY_FILE}.`,
    );
  }
  const whole = await readContinued(first, new Set());
  for (const file of others) append(whole, await readContinued(file, new Set()));
  const hidden = whole.warnings.splice(MOST_WARNINGS).length;
  if (hidden) whole.warnings.push(`There are ${hidden} more warnings.`);
  return whole;
}

async function trajectoryFiles(target: string): Promise<string[]> {
  const stats = await unlessMissing(stat(target));
  if (!stats?.isDirectory()) return stats ? [target] : [];
  const whole = path.join(target, TRAJECTORY_FILE);
  if (await exists(whole)) return [whole];
  // Harbor gives each part of a multi-step task a trajectory of its own.
  const parts: { file: string; began: string }[] = [];
  for (const folder of await subfolders(path.join(target, "steps"))) {
    const file = path.join(folder, TRAJECTORY_FILE);
    if (await exists(file))
      parts.push({ file, began: (await readOne(file)).steps[0]?.timestamp ?? "" });
  }
  return parts
    .sort((a, b) => Date.parse(a.began) - Date.parse(b.began) || 0)
    .map(({ file }) => file);
}

function append(whole: Trajectory, next: Trajectory): void {
  whole.steps = whole.steps.concat(next.steps);
  const name = path.relative(path.dirname(whole.file), next.file);
  whole.warnings = whole.warnings.concat(next.warnings.map((warning) => `${name}: ${warning}`));
}

async function readContinued(file: string, seen: Set<string>): Promise<Trajectory> {
  seen.add(await realpath(file));
  const trajectory = await readOne(file);
  const reference = trajectory.head.continued_trajectory_ref;
  if (!reference) return trajectory;
  const folder = await realpath(path.dirname(file));
  const skip = (why: string): Trajectory => {
    trajectory.warnings.push(`continued_trajectory_ref: ${reference} ${why}, and is not shown.`);
    return trajectory;
  };
  const nextFile = await realpath(path.resolve(folder, reference)).catch(() => undefined);
  if (!nextFile) return skip("is missing");
  if (!isInside(folder, nextFile)) return skip("lies outside this folder");
  if (seen.has(nextFile)) return skip("leads in a circle");
  const next = await readContinued(nextFile, seen).catch(() => undefined);
  if (!next) return skip("cannot be read");
  append(trajectory, next);
  // The totals of a continuation include what came before it.
  trajectory.head.final_metrics = next.head.final_metrics ?? trajectory.head.final_metrics;
  return trajectory;
}

async function readOne(file: string): Promise<Trajectory> {
  if ((await stat(file)).size > MAX_FILE_BYTES) {
    throw new EnvwrightError(
      "too-large",
      `This trajectory is over ${MAX_FILE_BYTES / 1024 ** 2} MiB.`,
      "Split it into continuations, or drop its token ids and log probabilities.",
      { file },
    );
  }
  const warnings: string[] = [];
  const data = parseOrSalvage(await readText(file), file, warnings);
  if (!isTable(data) || !Array.isArray(data.steps)) {
    throw new EnvwrightError(
      "not-a-trajectory",
      'This is not an ATIF trajectory: it has no list of "steps".',
      `Name a file such as a trial's ${TRAJECTORY_FILE}.`,
      { file },
    );
  }
  const { steps: rawSteps, ...rest } = data;
  const head = parseLeniently(atifHeadSchema, rest, (field, problem) => {
    warnings.push(`${field}: ${problem}. It is left out.`);
  });
  if (head?.schema_version && !KNOWN_VERSIONS.test(head.schema_version)) {
    warnings.push(`schema_version: ${head.schema_version} is not known. Some fields may not show.`);
  }
  if (!head?.agent?.name) warnings.push("agent.name: this required field is missing.");
  if (!rawSteps.length) warnings.push("steps: the list is empty.");
  const steps = rawSteps.map((step, index) => readStep(step, index + 1, warnings));
  return { file, head: head ?? {}, steps, warnings };
}

/** Our own files have a step on each line, so one whose writer died can be read up to there. */
function parseOrSalvage(text: string, file: string, warnings: string[]): unknown {
  try {
    return parseJson(text, file);
  } catch (error) {
    const lines = text.split("\n");
    if (!lines[0]?.endsWith(OPEN_STEPS)) throw error;
    // A torn write spoils the last line, and may leave a piece of the old ending after it.
    for (const dropped of [1, 2, 3]) {
      try {
        const data: unknown = JSON.parse(`${lines.slice(0, -dropped).join("\n")}]}`);
        warnings.push("The file ends in the middle of a step, which is not shown.");
        return data;
      } catch {
        continue;
      }
    }
    throw error;
  }
}

function readStep(raw: unknown, number: number, warnings: string[]): AtifStep {
  const named = new Set<string>();
  const warn = (field: string, problem: string): void => {
    if (!named.has(field)) warnings.push(`Step ${number}${field && `, ${field}`}: ${problem}.`);
    named.add(field);
  };
  const step = parseLeniently(atifStepSchema, raw, warn);
  if (!step) return {};
  for (const field of ["step_id", "source", "message"] as const) {
    if ((step[field] ?? null) === null) warn(field, "this required field is missing");
  }
  if (step.step_id !== number) warn("step_id", `expected ${number}`);
  if (step.timestamp && Number.isNaN(Date.parse(step.timestamp))) warn("timestamp", "not a time");
  const callIds = new Set(step.tool_calls?.map((call) => call.tool_call_id));
  if (step.observation?.results.some(({ source_call_id: id }) => id && !callIds.has(id))) {
    warn("observation.results.source_call_id", "names no tool call of this step");
  }
  return step;
}
