import * as z from "zod";
import { validate } from "../files/files";
import { isTable } from "../files/toml";
import { TASK_FILE } from "../task/config";
import { hasFile, readTaskText, tagsOf, type Task } from "../task/task";
import { escapeRegExp, lineAt } from "../util/text";
import { SETTINGS_FILE } from "../workspace/settings";
import { type ActionName, ACTIONS } from "./actions";
import type { ForgeDetails } from "./details";
import { SKILL_WORDS } from "./skill-words";

export interface SkillTag {
  skill: string;
  /** Where the tag comes from. `word` is unset where a person set the tag. */
  evidence: { file: string; line?: number; word?: string };
}

const PATTERNS = Object.entries(SKILL_WORDS).map(([skill, words]) => {
  const choices = words.split(", ").map(escapeRegExp).join("|");
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}_])(?:${choices})(?![\\p{L}\\p{N}_])`, "iu");
  return { skill, pattern };
});

export function normalizeSkill(skill: string): string {
  return skill.normalize("NFKC").trim().toLowerCase();
}

export function givenSkills(skills: string[], file: string): SkillTag[] {
  const names = new Set(skills.map(normalizeSkill).filter(Boolean));
  return [...names].map((skill) => ({ skill, evidence: { file } }));
}

const ownSkillsSchema = z.object({ skills: z.array(z.string()).optional() });

/** The workspace's list for the task, else the task's own list, else what its words suggest. */
export async function tagSkills(task: Task, fromSettings?: string[]): Promise<SkillTag[]> {
  if (fromSettings) return givenSkills(fromSettings, SETTINGS_FILE);
  const { envwright } = task.config.metadata;
  const own = isTable(envwright) && validate(ownSkillsSchema, envwright, TASK_FILE).skills;
  return own ? givenSkills(own, TASK_FILE) : detectSkills(task);
}

async function detectSkills(task: Task): Promise<SkillTag[]> {
  const files = task.steps
    .flatMap((taskStep) => [
      taskStep.instructionFile,
      `${taskStep.solutionFolder ?? "solution"}/solve.sh`,
    ])
    .filter((file) => hasFile(task, file));
  const texts = await Promise.all(
    // A shebang says nothing about the task.
    files.map(async (file) => ({
      file,
      text: (await readTaskText(task, file)).replace(/^#!.*/, ""),
    })),
  );
  const labels = tagsOf(task.config).map((tag) => tag.replace(/[-_]/g, " "));
  return PATTERNS.flatMap(({ skill, pattern }): SkillTag[] => {
    for (const { file, text } of texts) {
      const match = pattern.exec(text);
      if (match) {
        return [{ skill, evidence: { file, line: lineAt(text, match.index), word: match[0] } }];
      }
    }
    const word = labels.find((label) => pattern.test(label) || label === skill.replace(/_/g, " "));
    return word ? [{ skill, evidence: { file: TASK_FILE, word } }] : [];
  });
}

const DROPPED_BY_REDUCE = new Set(["systemd", "docker", "scheduling", "concurrency", "atomicity"]);

function addableSkills(action: ActionName): string[] {
  const { projection, direction } = ACTIONS[action];
  if (direction === "breadth") return ["alternate_fixture", "neighboring_constraint"];
  return projection === "reduce"
    ? ["file_level_simulation", "deterministic_fixture"]
    : ["edge_cases", "structured_output", "deterministic_sorting"];
}

/** The skills that a child must have, and those that it may have. */
export function skillsUnder(
  action: ActionName,
  tags: SkillTag[],
): { required: string[]; optional: string[] } {
  const skills = tags.map(({ skill }) => skill);
  const reduces = ACTIONS[action].projection === "reduce";
  const required = skills.filter((skill) => !(reduces && DROPPED_BY_REDUCE.has(skill)));
  const optional = [...skills, ...addableSkills(action)].filter(
    (skill) => !required.includes(skill),
  );
  return { required, optional };
}

/** How the skills that a child `has` differ from its parent's `tags`. */
export function skillChanges(tags: SkillTag[], has: string[]): ForgeDetails["skills"] {
  const own = tags.map(({ skill }) => skill);
  return {
    keep: has.filter((skill) => own.includes(skill)),
    add: has.filter((skill) => !own.includes(skill)),
    drop: own.filter((skill) => !has.includes(skill)),
  };
}
