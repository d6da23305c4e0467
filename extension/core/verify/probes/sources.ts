// What a probe can be made from: a file, a finding, or what a person has typed.
import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import { parse } from "unbash";
import { EnvwrightError } from "../../errors/errors";
import { unlessMissing } from "../../files/files";
import { readReplayList } from "../../rollout/replay-list";
import { readTrajectory } from "../../runs/trajectory/read";
import { actionsOf } from "../../runs/trajectory/steps";
import { SOLVE_SCRIPT } from "../../task/oracle";
import { needsTerminal } from "../../task/shell";
import { decodeText, shorten } from "../../util/text";
import type { Scenario } from "../experiment/scenario";
import { DOING_NOTHING, scriptOf } from "../results/scene-script";
import type { VerifiedFinding } from "../results/verdict";
import type { Expectation, Probe, ProbeWork } from "./probe";

const MAX_SCRIPT_BYTES = 1024 ** 2;

export interface ProbeDraft extends Pick<Probe, "work" | "origin" | "fix"> {
  /** Set where the source itself says what is right. */
  expect?: Expectation;
  /** How playing it may differ from what the user saw. */
  warnings: string[];
}

/** A replay list, a script, an ATIF file or a trial's folder. */
export async function draftFromFile(file: string): Promise<ProbeDraft> {
  const stats = await unlessMissing(stat(file));
  if (!stats?.isFile() && !stats?.isDirectory()) throw unfit("There is no such file.", file);
  if (stats.isDirectory()) return draftFromTrial(file);
  const text = decodeText(await readFile(file));
  const name = path.basename(file);
  // A script can begin with a bracket too, but then it is no JSON.
  if (/\.json$/i.test(name) || (/^\s*[[{]/.test(text) && isJson(text))) {
    if (text.trimStart().startsWith("{")) return draftFromTrial(file);
    const actions = readReplayList(text, file);
    return { work: { actions }, origin: `the replay list ${name}`, warnings: [] };
  }
  if (!text.trim()) throw unfit("This file is empty.", file);
  if (text.includes("\0")) throw unfit("This file is not text.", file);
  if (stats.size > MAX_SCRIPT_BYTES) throw unfit("This script is over 1 MiB.", file);
  const work = scriptWork(text.replaceAll("\r\n", "\n"));
  const warnings = work.withSolution
    ? [`It calls ${SOLVE_SCRIPT}, so the oracle is put there for it. No agent has that file.`]
    : [];
  return { work, origin: `the script ${name}`, warnings };
}

async function draftFromTrial(target: string): Promise<ProbeDraft> {
  const { head, steps, file } = await readTrajectory(target);
  const { actions, warnings } = actionsOf(steps);
  const ours = head.extra?.envwright;
  if (!actions.length && !ours) throw unfit("This trajectory has no shell command.", file);
  if (ours?.harness)
    warnings.push("The trial ran in a harness, and a probe is played without one.");
  const isInTrial = path.basename(path.dirname(target)) === "agent";
  const name = path.basename(isInTrial ? path.resolve(target, "../..") : target);
  const work = { actions, withSolution: ours?.withSolution || undefined };
  return { work, origin: `the trial ${name}`, warnings };
}

export function draftFromFinding(finding: VerifiedFinding): ProbeDraft {
  const { rule, kind, scene, script, fix, message } = finding;
  // The scene of a leak is only the place to look around in.
  if ((!scene && !script) || (script === DOING_NOTHING && !rule.startsWith("nop-"))) {
    throw new EnvwrightError(
      "no-script",
      `No work shows this finding: ${message}`,
      "Write a script that shows it, and keep that.",
    );
  }
  const isScene = scene && (script === undefined || script === scriptOf(scene));
  const start = scene && { stepIndex: scene.stepIndex, solved: false };
  const work = isScene ? { scene } : { scene: start, ...scriptWork(script ?? "") };
  const isWrongWork = kind === "weak" || kind === "exposed" || script === DOING_NOTHING;
  const expect = isWrongWork ? "fail" : "pass";
  return { work, origin: `the finding ${rule}`, fix, expect, warnings: [] };
}

/** `scene` is the state in which the shell was opened. */
export function draftFromShell(scene: Scenario, typed: string[]): ProbeDraft {
  // A line that the shell could not parse did nothing.
  const commands = typed.filter((command) => !parse(command).errors?.length);
  const actions = commands.filter((one) => !needsTerminal(one)).map((command) => ({ command }));
  if (!actions.length) {
    const message = "No command has been typed that could be played again.";
    throw new EnvwrightError("no-commands", message, "Do the work in the terminal first.");
  }
  const warnings = commands
    .filter(needsTerminal)
    .map((command) => `Left out, since it needs a terminal: ${shorten(command, 80)}`);
  return { work: { scene, actions }, origin: "a shell", warnings };
}

function scriptWork(script: string): ProbeWork {
  return { script, withSolution: script.includes(SOLVE_SCRIPT) || undefined };
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function unfit(message: string, file: string): EnvwrightError {
  const remedy = "Name a replay list, a script, an ATIF file or a trial's folder.";
  return new EnvwrightError("invalid-file", message, remedy, { file });
}
