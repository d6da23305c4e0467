// Adds to a check's findings what can be read from the tests, so that no check has to.
import { hashText } from "../files/tree";
import { kindOfFinding } from "../task/kinds";
import { readTaskText, type Task, testScriptOf } from "../task/task";
import { assertionOn } from "./assertion";
import type { CheckFinding, CheckReport } from "./check";
import { TestCode } from "./survey/test-code";

/** Lines in which tasks of one template differ, and which do not change how the tests start. */
const INCIDENTAL =
  /^(echo [^>]*|.*\b(apt(-get)?|apk|pip3?|npm|uv) (-\S+ )*(update|install|add)\b.*)?$/;

export async function enrich(report: CheckReport, task: Task): Promise<CheckReport> {
  const findings = await Promise.all(report.findings.map((finding) => enriched(finding, task)));
  return { ...report, findings };
}

async function enriched(finding: CheckFinding, task: Task): Promise<CheckFinding> {
  const { scene, assertion, template } = finding;
  const kind = kindOfFinding(finding);
  const taskStep = task.steps[scene?.stepIndex ?? 0];
  const file = scene?.mutation && "path" in scene.mutation ? scene.mutation.path : undefined;
  if (taskStep && kind === "exposed" && !template) {
    const { files } = await TestCode.read(task, taskStep);
    const script = files.find((code) => code.file === testScriptOf(task, taskStep));
    return { ...finding, template: templateOf(script?.text ?? "") };
  }
  if (!taskStep || kind !== "weak" || assertion || !file) return finding;
  return { ...finding, assertion: assertionOn(await TestCode.read(task, taskStep), file) };
}

/** `script` is a test.sh without its comments. */
export function templateOf(script: string): string {
  const lines = script
    .replaceAll("\\\n", " ")
    .split("\n")
    .map((line) => line.trim().replace(/\s+/g, " "))
    .filter((line) => !INCIDENTAL.test(line))
    .map((line) => line.replace(/ (--with|-w) \S+/g, ""));
  return hashText(lines.join("\n")).slice(0, 8);
}

/** Stands for the template of a task's grader, in all its steps. Unset where it has no test.sh. */
export async function templateOfTask(task: Task): Promise<string | undefined> {
  const scripts = task.steps.flatMap((taskStep) => testScriptOf(task, taskStep) ?? []);
  const texts = await Promise.all(scripts.map((file) => readTaskText(task, file).catch(() => "")));
  const templates = texts.map((text) => templateOf(text.replace(/^\s*#.*/gm, "")));
  return [...new Set(templates)].join("+") || undefined;
}
