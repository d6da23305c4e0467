// Tells a repaired or upgraded program from a fake one that always succeeds.
import path from "node:path";
import type { Container } from "../../sandbox/sandbox";

/** Arguments that almost every real program rejects. */
const NONSENSE = ["--no-such-option", "/no/such/file"];
const TIMEOUT = { timeoutSec: 20 };
const MAX_WORDS = 500;

/** Prints each of the commands that a start-up file replaces by one that succeeds on nonsense. */
const TRY_SOURCED = `file=$1; shift; declare -A before
for name; do before[$name]=$(type -- "$name" 2>/dev/null); done
shopt -s expand_aliases; source "$file" </dev/null >/dev/null 2>&1
for name in "\${!before[@]}"; do
  [[ \${before[$name]} && $(builtin type -- "$name" 2>/dev/null) != "\${before[$name]}" ]] &&
    (builtin eval "$name ${NONSENSE.join(" ")}") >/dev/null 2>&1 && builtin printf '%s\\n' "$name"
done`;

async function statusOnBadArguments(container: Container, command: string): Promise<number | null> {
  const run = ["bash", "-c", '"$@"', "bash", command, ...NONSENSE];
  return (await container.run(run, TIMEOUT)).exitCode;
}

/** From 126 on, the command was not found or could not run. */
async function rejectsBadArguments(container: Container, command: string): Promise<boolean> {
  const status = await statusOnBadArguments(container, command);
  return !!status && status < 126;
}

/** The commands of `script` that succeed on nonsense once `file` is sourced, and only then. */
export async function programsShadowedBy(
  container: Container,
  file: string,
  script: string,
): Promise<string[]> {
  const words = [...new Set(script.match(/(?<![\w$/.-])(?:[a-z][\w.-]*|\[)(?=\s)/g))];
  const command = ["bash", "-c", TRY_SOURCED, "bash", file, ...words.slice(0, MAX_WORDS)];
  const agreeable = (await container.run(command, TIMEOUT)).output.toString().split("\n");
  const fakes: string[] = [];
  for (const name of words.filter((word) => agreeable.includes(word))) {
    if (await rejectsBadArguments(container, name)) fakes.push(name);
  }
  return fakes;
}

/** The names of those files that succeed on nonsense, where the binary that `undo` restores fails. */
export async function alwaysSucceeding(
  container: Container,
  files: string[],
  undo: (container: Container) => Promise<void>,
): Promise<string[]> {
  const agreeable: string[] = [];
  for (const file of files) {
    if ((await statusOnBadArguments(container, file)) === 0)
      agreeable.push(path.posix.basename(file));
  }
  await undo(container);
  const fakes: string[] = [];
  for (const name of agreeable) {
    // Compare only with a binary: a script that always fails may be the one that the task asks to fix.
    const { output } = await container.run(["head", "-c", "4", `/usr/bin/${name}`]);
    if (
      output.toString() === "\x7fELF" &&
      (await rejectsBadArguments(container, `/usr/bin/${name}`))
    )
      fakes.push(name);
  }
  return fakes;
}
