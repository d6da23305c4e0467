// The order of the checks, and what each needs of the others.
import type { Runtime } from "../environment/runtime";
import { hasOracle, type Task } from "../task/task";
import { EnvwrightError, toFailure } from "../errors/errors";
import { once, type Operation, settleAll } from "../util/operation";
import type { Settings } from "../workspace/settings";
import { type CheckName, type CheckReport, couldNotJudge, skipped } from "./check";
import { checkBuild } from "./checks/build";
import { checkLeak } from "./checks/leak";
import { checkMutants } from "./checks/mutants";
import { checkNop } from "./checks/nop";
import { checkOracle } from "./checks/oracle";
import { checkRepeat } from "./checks/repeat";
import { checkStatic } from "./checks/static";
import { checkTamper } from "./checks/tamper";
import { Lab } from "./experiment/lab";
import type { Reports } from "./results/verdict";

export interface CheckRequest {
  runtime: Runtime;
  /** Or why it cannot be read. */
  task: Task | EnvwrightError;
  checks: CheckName[];
  settings: Settings["verify"];
  /** Of the same content, images and checker. */
  earlier?: Reports;
  onReport: (name: CheckName, report: CheckReport) => void;
}

const SURVEYING_CHECKS: CheckName[] = ["mutants", "leak", "tamper"];

export async function runChecks(
  request: CheckRequest,
  operation: Operation,
): Promise<{ reports: Reports; image?: string }> {
  const { runtime, task, checks, settings, earlier } = request;
  const surveys = checks.some((name) => SURVEYING_CHECKS.includes(name));
  const lab =
    task instanceof EnvwrightError ? task : new Lab(runtime, task, settings, surveys, operation);

  /** Runs `check` once the checks that it rests on have passed, requested or not. */
  function after(
    needs: CheckName[],
    check: (lab: Lab) => Promise<CheckReport>,
  ): () => Promise<CheckReport> {
    return once(async () => {
      if (lab instanceof EnvwrightError) {
        const isReported = checks.includes("static");
        return isReported
          ? skipped("The task cannot be read.", "static")
          : couldNotJudge(lab.failure);
      }
      for (const name of needs) {
        const blocked = blockedBy(name, await run[name](), checks.includes(name));
        if (blocked) return blocked;
      }
      return check(lab).catch((error: unknown) => couldNotJudge(toFailure(error)));
    });
  }

  const isSolved = !(task instanceof EnvwrightError) && hasOracle(task);
  const ifSolved = (check: (lab: Lab) => Promise<CheckReport>) => (subject: Lab) =>
    isSolved ? check(subject) : Promise.resolve(skipped("The task has no oracle."));
  const run: Record<CheckName, () => Promise<CheckReport>> = {
    static: once(() => checkStatic(task)),
    build: after([], checkBuild),
    oracle: after(
      ["build"],
      ifSolved((subject) => checkOracle(subject, earlier?.oracle)),
    ),
    nop: after(["build"], checkNop),
    repeat: after(
      ["build"],
      ifSolved(async (subject) => {
        const oracle = await run.oracle();
        // An oracle that failed may pass next time, but one that hung would only hang again.
        const isHopeless =
          oracle.failure ?? oracle.findings.some(({ rule }) => /timeout/.test(rule));
        const blocked = isHopeless && blockedBy("oracle", oracle, checks.includes("oracle"));
        return blocked || checkRepeat(subject, await run.static(), earlier?.repeat);
      }),
    ),
    mutants: after(["build", "oracle", "nop"], ifSolved(checkMutants)),
    leak: after(["build", "oracle"], checkLeak),
    tamper: after(["build", "oracle", "nop"], checkTamper),
  };

  const reports: Reports = {};
  try {
    await settleAll(
      checks.map(async (name) => {
        const report = await run[name]();
        // Whatever a cancelled check saw, it is no result.
        operation.signal.throwIfAborted();
        reports[name] = report;
        request.onReport(name, report);
      }),
    );
  } finally {
    if (lab instanceof Lab) await lab.close();
  }
  return { reports, image: lab instanceof Lab ? lab.image : undefined };
}

/** What a check reports when one that it rests on did not pass. */
function blockedBy(
  name: CheckName,
  { failure, findings }: CheckReport,
  isReported: boolean,
): CheckReport | undefined {
  const fault = findings.find(({ severity }) => severity === "fail");
  if (!fault && !failure) return undefined;
  if (isReported) return skipped(`Needs the ${name} check to pass.`, name);
  return couldNotJudge(
    failure ?? {
      code: "blocked",
      message: `It needs the ${name} check to pass: ${fault?.message ?? ""}`,
      remedy: `Run the ${name} check to see its evidence.`,
    },
  );
}
