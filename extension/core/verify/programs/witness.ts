// Tells a mutant from an equivalent program: by an input on which the two differ.
import type { Container, RunOptions } from "../../sandbox/sandbox";
import type { Instruction, Sentence } from "../../task/instruction";
import { quote } from "../../util/quote";
import { lineAt } from "../../util/text";
import type { Call } from "./calls";
import type { Program } from "./program";

export interface Outcome {
  status: number;
  stdout: string;
  stderr: string;
}

export interface Witness {
  command: string;
  right: Outcome;
  wrong: Outcome;
}

const MAX_INPUTS = 16;
const MAX_INPUT_LENGTH = 4000;
const SCRATCH = "/tmp/envwright-input";
const TIMED_OUT = 124;
const ADDRESS = /:\/\/|@|^localhost\b|^\d+(\.\d+){3}|:\d+$/;
const STRING = /"([^"\\\n]+)"|'([^'\\\n]+)'/g;

/** Commands that call the program as the tests did, and with their input spoiled in common ways. */
export function inputsFor(program: Program, calls: Call[], condition: string): string[] {
  const interpreter = program.language === "python" ? "python3" : "bash";
  const commandOf = ({ args, stdin, inputs }: Pick<Call, "args" | "stdin" | "inputs">): string => {
    const files = args.flatMap((_, at) => {
      const text = inputs.get(at);
      return text === undefined ? [] : `printf %s ${quote(text)} > ${SCRATCH}${at}; `;
    });
    const words = args.map((arg, at) => (inputs.get(at) === undefined ? arg : `${SCRATCH}${at}`));
    const line = [interpreter, program.path, ...words].map(quote).join(" ");
    return `${files.join("")}${stdin ? `printf %s ${quote(stdin)} | ` : ""}${line}`;
  };
  const usable = calls.filter(({ args }) => !args.some((arg) => ADDRESS.test(arg)));
  const call = usable.find(({ status }) => status === 0);
  if (!call) return [];
  const { args, stdin, inputs } = call;
  const spoil = (text: string): string[] => ["", `${text.trimEnd()}\n?\n`, `\n${text}`];
  const compared = stringsIn(condition).slice(0, 2);
  const varied = args.flatMap((arg, at) => {
    const text = inputs.get(at);
    const others = new Map([...inputs].filter(([index]) => index !== at));
    const values = inputs.has(at)
      ? [`${SCRATCH}-absent`]
      : [...compared, `${arg}?`, "", ...(/^\d+$/.test(arg) ? ["0", "-1"] : [])];
    return [
      ...values.map((value) => ({ args: args.with(at, value), stdin, inputs: others })),
      ...(text ? spoil(text) : []).map((one) => ({
        ...call,
        inputs: new Map(others).set(at, one),
      })),
    ];
  });
  const all = [
    ...varied.slice(0, MAX_INPUTS / 2),
    ...(stdin ? spoil(stdin) : []).map((one) => ({ ...call, stdin: one })),
    { ...call, args: [] },
    ...usable.toSorted((a, b) => b.status - a.status),
  ];
  return [...new Set(all.map(commandOf))]
    .filter(({ length }) => length <= MAX_INPUT_LENGTH)
    .slice(0, MAX_INPUTS);
}

/** Runs each command in the container. One that hangs has no outcome. */
export async function outcomesOf(
  container: Container,
  commands: string[],
  options: RunOptions,
): Promise<(Outcome | undefined)[]> {
  const script = `for command; do
  timeout 10 bash -c "$command" < /dev/null > ${SCRATCH}.out 2> ${SCRATCH}.err; printf '%s\\0' $?
  for file in ${SCRATCH}.{out,err}; do head -c 2000 $file | tr -d '\\0'; printf '\\0'; done
done 2> /dev/null`;
  const { output } = await container.run(["bash", "-c", script, "bash", ...commands], {
    ...options,
    timeoutSec: 60,
  });
  const fields = output.toString().split("\0").slice(0, -1);
  return commands.map((_, at) => {
    const [status, stdout = "", stderr] = fields.slice(3 * at, 3 * at + 3);
    if (stderr === undefined || Number(status) === TIMED_OUT) return undefined;
    return { status: Number(status), stdout, stderr };
  });
}

/** What is written to standard error is left out: it holds line numbers. */
export function differ(a: Outcome, b: Outcome): boolean {
  return a.status !== b.status || a.stdout !== b.stdout;
}

/**
 * Where the instruction asks for what the branch does on this input: an exit status, or a text.
 * `elsewhere` are calls of the tests that other branches answer. If one of them has that status or
 * text, the instruction may mean that case, and not this one.
 */
export function statedIn(
  { text }: Pick<Instruction, "text">,
  body: string,
  { right, wrong }: Witness,
  elsewhere: Outcome[],
): Sentence | undefined {
  const sentenceAt = (offset: number): Sentence | undefined => {
    const line = lineAt(text, offset);
    return offset < 0 ? undefined : { line, text: text.split("\n")[line - 1]?.trim() ?? "" };
  };
  const isOwnStatus =
    right.status !== 0 &&
    /exit|return|raise|error|die\b/i.test(body) &&
    !elsewhere.some(({ status }) => status === right.status);
  if (isOwnStatus && wrong.status !== right.status) {
    const status = wrong.status === 0 ? `(${right.status}|non-?zero)` : right.status;
    const words = String.raw`(\s+(with|a|an|the|of|is|be|must|should|exit|status|code))*`;
    const stated = new RegExp(
      String.raw`\b(exit(s|ing)?|status|return code)${words}[\s:=\x60*]+${status}\b(?!\.\d)`,
      "i",
    );
    const sentence = sentenceAt(text.search(stated));
    if (sentence) return sentence;
  }
  const says = (outcome: Outcome, message: string): boolean =>
    (outcome.stdout + outcome.stderr).includes(message);
  return stringsIn(body)
    .filter((message) => /\p{L}{2}/u.test(message) && says(right, message))
    .filter((message) => ![wrong, ...elsewhere].some((outcome) => says(outcome, message)))
    .flatMap((message) => ["`", '"', "'"].map((mark) => mark + message.trim() + mark))
    .map((quoted) => sentenceAt(text.indexOf(quoted)))
    .find(Boolean);
}

function stringsIn(code: string): string[] {
  return [...code.matchAll(STRING)].map((match) => match[1] ?? match[2] ?? "");
}
