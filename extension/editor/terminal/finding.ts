import { lastLines, printable, shorten } from "../../core/use-cases/common";
import { startShellAfterScript } from "../../core/use-cases/terminal";
import { hasWork } from "../../core/use-cases/verdicts";
import type { App } from "../app";
import { loadSaved } from "../tasks/pick";
import { pickFinding } from "../verify/pick-finding";
import { describeGrade } from "./commands";
import { openShell } from "./container-shell";
import { dim } from "./text";

const MOST_CHARACTERS = 20_000;

/** The script comes from a stored result, and so runs nowhere but in the task's own container. */
export async function playFinding(app: App, ...args: unknown[]): Promise<void> {
  const title = "Play a Finding's Script";
  const { project, folder, finding } = await pickFinding(app, args, title, hasWork);
  const [runtime, task] = [await project.runtime(), await loadSaved(folder)];
  await openShell(`after the script of ${finding.rule}`, async (operation) => {
    const { ran, grade, ...session } = await startShellAfterScript(
      runtime,
      task,
      finding,
      operation,
    );
    const transcript = [
      dim("The script:"),
      printable(shorten(finding.script ?? "", MOST_CHARACTERS)).trimEnd(),
      dim(
        `It ended with exit code ${ran.exitCode ?? "unknown"}${ran.output.trim() ? ", and printed:" : "."}`,
      ),
      printable(lastLines(ran.output, 40)),
      dim("Then the tests ran:"),
      describeGrade(grade),
    ];
    return { ...session, transcript: transcript.filter(Boolean).join("\n") };
  });
}
