import path from "node:path";
import { type Command, forEachChild, parse, type Statement, type SyntaxNode } from "unbash";
import { SHELL_FILE } from "./harden/helpers";

/** One program that a piece of shell runs. */
export interface ProgramCall {
  name: string;
  args: string[];
}

export interface ScriptCommand {
  text: string;
  /** `setup` only prepares the shell; `control` could end it; `work` is all the rest. */
  role: "work" | "setup" | "control";
}

const SETUP = new Set(
  "cd pushd popd export declare typeset readonly unset umask shopt alias source .".split(" "),
);
const CONTROL = new Set(["set", "trap", "exit"]);
const WRAPPERS = new Set(
  "sudo env nohup nice time timeout xargs exec command setsid stdbuf".split(" "),
);

export function walk(node: SyntaxNode, visit: (node: SyntaxNode) => void): void {
  visit(node);
  forEachChild(node, (child) => {
    walk(child, visit);
  });
}

export function wordsOf(command: Command): string[] {
  const args = command.args.map((arg) => (arg.type === "Word" ? arg.value : arg.text));
  return command.name ? [command.name.value, ...args] : [];
}

/** Every program in `source`, also in pipelines, substitutions, `sudo …` and `bash -c '…'`. */
export function programsIn(source: string): ProgramCall[] {
  const calls: ProgramCall[] = [];
  walk(parse(source), (node) => {
    if (node.type === "Command") calls.push(...callsOf(wordsOf(node)));
  });
  return calls;
}

export function callsOf([program, ...args]: string[]): ProgramCall[] {
  if (program === undefined) return [];
  // A hardened grader starts its tests by way of a helper, and they are what it runs.
  if (args[0] === `/tests/${SHELL_FILE}` && args.length > 1) return callsOf(args.slice(1));
  const call = { name: path.posix.basename(program), args };
  if (WRAPPERS.has(call.name)) {
    const start = args.findIndex((arg) => !/^(-|\d|\{\}$|\w+=)/.test(arg));
    return start < 0 ? [call] : [call, ...callsOf(args.slice(start))];
  }
  const flag = args.findIndex((arg) => /^-\w*c$/.test(arg));
  const inline = ["bash", "sh"].includes(call.name) && flag >= 0 ? args[flag + 1] : undefined;
  return inline ? [call, ...programsIn(inline)] : [call];
}

/**
 * Programs that wait for keys, each with the arguments under which it does not. Pagers such as `man`
 * and `less` are not among them: without a terminal they print, and end.
 */
const FULL_SCREEN: [program: RegExp, unless?: RegExp][] = [
  [/^n?vim?$/, /(^| )((-c |\+)([^|]*\| *)*(wq|x|q)a?!?( |$)|-[eE] ?-?s\b.* (-c |\+))/],
  [/^emacs$/, /(^| )--?(batch|script)\b/],
  [/^top$/, /^(?=(.* )?-\w*b)(.* )?-\w*n/],
  [/^gdb$/, /(^| )--?batch\b/],
  [
    /^tmux$/,
    /^(-[LSf] \S+ )*(new(-session)? (.* )?-\w*d|(?!new |new-session|new$|a |a$|attach)[a-z])/,
  ],
  [/^screen$/, /(^| )-(d ?-?m|X|ls|list|wipe)/],
  [/^passwd$/, /(^| )(-[deluSnxwi]|--(stdin|delete|expire|lock|unlock|status))\b/],
  [/^(nano|htop|watch|telnet)$/],
];
const PROMPTS_WHEN_BARE = /^(python[\d.]*|node|irb|bash|sh|su|sqlite3|psql|mysql|R|coqtop)$/;

/** Whether a command waits for keys, as an editor or an interpreter's prompt does. */
export function needsTerminal(command: string): boolean {
  const calls = programsIn(command);
  return calls.some(({ name, args }, index) => {
    if (args.includes("--version") || args.includes("--help")) return false;
    const fullScreen = FULL_SCREEN.find(([program]) => program.test(name));
    if (fullScreen) return !fullScreen[1]?.test(args.join(" "));
    if (name === "tail") {
      const ends = /&\s*$/.test(command) || calls[index - 1]?.name === "timeout";
      return args.some((arg) => /^-\w*f/i.test(arg)) && !ends;
    }
    const isBare = args.length <= Number(name === "sqlite3") && !/[<|]/.test(command);
    return isBare && PROMPTS_WHEN_BARE.test(name);
  });
}

export function isShellScript(source: string): boolean {
  return !source.startsWith("#!") || /^#!.*\b(ba|da)?sh\b/.test(source);
}

/** The top-level commands of a script. A heredoc, a loop or a pipeline is one command. */
export function splitScript(source: string): ScriptCommand[] {
  return placedCommands(source).map(({ text, role }) => ({ text, role }));
}

/** As `splitScript`, each with its offset in `source`. */
export function placedCommands(source: string): (ScriptCommand & { start: number })[] {
  const spans: { start: number; end: number; role: ScriptCommand["role"] }[] = [];
  for (const statement of parse(source).commands) {
    const previous = spans.at(-1);
    const end = endWithHeredocs(statement);
    if (previous && statement.pos < previous.end) {
      // This command lies between a heredoc's operator and its body, so they stay together.
      previous.end = Math.max(previous.end, end);
    } else {
      spans.push({ start: statement.pos, end, role: roleOf(statement.command) });
    }
  }
  return spans.map(({ start, end, role }) => ({
    text: source.slice(start, end).trim(),
    role,
    start,
  }));
}

function endWithHeredocs(statement: Statement): number {
  let end = statement.end;
  walk(statement, (node) => {
    if (node.type === "HereDoc") end = Math.max(end, node.closing?.end ?? node.body.end);
  });
  return end;
}

function roleOf(node: Statement["command"]): ScriptCommand["role"] {
  if (node.type === "Function") return "setup";
  if (node.type === "AndOr") {
    const roles = node.commands.map(roleOf);
    return roles.includes("work") ? "work" : (roles[0] ?? "work");
  }
  if (node.type !== "Command") return "work";
  if (!node.name) return node.redirects.length ? "work" : "setup";
  if (CONTROL.has(node.name.value)) return "control";
  return SETUP.has(node.name.value) ? "setup" : "work";
}
