// Runs the checks of a task or a harness, each as soon as those that it needs have passed.
import { toFailure } from "../errors/errors";
import { settleAll } from "../util/operation";
import { type Check, type CheckReport, couldNotJudge, type Reports, skipped } from "./check";

export interface CheckRequest<Subject> {
  registry: Check<Subject>[];
  subject: Subject;
  /** The checks that were asked for. */
  names: string[];
  /** Reports that stand in for running their checks. */
  reused?: Reports;
  onReport?: (name: string, report: CheckReport) => Promise<void>;
}

/** Gives the reports of the checks that were asked for, and of those that they needed. */
export async function runChecks<Subject>(
  { registry, subject, names, reused = {}, onReport }: CheckRequest<Subject>,
  signal: AbortSignal,
): Promise<Reports> {
  const started = new Map<string, Promise<CheckReport>>();
  const reports: Reports = {};

  function reportOf(name: string): Promise<CheckReport> {
    const report = started.get(name) ?? run(name).then((done) => (reports[name] = done));
    started.set(name, report);
    return report;
  }

  async function run(name: string): Promise<CheckReport> {
    const check = registry.find((one) => one.name === name);
    if (!check) throw new Error(`The check "${name}" is not registered.`);
    if (reused[name]) return reused[name];
    for (const needed of check.needs ?? []) {
      const blocked = blockedBy(needed, await reportOf(needed), check, names.includes(needed));
      if (blocked) return blocked;
    }
    const loaded = await check.load();
    return loaded.check(subject).catch((error: unknown) => couldNotJudge(toFailure(error)));
  }

  await settleAll(
    names.map(async (name) => {
      const report = await reportOf(name);
      // A cancelled check may have seen only half of its episodes.
      signal.throwIfAborted();
      await onReport?.(name, report);
    }),
  );
  return reports;
}

/** What a check reports when one that it needs did not pass. */
function blockedBy(
  needed: string,
  { failure, findings }: CheckReport,
  { runsDespite }: Check<never>,
  isShown: boolean,
): CheckReport | undefined {
  const fault = findings.find((one) => one.severity === "fail" && !runsDespite?.(needed, one));
  if (!fault && !failure) return undefined;
  if (isShown) return skipped(`Needs the ${needed} check to pass.`, needed);
  return couldNotJudge(
    failure ?? {
      code: "blocked",
      message: `It needs the ${needed} check to pass: ${fault?.message ?? ""}`,
      remedy: `Run the ${needed} check to see its evidence.`,
    },
  );
}
