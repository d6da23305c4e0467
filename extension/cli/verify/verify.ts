import type { Command } from "commander";
import { resolveTasks } from "../../core/task/discover";
import { QUICK_CHECKS } from "../../core/verify/registry";
import { junitReport } from "../../core/verify/reports/junit";
import { markdownReport } from "../../core/verify/reports/markdown";
import type { Verdict, Verification } from "../../core/verify/results/verdict";
import { verifyTasks } from "../../core/verify/verify";
import { writeAtomic } from "../../core/files/files";
import { commaList, type ContainerOptions, runtimeFor, withContainerOptions } from "../options";
import { type Context, defineCommand, EXIT, type Outcome, perform } from "../perform";
import { describeVerification, verdictTable, verifySummary } from "./verdict-text";

interface VerifyFlags extends ContainerOptions {
  checks?: string[];
  quick?: boolean;
  cache: boolean;
  strict?: boolean;
  all?: boolean;
  junit?: string;
  markdown?: string;
}

export function addVerifyCommand(program: Command): void {
  withContainerOptions(
    defineCommand(program, "verify [paths...]", "run tasks in containers, and try to break them"),
  )
    .option("--checks <names>", "only these checks, such as oracle,nop", commaList)
    .option("--quick", `only ${QUICK_CHECKS.join(", ")}`)
    .option("--no-cache", "run again what has not changed")
    .option("--strict", "exit with 1 for warnings too")
    .option("--all", "also print passed checks, notes and waived findings")
    .option("--junit <file>", "write JUnit XML")
    .option("--markdown <file>", "write a report for a pull request")
    .action((paths: string[], flags: VerifyFlags) =>
      perform(flags, (context) => verify(context, paths, flags)),
    );
}

async function verify(
  { workspace, operation }: Context,
  paths: string[],
  flags: VerifyFlags,
): Promise<Outcome> {
  const checks = flags.checks ?? (flags.quick ? QUICK_CHECKS : undefined);
  const folders = await resolveTasks(workspace, paths.length ? paths : ["."]);
  const options = { checks, useCache: flags.cache };
  const tasks = await verifyTasks(runtimeFor(workspace, flags), folders, options, operation);
  const strict = flags.strict ?? false;
  if (flags.junit) await writeAtomic(workspace.locate(flags.junit), junitReport(tasks, strict));
  if (flags.markdown) await writeAtomic(workspace.locate(flags.markdown), markdownReport(tasks));
  const details = tasks.flatMap((task) => describeVerification(task, flags.all ?? false));
  return {
    json: { tasks },
    text: [...details, verdictTable(tasks), verifySummary(tasks)].join("\n\n"),
    exit: exitFor(tasks, strict),
  };
}

function exitFor(tasks: Verification[], strict: boolean): Outcome["exit"] {
  const has = (wanted: Verdict): boolean => tasks.some(({ verdict }) => verdict === wanted);
  if (has("failed")) return EXIT.judgedFailed;
  if (has("error")) return EXIT.couldNotBeDone;
  return strict && has("flagged") ? EXIT.judgedFailed : EXIT.done;
}
