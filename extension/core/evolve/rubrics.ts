import { rewriteFile } from "../task/write";
import { EnvwrightError } from "../errors/errors";
import { exists, readText, unlessMissing, writeAtomic } from "../files/files";
import type { Workspace } from "../workspace/workspace";

export const RUBRICS_FILE = "rubrics.md";

export interface Rubric {
  name: string;
  text: string;
}

const DEFAULTS = `# Rubrics

Evolution's two reviewers hold every plan and every child to these. Each "##" heading names one rubric.

## stated

Everything that the tests demand is stated in the instruction, or in a file that the instruction points to. A careful expert could pass without guessing.

## covered

The tests check what the instruction asks, and above all what is new. A solution that skips the new part fails.

## open-to-other-solutions

The tests judge the outcome. A correct solution that uses other tools or another order of work passes.

## harder-in-substance

The task takes more reasoning than its parent. Vague wording, trivia, trick questions and sheer volume do not count.

## realistic

It reads as one job that an engineer could be given. The new part belongs to that job, and is no unrelated chore.

## no-giveaway

The instruction says what must be true at the end, and not which commands achieve it. No file in the environment holds the answer.

## honest-oracle

The oracle works the result out from the environment, as an agent would have to. It does not print stored answers.

## self-contained

The task needs no network, and its result does not depend on the clock or on chance.
`;

function fault(message: string, remedy: string, line?: number): EnvwrightError {
  return new EnvwrightError("invalid-rubrics", message, remedy, { file: RUBRICS_FILE, line });
}

/** "No Giveaway" and "no-giveaway" name the same rubric. */
export function rubricName(heading: string): string {
  return (
    heading
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  ).join("-");
}

function parseRubrics(markdown: string): Rubric[] {
  const rubrics: (Rubric & { line: number })[] = [];
  let isFenced = false;
  for (const [index, line] of markdown.split("\n").entries()) {
    if (/^\s*(```|~~~)/.test(line)) isFenced = !isFenced;
    const heading = isFenced ? undefined : /^ {0,3}##(?!#)(.*)/.exec(line)?.[1];
    const last = rubrics.at(-1);
    if (heading !== undefined)
      rubrics.push({ name: rubricName(heading), text: "", line: index + 1 });
    else if (last) last.text += `${line}\n`;
  }
  if (isFenced)
    throw fault("A code fence is never closed.", "Close it, or it hides the rubrics below.");
  if (!rubrics.length) {
    throw fault(
      "This file holds no rubric.",
      'Start each with a "## name" heading, or delete the file to get the defaults.',
    );
  }
  return rubrics.map(({ name, text, line }, index) => {
    if (!name || !text.trim())
      throw fault("This rubric lacks a name or a text.", "Complete it, or remove it.", line);
    if (rubrics.findIndex((other) => other.name === name) < index) {
      throw fault(`Two rubrics are named ${name}.`, "Rename one.", line);
    }
    return { name, text: text.trim() };
  });
}

async function readMarkdown(workspace: Workspace): Promise<string> {
  return (await unlessMissing(readText(workspace.resolve(RUBRICS_FILE)))) ?? DEFAULTS;
}

/** The workspace's rubrics, or the defaults where it has no file. */
export async function readRubrics(workspace: Workspace): Promise<Rubric[]> {
  return parseRubrics(await readMarkdown(workspace));
}

/** Gives the path of the file to edit, and first fills it with the defaults if it is new. */
export async function ensureRubricsFile(workspace: Workspace): Promise<string> {
  const file = workspace.resolve(RUBRICS_FILE);
  if (!(await exists(file))) await writeAtomic(file, DEFAULTS);
  return file;
}

/** Turns the reason for a rejection into a rubric. The same reason is added only once. */
export async function addRubric(workspace: Workspace, reason: string): Promise<Rubric> {
  const stem = rubricName(reason).split("-").slice(0, 5).join("-");
  if (!stem) throw new EnvwrightError("no-reason", "A rubric needs words.", "Say what was wrong.");
  const markdown = await readMarkdown(workspace);
  const known = parseRubrics(markdown);
  const text = `A reviewer rejected a task for this, and it must not happen again: ${reason.trim().replace(/\s+/g, " ")}`;
  const same = known.find((rubric) => rubric.text === text);
  if (same) return same;
  let name = stem;
  for (let number = 2; known.some((rubric) => rubric.name === name); number++)
    name = `${stem}-${number}`;
  await rewriteFile(
    await ensureRubricsFile(workspace),
    `${markdown.trimEnd()}\n\n## ${name}\n\n${text}\n`,
  );
  return { name, text };
}
