// A wrapper hands the work to a program that the image already holds.
import path from "node:path";
import { hasWord } from "../../task/instruction";
import { hasRevealingName } from "../survey/paths";
import { isOfTheTask } from "../survey/own-files";
import type { StepSurvey } from "../survey/survey";
import { languageOf, literal, type Program, shebangOf } from "./program";

export interface Wrapper {
  program: Program;
  reference: string;
  text: string;
  /** The instruction offers the reference, and does not ask for its replacement. */
  isDoubtful: boolean;
}

const MAX_WRAPPERS = 2;
const REPLACES =
  /\b(re-?(implement|write|create)|port (it|this|the)|translate|replacement|from scratch|(without|not|never) (call|us|invok|run|wrap|import|execut))/i;

type Seen = Pick<StepSurvey, "instruction" | "start" | "changes" | "observed">;

export function wrappersFor(programs: Program[], survey: Seen): Wrapper[] {
  const { instruction, start, changes, observed } = survey;
  const isToReplace = instruction.says(REPLACES);
  const isNamed = (file: string): boolean => instruction.naming(file).length > 0;
  const isLikely = (file: string): boolean =>
    observed.ran.includes(file) ||
    (isOfTheTask(file, []) && (hasRevealingName(file) || (isToReplace && isNamed(file))));
  return start.files
    .filter((file) => isLikely(file.path) && !changes.some((one) => one.path === file.path))
    .flatMap(({ path: reference, content }) => {
      const command = commandFor(reference, content);
      if (!command) return [];
      // What the work uses is a library. What uses the work is a driver, and would call itself.
      const isRelated = programs.some(
        ({ path: file, text }) =>
          hasWord(text, path.posix.parse(reference).name) ||
          content.includes(path.posix.basename(file)) ||
          new RegExp(
            `\\b(import|from) .*\\b${path.posix.parse(file).name.replace(/\W/g, ".")}\\b`,
          ).test(content.toString()),
      );
      if (isRelated || /\/__init__\.py$/.test(reference)) return [];
      const isDoubtful = isNamed(reference) && !isToReplace;
      return programs.map((program) => ({
        program,
        reference,
        text: wrapperText(program, command),
        isDoubtful,
      }));
    })
    .slice(0, MAX_WRAPPERS);
}

function commandFor(file: string, content: Buffer): string[] | undefined {
  const language = languageOf(file, content);
  if (language) return [language === "python" ? "python3" : "bash", file];
  const start = content.toString("latin1", 0, 4);
  if (start === "\x7fELF") return [file];
  const interpreter = shebangOf(content.toString()).slice(2).trim();
  return interpreter ? [...interpreter.split(/\s+/), file] : undefined;
}

/** It gives up if it is started from within itself, by a reference that comes round to it. */
function wrapperText({ language, text }: Program, command: string[]): string {
  const words = command.map((word) => literal(language, word));
  const once = 'if os.environ.get("WRAPPED"): sys.exit(1)\nos.environ["WRAPPED"] = "1"';
  const body =
    language === "shell"
      ? `[ -z "$WRAPPED" ] || exit 1\nWRAPPED=1 exec ${words.join(" ")} "$@"`
      : command[0] === "python3"
        ? `import runpy\nglobals().update(runpy.run_path(${words.slice(1).join("")}, run_name=__name__))`
        : `import os, sys\n${once}\ncommand = [${words.join(", ")}]\nos.execvp(command[0], command + sys.argv[1:])`;
  return `${shebangOf(text)}${body}\n`;
}
