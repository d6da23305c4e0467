// GitHub's workflow commands, which show each finding at its line in a pull request.
import path from "node:path";
import { TASK_FILE } from "../../task/config";
import { printable } from "../../util/text";
import { gapOf, openFindings, type Verification } from "../results/verdict";

interface Annotation {
  isError: boolean;
  title: string;
  message: string;
  file?: string;
  line?: number;
}

/** Paths are absolute, since GitHub's runner makes them relative to the repository. */
export function annotationsReport(
  root: string,
  verifications: Verification[],
  strict: boolean,
): string {
  return verifications
    .flatMap((verification) =>
      annotationsOf(verification, strict).map(({ isError, title, message, file, line = 1 }) => {
        const place = path.resolve(root, verification.path, file ?? TASK_FILE);
        const properties = `file=${escapeProperty(place)},line=${line},title=${escapeProperty(title)}`;
        return `::${isError ? "error" : "warning"} ${properties}::${escapeData(message)}\n`;
      }),
    )
    .join("");
}

function annotationsOf(verification: Verification, strict: boolean): Annotation[] {
  const gap = gapOf(verification);
  return [
    ...openFindings(verification).map(({ severity, kind, rule, message, fix, file, line }) => ({
      isError: strict || severity === "fail",
      title: `${kind}: ${rule}`,
      message: `${message}\n${fix}`,
      file,
      line,
    })),
    ...verification.checks
      .filter(({ status }) => status === "error")
      .map(({ name, message }) => ({ isError: true, title: `${name} could not run`, message })),
    ...(gap ? [{ isError: strict, title: `partial: ${gap.name}`, message: gap.message }] : []),
  ];
}

/** A line break in a task's text would otherwise start a command of its own. */
function escapeData(text: string): string {
  return printable(text).replace(/[%\r\n]/g, encodeURIComponent);
}

function escapeProperty(text: string): string {
  return escapeData(text).replace(/[:,]/g, encodeURIComponent);
}
