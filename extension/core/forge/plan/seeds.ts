import path from "node:path";
import pLimit from "p-limit";
import { describeFailure, toFailure } from "../../errors/errors";
import { hasCode } from "../../model/faults";
import { measuredOf, ratedPolicy } from "../../propose/measure/rates";
import { estimateTokens, TYPICAL_TOKENS } from "../../propose/rewrite/bundle";
import { listJobs } from "../../runs/jobs/jobs";
import { ratesOfPolicy } from "../../runs/rates/choose-policy";
import { type Rate, readRates } from "../../runs/rates/rates";
import { wilson } from "../../runs/rates/statistics";
import { formatErrorCauses } from "../../runs/wording";
import { loadTask, type Task } from "../../task/task";
import { TaskTracker } from "../../task/tracker";
import { groupBy } from "../../util/group";
import type { Operation } from "../../util/operation";
import { plural } from "../../util/text";
import { judgeWith } from "../../verify/earned/read";
import { readVerification } from "../../verify/results/read";
import { decisiveCheck, type Verification } from "../../verify/results/verdict";
import { Waivers } from "../../verify/results/waivers";
import type { Workspace } from "../../workspace/workspace";
import { PAPER_SHIFTS } from "../actions";
import { costsOf } from "../components/costs";
import { readPairs } from "../measure/pairs";
import { calibrationOf, constantsOf } from "../measure/refit";
import { givenSkills, tagSkills } from "../skills";
import { pathsByFormerName } from "./names";
import type { Exclusion, PlanInput, Seed } from "./plan";
import { type RateRow, readRatesFile } from "./rates-file";

export interface SeedSources {
  /** With a rates file and no folders, the file alone says which tasks there are. */
  folders: string[];
  policy?: string;
  ratesFile?: string;
  /** Use the paper's shifts and effects even where there are pairs to refit them from. */
  paperShifts?: boolean;
}

type Eligibility = Pick<Seed, "measured" | "excluded">;
type Loaded = { seed: Seed; task?: Task; verification?: Verification };

const UNPROBED: Exclusion = { kind: "unprobed", message: "It has no pass rate yet." };

export async function gatherSeeds(
  workspace: Workspace,
  sources: SeedSources,
  operation: Operation,
): Promise<PlanInput> {
  const { target, width } = workspace.settings.forge;
  const tracker = await TaskTracker.read(workspace, sources.folders);
  const renamed = pathsByFormerName(tracker);
  const loaded = await loadSeeds(workspace, sources.folders, renamed, operation.signal);
  if (sources.ratesFile !== undefined) {
    const rows = await readRatesFile(workspace.resolve(sources.ratesFile), sources.ratesFile);
    const seeds = withRows(loaded, rows, renamed, sources.ratesFile, operation);
    return {
      seeds: await withJudgements(workspace, seeds, loaded, new Map(), operation.signal),
      frontier: { target, width, shifts: PAPER_SHIFTS },
      calibration: calibrationOf([]),
    };
  }
  const jobs = await listJobs(workspace);
  const tasks = loaded.flatMap(({ task }) => task ?? []);
  const all = await readRates(workspace, tasks, jobs, tracker);
  const { policy, rates } = await choosePolicy(workspace, all, sources.policy, operation);
  const byPath = new Map(rates.map((rate) => [rate.task.path, rate]));
  const seeds = loaded.map(({ seed }) =>
    withEligibility(seed, eligibilityOf(byPath.get(seed.path ?? ""))),
  );
  const pairs = policy === undefined ? [] : await readPairs(workspace, policy, jobs, tracker);
  const calibration = calibrationOf(pairs, sources.paperShifts);
  return {
    seeds: await withJudgements(workspace, seeds, loaded, byPath, operation.signal),
    frontier: { target, width, ...constantsOf(calibration) },
    policy: ratedPolicy(policy, rates),
    calibration,
  };
}

/** Whose rates a plan uses where none is named: the one model policy with runs, else the settings' policy. */
export async function defaultPolicyOf(
  workspace: Workspace,
  rates: Rate[],
): Promise<string | undefined> {
  const find = async (spec?: string): Promise<Rate | undefined> =>
    (await ratesOfPolicy(workspace, rates, spec).catch(() => undefined))?.rates[0];
  const { policy } = (await find()) ?? (await find(workspace.settings.run.policy)) ?? {};
  // A simulated policy never stands in for models that have run.
  return policy?.kind === "model" || !hasModel(rates) ? policy?.name : undefined;
}

function hasModel(rates: Rate[]): boolean {
  return rates.some(({ policy, harness }) => policy.kind === "model" && !harness);
}

/** Where no model has run and there is no default, every task is simply unprobed. */
async function choosePolicy(
  workspace: Workspace,
  all: Rate[],
  spec: string | undefined,
  operation: Operation,
): Promise<{ policy?: string; rates: Rate[] }> {
  try {
    return await ratesOfPolicy(workspace, all, spec ?? (await defaultPolicyOf(workspace, all)));
  } catch (error) {
    if (hasModel(all) || !hasCode(error, "which-policy")) throw error;
    const { failure } = error;
    if (all.length)
      operation.report({ type: "note", message: describeFailure(failure), action: failure.action });
    return { rates: [] };
  }
}

async function loadSeeds(
  workspace: Workspace,
  folders: string[],
  renamed: Map<string, string>,
  signal: AbortSignal,
): Promise<Loaded[]> {
  const byName = groupBy(folders, (folder) => path.basename(folder));
  const ownSkills = new Map(
    Object.entries(workspace.settings.forge.skills).map(([name, skills]) => [
      renamed.get(name) ?? name,
      skills,
    ]),
  );
  const waivers = await Waivers.read(workspace);
  return pLimit(8).map(folders, async (folder): Promise<Loaded> => {
    signal.throwIfAborted();
    const [name, relative] = [path.basename(folder), workspace.relative(folder)];
    const names = { task: byName.get(name)?.length === 1 ? name : relative, path: relative };
    try {
      const task = await loadTask(folder);
      const skills = await tagSkills(task, ownSkills.get(name) ?? ownSkills.get(relative));
      const verification = await readVerification(workspace, folder, task, waivers);
      const excluded = failedVerification(verification);
      const [tokens, costs] = [estimateTokens(task), await costsOf(task)];
      return { task, verification, seed: { ...names, skills, tokens, costs, excluded } };
    } catch (error) {
      const excluded = { kind: "unreadable", message: describeFailure(toFailure(error)) } as const;
      return { seed: { ...names, skills: [], tokens: 0, excluded } };
    }
  });
}

function failedVerification(verification?: Verification): Exclusion | undefined {
  if (verification?.verdict !== "failed" || verification.isStale) return undefined;
  const message = `It fails verification. ${decisiveCheck(verification)?.message ?? ""}`;
  return { kind: "failed", message };
}

/** A task that is broken says so, whatever its rate. */
function withEligibility(seed: Seed, { measured, excluded }: Eligibility): Seed {
  return { ...seed, measured, excluded: seed.excluded ?? excluded };
}

/** Sets aside each task whose rate is not earned. `seeds` are in the order of `loaded`. */
function withJudgements(
  workspace: Workspace,
  seeds: Seed[],
  loaded: Loaded[],
  rates: Map<string, Rate>,
  signal: AbortSignal,
): Promise<Seed[]> {
  return pLimit(8).map(seeds, async (seed, index) => {
    signal.throwIfAborted();
    const { task, verification } = loaded[index] ?? {};
    const trials = rates.get(seed.path ?? "")?.trials ?? [];
    if (!task || !(seed.measured ?? trials.length)) return seed;
    const rate = { passRate: seed.measured?.rate ?? null, trials };
    const judgement = await judgeWith(workspace, task, rate, verification);
    const { verdict: kind, message } = judgement;
    return kind === "repair-first" && seed.excluded?.kind !== "failed"
      ? { ...seed, judgement, excluded: { kind, message } }
      : { ...seed, judgement };
  });
}

function eligibilityOf(rate?: Rate): Eligibility {
  const measured = measuredOf(rate);
  if (measured) return { measured };
  const unprobed = (message: string): Eligibility => ({ excluded: { ...UNPROBED, message } });
  if (rate?.count) return unprobed("Its rewards lie outside 0 to 1, so they give no pass rate.");
  if (rate?.errors) return unprobed(`Its rollouts gave only errors: ${formatErrorCauses(rate)}.`);
  if (!rate?.staleTrials.length) return { excluded: UNPROBED };
  return {
    excluded: { kind: "stale", message: "The task or the policy changed after its rollouts." },
  };
}

function withRows(
  loaded: Loaded[],
  rows: RateRow[],
  renamed: Map<string, string>,
  file: string,
  operation: Operation,
): Seed[] {
  const withRow = (seed: Seed, row?: RateRow): Seed => {
    const { passRate: rate, trials, skills, tokens = seed.tokens } = row ?? {};
    const given = { ...seed, tokens, skills: skills ? givenSkills(skills, file) : seed.skills };
    if (rate === undefined || trials === 0) return withEligibility(given, { excluded: UNPROBED });
    const interval = trials ? wilson(rate * trials, trials) : undefined;
    return withEligibility(given, { measured: { rate, trials, interval } });
  };
  if (!loaded.length) {
    return rows.map((row) => withRow({ task: row.task, skills: [], tokens: TYPICAL_TOKENS }, row));
  }
  const unused = new Map(rows.map((row) => [row.task, row]));
  const formerNames = groupBy([...unused.keys()], (name) => renamed.get(name));
  const seeds = loaded.map(({ seed, task }) => {
    const names = [seed.path, seed.task, task?.config.task?.name, formerNames.get(seed.path)];
    const [row] = names.flat().flatMap((name) => unused.get(name?.normalize() ?? "") ?? []);
    if (row) unused.delete(row.task);
    return withRow(seed, row);
  });
  const [example] = unused.keys();
  if (example) {
    const message = `${file} has ${plural(unused.size, "row")} for no task of this plan, such as ${example}.`;
    operation.report({ type: "note", message });
  }
  return seeds;
}
