import path from "node:path";
import pLimit from "p-limit";
import { loadTask, type Task } from "../../task/task";
import { describeFailure, EnvwrightError, toFailure } from "../../workspace/errors";
import type { Operation } from "../../workspace/operation";
import type { Workspace } from "../../workspace/workspace";
import { type Frontier, PAPER_SHIFTS } from "../actions";
import { givenSkills, tagSkills } from "../skills";
import { groupBy } from "../solver/problem";
import type { Exclusion, Seed } from "./plan";
import { type RateRow, readRatesFile } from "./rates-file";

/** About what the paper spent for each accepted task. */
const TYPICAL_TOKENS = 25_000;
const UNPROBED: Exclusion = { kind: "unprobed", message: "It has no pass rate yet." };

export interface SeedSources {
  /** With a rates file and no folders, the file alone says which tasks there are. */
  folders: string[];
  policy?: string;
  ratesFile?: string;
}

export interface PlanInput {
  seeds: Seed[];
  frontier: Frontier;
}

export async function gatherSeeds(
  workspace: Workspace,
  { folders, ratesFile }: SeedSources,
  operation: Operation,
): Promise<PlanInput> {
  const { target, width } = workspace.settings.forge;
  const frontier = { target, width, shifts: PAPER_SHIFTS };
  const rows = ratesFile ? await readRatesFile(workspace.resolve(ratesFile), ratesFile) : [];
  if (!folders.length)
    return { seeds: rows.map((row) => seedOfRow(row, ratesFile ?? "")), frontier };
  const byTask = new Map(rows.map((row) => [row.task, row]));
  const byName = groupBy(folders, (folder) => path.basename(folder));
  const seeds = await pLimit(8).map(folders, async (folder): Promise<Seed> => {
    operation.signal.throwIfAborted();
    const name = path.basename(folder);
    const relative = workspace.relative(folder);
    const names = { task: byName.get(name)?.length === 1 ? name : relative, path: relative };
    try {
      const task = await loadTask(folder);
      const row = byTask.get(relative) ?? byTask.get(names.task) ?? { task: name };
      const skills = row.skills
        ? givenSkills(row.skills, ratesFile ?? "")
        : await tagSkills(task, workspace.settings.forge.skills[name]);
      return {
        ...seedOfRow(row, ""),
        ...names,
        skills,
        tokens: row.tokens ?? estimateTokens(task),
      };
    } catch (error) {
      if (!(error instanceof EnvwrightError)) throw error;
      const excluded = { kind: "unreadable", message: describeFailure(toFailure(error)) } as const;
      return { ...names, skills: [], tokens: 0, excluded };
    }
  });
  return { seeds, frontier };
}

function seedOfRow({ task, passRate, skills = [], trials, tokens }: RateRow, file: string): Seed {
  return {
    task,
    skills: givenSkills(skills, file),
    tokens: tokens ?? TYPICAL_TOKENS,
    ...(passRate === undefined ? { excluded: UNPROBED } : { measured: { rate: passRate, trials } }),
  };
}

function estimateTokens(task: Task): number {
  return task.files.length ? TYPICAL_TOKENS : 0;
}
