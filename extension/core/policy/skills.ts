// Skills: advice for a model policy, one Markdown file each, which people may edit or write.
import { readdir, realpath } from "node:fs/promises";
import path from "node:path";
import { parseDocument, stringify } from "yaml";
import * as z from "zod";
import { EnvwrightError } from "../errors/errors";
import { isInside, readText, unlessMissing } from "../files/files";
import { compareText } from "../util/text";
import type { Workspace } from "../workspace/workspace";

export const SKILLS_FOLDER = "skills";
/** Before a policy's name, it stands for that policy with the workspace's skills. */
export const WITH_SKILLS = "skills+";

const MOST_CHARACTERS = 16_000;
const FRONT_MATTER = /^---[ \t]*\n([\s\S]*?)^---[ \t]*$/m;

const originSchema = z.object({
  /** Such as "model-written (gpt-5)". */
  author: z.string().optional(),
  /** The task and the two trials that it was learned from, relative to the workspace. */
  task: z.string().optional(),
  /** Finds that task again after a move, also in another clone. */
  taskHash: z.string().optional(),
  win: z.string().optional(),
  loss: z.string().optional(),
});

export type SkillOrigin = z.infer<typeof originSchema>;

export interface Skill extends SkillOrigin {
  /** Relative to the workspace. */
  path: string;
  title: string;
  /** What the policy reads: the file without its front matter. */
  text: string;
}

export interface Lesson {
  title: string;
  when: string;
  advice: string;
}

export function formatSkill({ title, when, advice }: Lesson, origin: SkillOrigin): string {
  const head = `---\n${stringify(origin, { lineWidth: 0 })}---`;
  return `${[head, `# ${title}`, "## When to use", when, "## What to do", advice].join("\n\n")}\n`;
}

/** Links are passed over, since a skill's text goes to a model. */
export async function readSkills(workspace: Workspace): Promise<Skill[]> {
  const folder = await unlessMissing(realpath(workspace.resolve(SKILLS_FOLDER)));
  if (!folder) return [];
  if (!isInside(await realpath(workspace.root), folder)) {
    throw new EnvwrightError(
      "path-leaves-folder",
      `${SKILLS_FOLDER} is a link to a folder outside the workspace.`,
      "Copy the skills into the workspace.",
    );
  }
  const entries = (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? [];
  const files = entries
    .filter((entry) => entry.isFile() && /^(?!\.|readme\.md$).*\.md$/i.test(entry.name))
    .map((entry) => `${SKILLS_FOLDER}/${entry.name}`)
    .sort(compareText);
  const skills: Skill[] = [];
  for (const file of files) skills.push(parseSkill(await readText(workspace.resolve(file)), file));
  return skills.filter(({ text }) => text);
}

export function parseSkill(source: string, file: string): Skill {
  const whole = source.replace(/\r\n?/g, "\n").trim();
  const head = whole.startsWith("---") ? FRONT_MATTER.exec(whole) : null;
  const text = whole.slice(head?.[0].length ?? 0).trim();
  if (text.length > MOST_CHARACTERS) {
    throw new EnvwrightError(
      "too-large",
      `This skill has over ${MOST_CHARACTERS} characters, which would crowd out the task.`,
      `Shorten it, split it, or move it out of ${SKILLS_FOLDER}/.`,
      { file },
    );
  }
  const title = /^#[^\S\n]+(.+)/m.exec(text)?.[1]?.trim() ?? path.parse(file).name;
  return { ...originOf(head?.[1] ?? "", file), path: file, title, text };
}

/** A fault here is not passed over: `task` keeps a skill's own task out of a held-out test. */
function originOf(frontMatter: string, file: string): SkillOrigin {
  const document = parseDocument(frontMatter);
  const [fault] = document.errors;
  const origin = fault ? undefined : originSchema.safeParse(document.toJS() ?? {}).data;
  if (origin) return origin;
  throw new EnvwrightError(
    "invalid-skill",
    "The lines between the two --- cannot be read.",
    'Write each like "task: tasks/rotate-logs", or remove them.',
    { file, line: 1 + (fault?.linePos?.[0].line ?? 1) },
  );
}
