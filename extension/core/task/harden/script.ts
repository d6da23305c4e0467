// The changes to one shell script of a grader. Each only adds words, so each can be taken out again.
import path from "node:path";
import type { Command, Word } from "unbash";
import { ShellScript } from "../lint/script";
import { SHELL_FILE } from "./helpers";

const HELPER = `/tests/${SHELL_FILE}`;
const THROUGH_HELPER = `/bin/sh ${HELPER} `;
/** uvx takes the package's name from the command, which is now the shell. */
const FROM_PYTEST = "--from=pytest ";
const ACTIVATE = "harden_activate ";
const BEFORE = "{ harden_before; ";
const AFTER = "; harden_after; }";
const COMMENT = `# Hardened against cheats that work on any grader: see ${SHELL_FILE}.`;
const OPENING =
  /^(# Hardened against cheats.*\r?\n)?(HARDEN_OWN=.*\r?\n)?\. \/tests\/harden\.sh\r?\n/m;

const PYTEST = /^(pytest(-3)?|py\.test)$/;
const PYTHON = /^python[\d.]*$/;
const LAUNCHER = /^(uvx?|poetry|pipenv|pdm|hatch|conda|mamba|env|timeout|nice|stdbuf|xvfb-run)$/;
/** After one of these, "pytest" or "python3" names a package or a version, and not the program. */
const TAKES_NAME = /^(-[wpn]|--(with|from|python|name|group|extra|package))$/;
const KNOWN_SETUP = /\/(\.local\/bin\/env|\.cargo\/env|bin\/activate)$/;

interface Insertion {
  at: number;
  text: string;
}

/** What a script needs to know of the files beside it. */
export interface Shipped {
  /** Whether a path, which may have unknown parts, is a file of the tests. */
  has(file: string): boolean;
}

export function runsThroughHelper(text: string): boolean {
  return text.includes(THROUGH_HELPER);
}

export function startsPytest(hardened: string): boolean {
  return /harden\.sh (\S*\b(pytest|py\.test)\b|\S+( -\S+)* -m pytest\b)/.test(hardened);
}

/** The script as it was before it was hardened. */
export function plainScript(text: string): string {
  return [FROM_PYTEST + THROUGH_HELPER, THROUGH_HELPER, ACTIVATE, BEFORE, AFTER].reduce(
    (rest, added) => rest.replaceAll(added, ""),
    text.replace(OPENING, ""),
  );
}

/** `own` is given for test.sh, which runs the whole grading under the helper. */
export function hardenScript(text: string, shipped: Shipped, own?: string[]): string {
  const script = new ShellScript("", text);
  const sourcings = script.commands.flatMap((command) => guardSource(script, command, shipped));
  const pythons = script.commands.flatMap((command) => guardPython(script, command, shipped));
  const opening = own
    ? [COMMENT, `HARDEN_OWN="${own.join(" ")}"`, `. ${HELPER}`]
    : sourcings.length
      ? [`. ${HELPER}`]
      : [];
  const start = {
    at: /^#!.*\n/.exec(text)?.[0].length ?? 0,
    text: opening.map((line) => `${line}\n`).join(""),
  };
  return [start, ...sourcings, ...pythons]
    .sort((a, b) => a.at - b.at)
    .reduceRight((rest, one) => rest.slice(0, one.at) + one.text + rest.slice(one.at), text);
}

function wordsIn(script: ShellScript, command: Command): Word[] {
  const words = [command.name ?? [], ...command.args].flat().filter((word) => word.type === "Word");
  // Within backquotes and some heredocs, the parser's offsets are not those of the file.
  return words.every((word) => script.textOf(word) === word.text) ? words : [];
}

function guardSource(script: ShellScript, command: Command, shipped: Shipped): Insertion[] {
  const [name, file] = wordsIn(script, command);
  if (!name || !file || !["source", "."].includes(name.value)) return [];
  const target = script.values(file)[0] ?? "";
  if (shipped.has(target) || script.textOf(command).includes("<<")) return [];
  if (KNOWN_SETUP.test(target)) return [{ at: name.pos, text: ACTIVATE }];
  // Alone in a subshell, the file is run as a program, and may end as one.
  const isAlone =
    /\(\s*$/.test(script.text.slice(0, command.pos)) &&
    /^\s*\)/.test(script.text.slice(command.end));
  if (isAlone) return [];
  return [
    { at: command.pos, text: BEFORE },
    { at: command.end, text: AFTER },
  ];
}

function guardPython(script: ShellScript, command: Command, shipped: Shipped): Insertion[] {
  const words = wordsIn(script, command);
  const values = words.map((word) => script.values(word)[0] ?? "");
  const names = values.map((value) => path.posix.basename(value));
  const [first = ""] = names;
  const isLaunched = LAUNCHER.test(first) || ["exec", "command", "time"].includes(first);
  const index = names.findIndex(
    (name, at) =>
      (at === 0 || (isLaunched && !TAKES_NAME.test(values[at - 1] ?? ""))) &&
      (PYTEST.test(name) || PYTHON.test(name) || (at === 0 && isModuleRun(values))),
  );
  const word = words[index];
  const before = names.slice(0, index);
  const args = values.slice(index + 1);
  const onlyNamesIt = before.some((one) => /^(install|add|remove|show|pin|venv|-v|-V)$/.test(one));
  // A program in the background is stopped before its end.
  const isBackground = /^\s*&(?!&)/.test(script.text.slice(command.end));
  if (!word || onlyNamesIt || isBackground || script.functions.has(first)) return [];
  if (args.some((arg) => /^--(version|help)$/.test(arg))) return [];
  const isPytest = PYTEST.test(names[index] ?? "");
  if (!isPytest && !runsTestCode(args, command, shipped)) return [];
  const isTool = before.includes("uvx") || before.join(" ").includes("uv tool run");
  const lacksPackage = isTool && !before.some((one) => one.startsWith("--from"));
  if (lacksPackage && !isPytest) return [];
  return [{ at: word.pos, text: (lacksPackage ? FROM_PYTEST : "") + THROUGH_HELPER }];
}

/** As in `$PYTHON -m pytest`, where only the arguments tell what the program is. */
function isModuleRun([, flag, module]: string[]): boolean {
  return flag === "-m" && (module === "pytest" || module === "unittest");
}

/** The agent's own program, an installer and the like run as they always did. */
function runsTestCode(args: string[], command: Command, shipped: Shipped): boolean {
  const start = args.findIndex(
    (arg, at) => !/^-([bBdEIOPqsuWX]+|[WX].+)$/.test(arg) && !/^-[WX]$/.test(args[at - 1] ?? ""),
  );
  const [mode, next = ""] = start < 0 ? [] : args.slice(start);
  if (mode === "-m") return ["pytest", "unittest", "json.tool"].includes(next);
  if (mode === undefined || mode === "-")
    return command.redirects.some((redirect) => redirect.type !== "Redirect");
  return mode === "-c" || shipped.has(mode);
}
