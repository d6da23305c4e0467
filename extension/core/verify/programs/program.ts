// The programs of the reference work that the tests may run.
import { isShellScript } from "../../task/shell";
import { sentencesAsking } from "../survey/asked";
import { type Change, kindOfChange } from "../survey/change";
import { formatOf } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";

export type Language = "python" | "shell";

export interface Program {
  path: string;
  language: Language;
  text: string;
  /** What the agent finds there, where the task is to repair it. */
  before?: string;
}

const MAX_PROGRAMS = 6;
const MAX_PROGRAM_BYTES = 64 * 1024;

export function programsOf(survey: StepSurvey): Program[] {
  const { instruction, observed, tests } = survey;
  const isAsked = (change: Change): boolean =>
    kindOfChange(change) === "edited" ||
    (change.before ? instruction.naming(change.path) : sentencesAsking(change, survey)).length > 0;
  return survey.changes
    .filter(({ path }) => observed.ran.includes(path) || (!observed.seen && tests.naming(path)))
    .filter(isAsked)
    .flatMap(({ path, before, after }): Program[] => {
      const content = after?.content;
      if (!content || content.length > MAX_PROGRAM_BYTES) return [];
      const language = languageOf(path, content);
      if (!language) return [];
      return [{ path, language, text: content.toString(), before: before?.content?.toString() }];
    })
    .slice(0, MAX_PROGRAMS);
}

export function languageOf(file: string, content: Buffer): Language | undefined {
  if (formatOf(file, content) !== "code") return undefined;
  const text = content.toString();
  if (file.endsWith(".py") || /^#!.*\bpython/.test(text)) return "python";
  const isShell = (/\.(ba)?sh$/.test(file) || text.startsWith("#!")) && isShellScript(text);
  return isShell ? "shell" : undefined;
}

/** With its newline. Empty where there is none. */
export function shebangOf(text: string): string {
  return /^#!.*\n/.exec(text)?.[0] ?? "";
}

/** A string in the program's language. A script may be run by `sh`, which lacks bash's `$'…'`. */
export function literal(language: Language, text: string): string {
  return language === "python" ? JSON.stringify(text) : `'${text.replaceAll("'", "'\\''")}'`;
}
