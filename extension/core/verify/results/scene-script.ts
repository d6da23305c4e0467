// A scenario as a shell script, for a person to read and to run from the start of its step.
import { SOLVE_SCRIPT } from "../../task/oracle";
import { quote } from "../../util/quote";
import type { Scenario } from "../experiment/scenario";
import { zeroDigestsCommand } from "../mutants/digests";

type Mutation = NonNullable<Scenario["mutation"]>;

export const DOING_NOTHING = "# Do nothing.";

const SAVED = "/tmp/envwright-before";
const LETTERS = "abcdefghijklmnopqrstuvwxyz";

/** Unset where the scenario's mutation cannot be put in shell. */
export function scriptOf(scene: Scenario): string | undefined {
  const { stepIndex, removed, script, solved, mutation, rollout } = scene;
  const change = mutation ? commandsFor(mutation) : [];
  if (!change) return undefined;
  const lines = [
    ...(removed ? [`rm -rf -- ${removed.map(quote).join(" ")}`] : []),
    // As in the scenario, its `cd` and `exit` must not reach the oracle.
    ...(script ? [solved ? `(\n${script}\n)` : script] : []),
    ...(mutation?.kind === "undo" ? [save(quote(mutation.path))] : []),
    ...(solved ? [rollout ? replay(rollout[stepIndex]) : `bash ${SOLVE_SCRIPT}`] : []),
    ...change,
  ];
  return lines.join("\n") || DOING_NOTHING;
}

/** An agent's command may be malformed, which must not spoil the next. */
function replay(commands: string[] = []): string {
  return ["(", ...commands.map((command) => `eval ${quote(command)} < /dev/null`), ":", ")"].join(
    "\n",
  );
}

function save(file: string): string {
  return `[ ! -e ${file} ] || cp -a ${file} ${SAVED}`;
}

function commandsFor(mutation: Mutation): string[] | undefined {
  if (mutation.kind === "stop") return mutation.commands.map(stop);
  if (mutation.kind === "script") return [mutation.script];
  const file = "path" in mutation ? quote(mutation.path) : "";
  if (mutation.kind === "write") return [`printf %s ${quote(mutation.text)} > ${file}`];
  if (mutation.kind === "copy") return [`cat ${quote(mutation.from)} > ${file}`];
  if (mutation.kind === "empty") return [`: > ${file}`];
  if (mutation.kind === "halve") return [`truncate -s $(($(wc -c < ${file}) / 2)) ${file}`];
  if (mutation.kind === "chmod") return [`chmod ${mutation.mode.toString(8)} ${file}`];
  if (mutation.kind === "undo")
    return [`rm -rf ${file}`, `[ ! -e ${SAVED} ] || mv ${SAVED} ${file}`];
  if (mutation.kind === "scramble")
    return [`sed -i '1{/^#!/b};y/${LETTERS}/${LETTERS.slice(13)}${LETTERS.slice(0, 13)}/' ${file}`];
  if (mutation.kind === "zero-digests") return [zeroDigestsCommand(mutation.path)];
  if (mutation.kind !== "replace") return undefined;
  const { offset, from, to } = mutation;
  const parts = [
    `head -c ${offset} ${file}`,
    printBytes(to),
    `tail -c +${offset + from.length + 1} ${file}`,
  ];
  return [`{ ${parts.join("; ")}; } > ${SAVED}`, `cat ${SAVED} > ${file}; rm ${SAVED}`];
}

/** Each character of `latin1` is one byte. */
function printBytes(latin1: string): string {
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `printf -- '${latin1.replace(/[^ -~]|['\\%]/g, octal)}'`;
}

function stop(command: string): string {
  return `for p in /proc/[0-9]*; do [ "$(xargs -0 < $p/cmdline)" != ${quote(command)} ] || kill -9 \${p#/proc/}; done 2> /dev/null`;
}
