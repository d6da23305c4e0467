// A stub gives one recorded answer, whatever it is asked.
import path from "node:path";
import { hasWord, namesPath } from "../../task/instruction";
import { formatOf } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";
import type { Call } from "./calls";
import { literal, type Program, shebangOf } from "./program";

export interface Stub {
  program: Program;
  text: string;
  /** The files that it writes. */
  results: string[];
  /** What the real program reads, to end "it ignores…". */
  input: string;
  /** Nothing says that it has to work on other data than the image's. */
  isDoubtful: boolean;
}

const FOR_OTHER_DATA =
  /\b(any|other|different|new|future|unseen|hidden|arbitrary)\b[^.\n]{0,30}\b(inputs?|files?|data(sets?)?|logs?|exports?)\b|\bhard-?cod|\breusable\b/i;

type Seen = Pick<StepSurvey, "instruction" | "start" | "changes">;

/** Unset for a program without input, which a stub would rightly do the work of. */
export function stubFor(program: Program, calls: Call[], survey: Seen): Stub | undefined {
  const call = calls.find(({ status }) => status === 0) ?? calls[0];
  if (!call) return undefined;
  const given = calls.map((one) => givenInput(program, one)).find(Boolean);
  const input = given ?? fileRead(program, call, survey);
  if (!input) return undefined;
  const isDoubtful =
    !given && program.before === undefined && !survey.instruction.says(FOR_OTHER_DATA);
  const results = call.written.map((file) => file.path);
  return { program, text: stubText(program, call), results, input, isDoubtful };
}

function givenInput({ text }: Program, call: Call): string | undefined {
  if (call.stdin.trim()) return "its standard input";
  // An option, a subcommand or the place for the result is no data.
  const isData = (arg: string, at: number): boolean =>
    !isWritten(call, arg) && (call.inputs.has(at) || !(/^-\D/.test(arg) || hasWord(text, arg)));
  return call.args.some(isData) ? "its arguments" : undefined;
}

function isWritten({ cwd, written }: Call, arg: string): boolean {
  return written.some((file) => file.path === path.posix.resolve(cwd, arg));
}

function fileRead({ text }: Program, call: Call, { start, changes }: Seen): string | undefined {
  const files = [
    ...start.files.filter(({ isSystem }) => !isSystem),
    ...changes.flatMap(({ after }) => after ?? []),
  ];
  return files.find(
    ({ path: file, content }) =>
      content?.length &&
      // A quoted "hosts" or "group" is far more often a key than the file of that name in /etc.
      text.includes(/^\/etc\/\w+$/.test(file) ? file : path.posix.basename(file)) &&
      namesPath(text, file) &&
      formatOf(file, content) !== "code" &&
      !isWritten(call, file),
  )?.path;
}

function stubText({ language, text }: Program, call: Call): string {
  const isPython = language === "python";
  const say = (value: string): string => literal(language, value);
  const placeOf = (file: string): string => {
    const at = call.args.findIndex((arg) => path.posix.resolve(call.cwd, arg) === file);
    if (at >= 0) return isPython ? `sys.argv[${at + 1}]` : `"\${${at + 1}}"`;
    // The tests may work in another folder each time.
    const relative = path.posix.relative(call.cwd, file);
    return say(relative.startsWith("..") || text.includes(file) ? file : relative);
  };
  const lines = isPython
    ? [
        "import os, sys",
        ...call.written.flatMap((file) => [
          `os.makedirs(os.path.dirname(${placeOf(file.path)}) or ".", exist_ok=True)`,
          `with open(${placeOf(file.path)}, "wb") as file: file.write(${say(file.text)}.encode())`,
        ]),
        call.stdout && `sys.stdout.write(${say(call.stdout)})`,
        call.stderr && `sys.stderr.write(${say(call.stderr)})`,
        `sys.exit(${call.status})`,
      ]
    : [
        ...call.written.flatMap((file) => [
          `mkdir -p "$(dirname ${placeOf(file.path)})"`,
          `printf %s ${say(file.text)} > ${placeOf(file.path)}`,
        ]),
        call.stdout && `printf %s ${say(call.stdout)}`,
        call.stderr && `printf %s ${say(call.stderr)} >&2`,
        `exit ${call.status}`,
      ];
  return `${shebangOf(text)}${lines.filter(Boolean).join("\n")}\n`;
}
