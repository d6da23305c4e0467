import { toFailure } from "../../errors/errors";
import type { Settings } from "../../workspace/settings";
import { compareText } from "../../util/text";
import { listTree } from "../../files/tree";
import { parseTaskConfig, TASK_FILE } from "../config";
import { applyRuleLevels, findingFrom, type Severity } from "../finding";
import { stepsOf } from "../steps";
import { readTaskText, requireTaskFolder, type Task } from "../task";
import { checkAnswersInImage } from "./answers-in-image";
import { checkCopySources } from "./copy-sources";
import { checkDownloads } from "./downloads";
import { checkEncodings } from "./encodings";
import { checkExitStatus } from "./exit-status";
import { checkHiddenRequirements } from "./hidden-requirement";
import { checkImageStyle } from "./image-style";
import { checkKeys } from "./keys";
import { checkOracle } from "./oracle";
import { checkRequiredFiles } from "./required-files";
import { checkReward } from "./reward";
import type { LintFinding } from "./rules";
import { checkRunBits } from "./run-bits";
import { type LintInput, TaskSource } from "./source";
import { checkCanaries, checkRandomness, checkShebangs } from "./style";

export type { LintFinding, QuickFix } from "./rules";

export interface LintOptions {
  /** Text that stands in for a file on disk, by its path in the task. */
  unsaved?: Map<string, string>;
  levels?: Settings["rules"];
}

const CHECKS: ((input: LintInput) => Promise<LintFinding[]>)[] = [
  checkRequiredFiles,
  checkKeys,
  checkEncodings,
  checkRunBits,
  checkCopySources,
  checkAnswersInImage,
  checkImageStyle,
  checkExitStatus,
  checkReward,
  checkHiddenRequirements,
  checkOracle,
  checkDownloads,
  checkShebangs,
  checkRandomness,
  checkCanaries,
];

const SEVERITIES: Severity[] = ["fail", "warn", "info"];

/** The findings on a task's files, the worst first. A broken task gives a finding. */
export async function lintTask(folder: string, options: LintOptions = {}): Promise<LintFinding[]> {
  const findings = await orFailure(async () =>
    applyRules(await readLintInput(folder, options.unsaved)),
  );
  return sorted(findings, options.levels);
}

/** The same for a task that has been read already, at the rules' own levels. */
export async function lintLoaded({ files, config, steps }: Task): Promise<LintFinding[]> {
  return sorted(await applyRules({ source: new TaskSource(files), config, steps }));
}

async function applyRules(input: LintInput): Promise<LintFinding[]> {
  return (await Promise.all(CHECKS.map((check) => orFailure(() => check(input))))).flat();
}

function sorted(findings: LintFinding[], levels: Settings["rules"] = {}): LintFinding[] {
  // Steps that share a file would report its faults once each.
  const distinct = new Map(
    findings.map((one) => [[one.file, one.line, one.message].join("\0"), one]),
  );
  return applyRuleLevels([...distinct.values()], levels).sort(
    (a, b) =>
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
      compareText(a.file ?? "", b.file ?? "") ||
      (a.line ?? 0) - (b.line ?? 0),
  );
}

export async function readLintInput(
  folder: string,
  unsaved?: Map<string, string>,
): Promise<LintInput> {
  await requireTaskFolder(folder);
  const source = new TaskSource(await listTree(folder), unsaved);
  const config = parseTaskConfig(
    (await source.text(TASK_FILE)) ?? (await readTaskText({ folder }, TASK_FILE)),
  );
  return { source, config, steps: stepsOf(config, (file) => source.has(file)) };
}

async function orFailure(work: () => Promise<LintFinding[]>): Promise<LintFinding[]> {
  try {
    return await work();
  } catch (error) {
    return [findingFrom(toFailure(error), "fail")];
  }
}
