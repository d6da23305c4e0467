import { Option } from "commander";
import type { FrontierRow } from "../../core/runs/views/frontier";
import { frontierCsv, listRates } from "../../core/use-cases/jobs";
import type { Band } from "../../core/workspace/settings";
import { printable } from "../../core/use-cases/common";
import type { CliCommand } from "../command";
import { table } from "../format";
import { STATISTICS_COLUMNS, statisticsCells } from "./job-report";

interface RatesOptions {
  policy?: string;
  csv?: boolean;
}

export function addCommands(program: CliCommand): void {
  program
    .define("rates [paths...]", "show each task's pass rate, by policy and harness")
    .option(
      "-p, --policy <policy>",
      "only the rates of this policy, or of one of its set-ups by its label",
    )
    .addOption(new Option("--csv", "print the table as CSV").conflicts("json"))
    .perform(async (context, paths: string[], options: RatesOptions) => {
      const { band } = context.workspace.settings;
      const { rows, hasSetups } = await listRates(context, { paths, policy: options.policy });
      return {
        json: { band, rates: rows },
        text: options.csv ? frontierCsv(rows).trimEnd() : ratesText(rows, band, hasSetups),
      };
    });
}

function ratesText(rows: FrontierRow[], band: Band, hasSetups: boolean): string {
  const cells = rows.map((row) => {
    const [rate = "", ...others] = statisticsCells(row);
    return [
      ...[row.path, row.policyLabel ?? "", row.harness ?? ""].map(printable),
      row.state === "current" || row.state === "errors" ? rate : row.state,
      ...others,
      row.stale ? String(row.stale) : "",
    ];
  });
  const footer = rows.some((row) => row.policy)
    ? `The band is ${band.join(" to ")}. Stale rollouts are from before an edit, and do not count.`
    : 'Nothing has been measured. Try "envwright run . --policy simulated:0.5 -n 5".';
  const setups = hasSetups
    ? "\nBrackets hold what differs between a policy's set-ups. --policy takes the whole label."
    : "";
  return `${table(["Task", "Policy", "Harness", ...STATISTICS_COLUMNS, "Stale"], cells)}\n\n${footer}${setups}`;
}
