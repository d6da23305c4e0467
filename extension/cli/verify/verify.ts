import { exposuresOf, isPartialUnasked, QUICK_CHECKS } from "../../core/use-cases/verdicts";
import { verifyPaths } from "../../core/use-cases/verify";
import { type CliCommand, type ContainerContext, EXIT, type Outcome } from "../command";
import { commaList } from "../options";
import { describeVerifications, exitFor, verdictTable, verifySummary } from "./verdict-text";

interface VerifyFlags {
  checks?: string[];
  quick?: boolean;
  cache: boolean;
  strict?: boolean;
  all?: boolean;
  junit?: string;
  markdown?: string;
}

export function addCommands(program: CliCommand): void {
  program
    .define("verify [paths...]", "run tasks in containers, and try to break them")
    .option("--checks <names>", "only these checks, such as oracle,nop", commaList)
    .option("--quick", `only ${QUICK_CHECKS.join(", ")}`)
    .option("--no-cache", "run again what has not changed")
    .option("--strict", "exit with 1 for warnings, and for an unasked partial")
    .option("--all", "also print passed checks, notes and waived findings")
    .option("--junit <file>", "write JUnit XML")
    .option("--markdown <file>", "write a report for a pull request")
    .performInContainers(verify);
}

async function verify(
  { runtime, operation }: ContainerContext,
  paths: string[],
  flags: VerifyFlags,
): Promise<Outcome> {
  const checks = flags.checks ?? (flags.quick ? QUICK_CHECKS : undefined);
  const request = { ...flags, paths, checks, useCache: flags.cache };
  const tasks = await verifyPaths(runtime, request, operation);
  const details = describeVerifications(tasks, flags.all ?? false);
  const exit = exitFor(tasks, flags.strict);
  const hasGap = exit === EXIT.done && flags.strict && tasks.some(isPartialUnasked);
  return {
    json: { tasks, exposed: exposuresOf(tasks) },
    text: [...details, verdictTable(tasks), verifySummary(tasks)].join("\n\n"),
    exit: hasGap ? EXIT.judgedFailed : exit,
  };
}
