import { Option } from "commander";
import colors from "picocolors";
import type { ForgeResult } from "../../core/forge/batch/run";
import type { Funnel } from "../../core/propose/funnel";
import { noTaskNamed, plural, printable, shorten } from "../../core/use-cases/common";
import { forgeTasks, openDrafts } from "../../core/use-cases/forge";
import { type CliCommand, EXIT, usageError } from "../command";
import { oneLine, paragraphs, table } from "../format";
import { wholeNumber } from "../options";
import { formatChildren, proposerContextOf, writerOptions, type WriterOptions } from "./writing";
import { type PlanOptions, planOptions, planSourcesOf } from "./plan-options";
import { formatProposal, formatSpent } from "./proposal-text";

interface Options extends PlanOptions, WriterOptions {
  manual?: boolean;
  replace?: boolean;
  resume?: string | true;
}

const FIXED_BY_BATCH =
  "method replace rates count cover maxSlack mask action pin ban solver timeLimit paperShifts manual".split(
    " ",
  );

export function addCommands(program: CliCommand): void {
  program
    .define("forge [paths...]", "rewrite tasks toward the target pass rate")
    .with(planOptions)
    .with(writerOptions)
    .option("--replace", "plan again for a child that fails; default: unless there is a pin")
    .option("--no-replace", "run the plan as it stands")
    .option("--probe <n>", "measure each ready child with this many rollouts", wholeNumber(1))
    .addOption(
      new Option("--manual", "write it yourself: get a copy to edit, with the brief").conflicts([
        "model",
        "record",
        "accept",
        "probe",
      ]),
    )
    .addOption(
      new Option(
        "--resume [batch]",
        "go on with a batch; default: the newest unfinished one",
      ).conflicts(FIXED_BY_BATCH),
    )
    .performInContainers(async ({ runtime, operation }, paths: string[], options: Options) => {
      const { resume, accept, budget: tokenBudget } = options;
      if (resume && paths.length)
        throw usageError("A batch resumes with its own tasks.", "Leave out the paths.");
      if (!resume && !paths.length) throw noTaskNamed();
      const sources = planSourcesOf(paths, options);
      sources.plan.replace = options.replace;
      if (options.manual) {
        const proposals = await openDrafts(runtime.workspace, sources, operation);
        const text = proposals.map((proposal) => formatProposal(proposal)).join("\n\n");
        return { json: { proposals }, text };
      }
      const batch = resume === true ? undefined : resume;
      const request = { accept, ...(resume ? { resume: { batch, tokenBudget } } : sources) };
      const result = await forgeTasks(proposerContextOf(runtime, options), request, operation);
      const hasFailed = result.stopped ?? result.funnel.failed > 0;
      return {
        json: result,
        text: formatResult(result),
        exit: hasFailed ? EXIT.judgedFailed : EXIT.done,
      };
    });
}

function formatFunnel(funnel: Funnel): string {
  const { attempted, calls, repairs, ready, readyAtOnce, gold, failed } = funnel;
  const { causes, tokens, tokensPerReady, isEstimate } = funnel;
  const each =
    tokensPerReady === null
      ? ""
      : `, ${tokensPerReady.toLocaleString("en-US")} for each ready child`;
  const rows = causes.map(({ code, count, example }) => [
    printable(code),
    String(count),
    shorten(oneLine(example), 90),
  ]);
  return [
    `${attempted} attempted → ${ready} ready (${readyAtOnce} at the first try, ${gold} gold), ${failed} failed.`,
    `${plural(calls, "call")}, with ${plural(repairs, "repair")}: ${formatSpent(tokens, isEstimate)}${each}.`,
    ...(rows.length ? ["", table(["Cause", "Replies", "Such as"], rows)] : []),
  ].join("\n");
}

function formatResult({ batch, proposals, funnel, stopped }: ForgeResult): string {
  const resume = `"envwright forge --resume ${batch}${stopped?.cause === "budget" ? " --budget TOKENS" : ""}"`;
  const next = {
    tasks: "",
    plan: " With --replace, another task takes the place of one that fails.",
    budget: ` Go on with ${resume}.`,
    failures: ` Go on with ${resume}.`,
  };
  const isUnmeasured = proposals.some(
    ({ status, validation }) => status === "ready" && !validation?.after,
  );
  return paragraphs(
    formatChildren(proposals),
    formatFunnel(funnel),
    stopped && colors.yellow(stopped.message + next[stopped.cause]),
    isUnmeasured && 'To see where the children landed, run "envwright measure".',
  );
}
