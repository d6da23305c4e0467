// A Stage as a shell file. Its commands are typed one by one, since it shares the agent's shell.
import { parse } from "unbash";
import { EnvwrightError } from "../errors/errors";
import { isShellScript, placedCommands, walk } from "../task/shell";
import { lineAt, shorten } from "../util/text";
import type { StageAction } from "./layers/stage";

/** The options that scripts set out of habit. Left on, they would end or clutter the agent's shell. */
const STRICT_MODE =
  /^set(\s+[-+](?=\w)[eEuvx]*(o\s+(errexit|errtrace|nounset|pipefail|xtrace))?)+\s*;?$/;
const ERREXIT = /\s([-+])(\w*e|\w*o\s+errexit)/g;

/** `file` is only named, in the actions and in errors. */
export function readStageFile(text: string, file: string): StageAction[] {
  const source = text.replace(/\r\n?/g, "\n");
  const refuse = (message: string, remedy: string, offset = 0): EnvwrightError =>
    new EnvwrightError("invalid-harness", message, remedy, { file, line: lineAt(source, offset) });
  if (!isShellScript(source))
    throw refuse("A Stage must be a shell script.", "Call the other language from a heredoc.");
  const fault = syntaxFaultIn(source);
  if (fault) throw refuse(`This is not valid shell: ${fault.message}.`, "Correct it.", fault.pos);

  const actions: StageAction[] = [];
  let mayFail = false;
  for (const { text: command, role, start } of placedCommands(source)) {
    if (/^exit(\s+0)?\s*;?$/.test(command)) break;
    if (STRICT_MODE.test(command)) {
      for (const [, sign] of command.matchAll(ERREXIT)) mayFail = sign === "+";
    } else if (role === "control" && !/^(exit\b|set\s+(--\s|[-+]a\s*;?$))/.test(command)) {
      throw refuse(
        `"${shorten(command, 80)}" would stay in force in the agent's shell.`,
        "Remove it, or put it in ( … ) with the commands that need it.",
        start,
      );
    } else {
      actions.push({ action: { command }, file, line: lineAt(source, start), mayFail });
    }
  }
  return actions;
}

function syntaxFaultIn(source: string): { message: string; pos: number } | undefined {
  const script = parse(source);
  let fault: ReturnType<typeof syntaxFaultIn> = script.errors?.[0];
  walk(script, (node) => {
    if (node.type === "HereDoc" && !node.closing)
      fault ??= { message: "a heredoc is never closed", pos: node.pos };
  });
  return fault;
}

interface StageText {
  commands: unknown[];
  /** The indexes of those that may fail. */
  mayFail?: number[];
  /** Where the commands come from. */
  comment?: string;
}

/** Undefined for actions that a shell file cannot hold, such as those of a remote environment. */
export function writeStageFile({ commands, mayFail = [], comment }: StageText): string | undefined {
  if (!commands.every((command) => typeof command === "string")) return undefined;
  const blocks = commands.map((command, index) =>
    mayFail.includes(index)
      ? `set +e # The next command may fail.\n${command}\nset -e`
      : command.trim(),
  );
  const text = [
    "#!/bin/bash",
    // A job's name is text from elsewhere, and must not end its comment.
    ...(comment ? [`# ${comment.replace(/\p{Cc}/gu, " ")}`] : []),
    "# Runs in the agent's shell before its first turn. A command that fails ends the Stage.",
    "",
    ...blocks.map((block) => (block.includes("\n") ? `${block}\n` : block)),
  ].join("\n");
  try {
    // Alone, so that a quote which one command leaves open cannot take in the next.
    for (const command of commands) readStageFile(`${command}\n`, "");
    return text.includes("\r") ? undefined : `${text.trimEnd()}\n`;
  } catch {
    return undefined;
  }
}
