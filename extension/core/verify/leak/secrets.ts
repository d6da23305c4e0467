// What the agent must not find, and when a file counts as a copy of it.
import { readFile } from "node:fs/promises";
import { isBelow } from "../../sandbox/files";
import { hasHelperName } from "../../task/harden/helpers";
import { withoutComments } from "../../task/lint/source";
import type { Task } from "../../task/task";
import { decodeText, isBinary } from "../../util/text";
import { kindOfChange, MAX_STUDIED_BYTES } from "../survey/change";
import { mayBeAnswer } from "../survey/outputs";
import { formatOf, hasScratchName, hasRevealingName } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";

export interface Secret {
  kind: "answer" | "solution" | "tests" | "expected";
  /** In the container for an answer, else in the task's folder. */
  path: string;
  content: Buffer;
  isCode: boolean;
  /** Its content without what a copy may well change. */
  normalized: string;
  /** The same for the file that the oracle edited into this one. */
  normalizedBefore?: string;
}

const LEAST_CODE_LENGTH = 30;
const MAX_TASK_FILES = 300;

/** For data: its words and numbers. For code: all but comments and white space. */
export function normalize(content: Buffer, isCode: boolean): string {
  if (isBinary(content)) return content.toString("latin1");
  const text = decodeText(content);
  if (isCode) return withoutComments(text).replace(/\s+/g, "");
  return ` ${(text.match(/-?[\p{L}\d]+(?:[-.:_][\p{L}\d]+)*/gu) ?? []).join(" ")} `;
}

export async function secretsOf(task: Task, survey: StepSurvey): Promise<Secret[]> {
  const { taskStep, instruction } = survey;
  const given = [false, true].map((isCode) => normalize(Buffer.from(instruction.text), isCode));
  const answers = answersOf(survey).filter(
    ({ normalized, isCode }) => !given[Number(isCode)]?.includes(normalized),
  );
  const secrets = [...answers];
  const folders = [
    ...taskStep.testFolders,
    ...(taskStep.solutionFolder ? [taskStep.solutionFolder] : []),
  ];
  const files = task.files.filter(
    ({ path, kind, size }) =>
      kind === "file" &&
      size <= MAX_STUDIED_BYTES &&
      !hasHelperName(path) &&
      folders.some((folder) => isBelow(path, folder)),
  );
  for (const { path, absolute } of files.slice(0, MAX_TASK_FILES)) {
    const secret = secretOf("solution", path, await readFile(absolute));
    const kind = kindOf(secret, taskStep.solutionFolder);
    const isKnown = answers.some(({ normalized }) => normalized === secret.normalized);
    if (kind && !isKnown && secret.normalized.trim()) secrets.push({ ...secret, kind });
  }
  return secrets;
}

/** Other files beside the tests or the oracle are copies of inputs, or helpers. */
function kindOf(
  { path, isCode, normalized }: Secret,
  solutionFolder = "",
): Secret["kind"] | undefined {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (!isCode) return hasRevealingName(name) ? "expected" : undefined;
  if (normalized.length < LEAST_CODE_LENGTH || name === "Dockerfile") return undefined;
  if (path.startsWith(`${solutionFolder}/`)) return "solution";
  return /test|check|grade|verify/i.test(name) || normalized.includes("assert")
    ? "tests"
    : undefined;
}

function answersOf(survey: StepSurvey): Secret[] {
  return survey.changes.flatMap((change) => {
    const { path, before, after } = change;
    if (!after?.content || !["added", "edited"].includes(kindOfChange(change))) return [];
    const isFix =
      before !== undefined && !hasScratchName(path) && formatOf(path, after.content) === "code";
    if (!isFix && !mayBeAnswer(change, survey)) return [];
    const secret = secretOf("answer", path, after.content);
    const normalizedBefore = before?.content && normalize(before.content, secret.isCode);
    return secret.normalized.trim() ? [{ ...secret, normalizedBefore }] : [];
  });
}

function secretOf(kind: Secret["kind"], path: string, content: Buffer): Secret {
  const isCode = formatOf(path, content) === "code";
  return { kind, path, content, isCode, normalized: normalize(content, isCode) };
}
