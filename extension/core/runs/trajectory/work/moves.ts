// A trajectory of any agent as the shell commands that did its work.
import { parse } from "unbash";
import { isSubmit } from "../../../environment/environment";
import { isTable } from "../../../files/toml";
import { type AtifStep, type AtifToolCall, textOf } from "../atif";
import type { Trajectory } from "../read";
import { actionOfCall } from "../steps";
import { splitScript } from "../../../task/shell";
import { quote } from "../../../util/quote";
import { fileCommands, REPLACE_TEXT, REPLACE_TEXT_FUNCTION, textIn, withInput } from "./file-tools";
import { asOneProgram, isWhole, Keyboard, startsJob, stoppedAfter, type Typed } from "./keyboard";

export interface Move {
  /** One top-level command, with the wait that follows a job in the background. */
  command: string;
  /** Of the task. */
  stepIndex: number;
  /** The index of the trajectory's step. */
  turn: number;
}

export interface Work {
  moves: Move[];
  /** What the agent was shown in each turn. */
  shown: string[];
}

/** They start a new shell for each command, so that neither a folder nor a variable lasts. */
const NEW_SHELL_EACH_TIME = /codex|mini-swe|gemini|qwen|opencode/i;
const FAILED_CALL = /^\s*(<tool_use_error>|error\b|apply_patch verification failed)/i;

export function workOf(
  { head, steps }: Pick<Trajectory, "head" | "steps">,
  stepCount: number,
): Work {
  const isLasting = !NEW_SHELL_EACH_TIME.test(head.agent?.name ?? "");
  const shown = steps.map(({ observation }) =>
    (observation?.results ?? []).map(({ content }) => textOf(content)).join("\n"),
  );
  const parts: Typed[][] = [];
  let keyboard = new Keyboard();
  let called: Typed[] = [];
  const endPart = (turn: number): void => {
    // Some agents submit twice, or go on after their last submit.
    const isEmpty = !called.length && !keyboard.commands.length;
    if (isEmpty || parts.length + 1 >= stepCount) return;
    parts.push([...called, ...keyboard.end(turn)]);
    [keyboard, called] = [new Keyboard(), []];
  };
  for (const [turn, step] of steps.entries()) {
    if (step.is_copied_context) continue;
    // Harbor gives each step of a task a trajectory of its own.
    if (step.step_id === 1) endPart(turn);
    const ours = step.extra?.envwright;
    if (ours?.asked && !step.tool_calls && isSubmit(ours.asked)) endPart(turn);
    for (const call of step.tool_calls ?? []) {
      const { keystrokes, duration } = call.arguments ?? {};
      if (isSubmit(actionOfCall(call) ?? {})) endPart(turn);
      else if (typeof keystrokes === "string")
        keyboard.type(keystrokes, turn, typeof duration === "number" ? duration : 0);
      else
        called.push(
          ...commandsOf(call, step, isLasting).map((command) => ({ command, turn, waitedSec: 0 })),
        );
    }
    keyboard.show(turn, shown[turn] ?? "");
  }
  parts.push([...called, ...keyboard.end(steps.length)]);

  const moves: Move[] = [];
  for (const [stepIndex, part] of parts.entries()) {
    // Each step's oracle has a shell of its own, where the agent had one for all.
    const setUp = moves.filter((move) => move.stepIndex === stepIndex - 1 && isSetUp(move.command));
    moves.push(...setUp.map((move) => ({ ...move, stepIndex })));
    for (const { command, turn } of part.toSorted((a, b) => a.turn - b.turn))
      for (const piece of piecesOf(command)) addMove(moves, { command: piece, stepIndex, turn });
  }
  return { moves, shown };
}

/** What one shell has to run for a step of the task. */
export function commandsIn(moves: Move[], stepIndex: number): string[] {
  const commands = moves.flatMap((move) => (move.stepIndex === stepIndex ? move.command : []));
  const replacesText = commands.some((command) => command.includes(`${REPLACE_TEXT} `));
  return replacesText ? [REPLACE_TEXT_FUNCTION, ...commands] : commands;
}

/** For each step of the task, the commands that play another tool's trajectory again. */
export function foreignCommands(trajectory: Trajectory, stepCount: number): string[][] {
  const { moves } = workOf(trajectory, stepCount);
  return Array.from({ length: stepCount }, (_, stepIndex) => commandsIn(moves, stepIndex));
}

function commandsOf(call: AtifToolCall, step: AtifStep, isLasting: boolean): string[] {
  const args = call.arguments ?? {};
  const folder = textIn(args, "workdir", "cwd", "dir_path", "directory", "working_directory");
  const inPlace = (command: string): string =>
    folder ? `(\ncd ${quote(folder)} || exit\n${command}\n)` : command;
  const written = fileCommands(call);
  if (written) return hasFailed(call, step) ? [] : written.map(inPlace);
  const code = /python/i.test(call.function_name) ? textIn(args, "code") : undefined;
  if (code) return [withInput("python3 -", `${code}\n`)];

  const { command = textIn(args, "raw_action") } = actionOfCall(call) ?? {};
  if (typeof command !== "string" || !isValid(command) || String(args.is_input) === "true")
    return [];
  const { timedOut, seconds = 0 } = step.extra?.envwright ?? {};
  if (timedOut) return [stoppedAfter(command, seconds)];
  if (args.run_in_background === true || args.is_background === true)
    return [inPlace(`${asOneProgram(command)} &`), "sleep 2"];
  const changesShell = /\b(cd|export|source|exit|set|umask)\b|(^|[;&\n])\s*(\. |\w+=)/.test(
    command,
  );
  return [folder || isLasting || !changesShell ? inPlace(command) : `(\n${command}\n)`];
}

function hasFailed({ tool_call_id: id }: AtifToolCall, { observation }: AtifStep): boolean {
  const result = observation?.results.find(({ source_call_id: source }) => source === id);
  const isMarked = isTable(result?.extra) && result.extra.tool_result_is_error === true;
  return isMarked || FAILED_CALL.test(textOf(result?.content));
}

/** A malformed command cost the agent nothing, but would end a script. */
function isValid(command: string): boolean {
  return isWhole(`${command}\n`) && !parse(command).errors?.length;
}

/** Without `set -e`, `exit` and the like: the agent's later commands ran all the same. */
function piecesOf(command: string): string[] {
  if (!isValid(command)) return [];
  return splitScript(command).flatMap(({ text, role }) => (role === "control" ? [] : text));
}

function isSetUp(command: string): boolean {
  return splitScript(command).every(({ role }) => role === "setup");
}

/** A wait stays with the job that it waits for. Cut on its own, it would leave a race behind. */
function addMove(moves: Move[], move: Move): void {
  const last = moves.at(-1);
  const isWait = /^sleep [\d.]+;?$/.test(move.command);
  if (isWait && last?.stepIndex === move.stepIndex && startsJob(last.command))
    last.command += `\n${move.command}`;
  else moves.push(move);
}
