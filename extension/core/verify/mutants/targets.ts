// Which of the oracle's changes the tests have to notice.
import { isBelow } from "../../sandbox/files";
import { sentencesAsking } from "../survey/asked";
import { type Change, isCodeChange, isProgramOrSetting, kindOfChange } from "../survey/change";
import { hasWord } from "../../task/instruction";
import { hasScratchName, isHidden, isTemporary } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";
import type { Place } from "../survey/test-code";
import type { Mutant } from "./mutation";
import { type Brief, contentMutants, emptyMutants, undoMutant } from "./variants";

export interface Target {
  path: string;
  stepIndex: number;
  /** Where the tests, or else the instruction, speak of it. */
  place?: Place;
  /** For a change that nobody asked for: if the tests can do without it, it is scratch. */
  probe?: Mutant;
  mutants: Mutant[];
}

export interface Targets {
  targets: Target[];
  /** The changes that are not mutated, each with the reason. */
  spared: string[];
}

const WORKS_WITH_GIT = /\b(commit|branch|tags?\b|merge|rebase|cherry|stash)/i;
const KEEPS_RUNNING =
  /\b(leave|keep|stay|remain|still|must be|should be)\b[^.]*\b(running|listening|up)\b/i;
const STARTS_SERVICES = /Popen|nohup|systemctl|\b(re)?start\b|[^&>|]&\s*$/m;
const RUNS_IT = /\b(run|execute|apply|then|produce[sd]? by running)\b/i;
const INPUT_TEXT_BYTES = 2 * 1024 ** 2;

export function targetsOf(survey: StepSurvey): Targets {
  const found: Targets = {
    targets: [...serviceTargets(survey), ...gitTargets(survey)],
    spared: [],
  };
  const inputs = inputText(survey);
  for (const change of survey.changes) {
    const target = targetFor(change, survey, inputs);
    if (typeof target === "string") found.spared.push(`${change.path}: ${target}`);
    else found.targets.push(target);
  }
  return found;
}

function targetFor(change: Change, survey: StepSurvey, inputs: string): Target | string {
  const { path } = change;
  const { instruction, tests, services, index: stepIndex } = survey;
  const sentences = sentencesAsking(change, survey);
  const isNamed = sentences.length > 0 && instruction.naming(path).length > 0;
  const tested = tests.naming(path);
  const reason = tested ? undefined : reasonToSpare(change, survey, isNamed, sentences.length > 0);
  if (reason) return reason;

  const place = tested ?? (sentences[0] && { file: instruction.file, line: sentences[0].line });
  const brief: Brief = {
    sentences: sentences.map(({ text }) => text).join(" "),
    instruction: instruction.text,
    isInInstruction: (word) => instruction.hasWord(utf8(word)),
    isInInputs: (word) => hasWord(inputs, utf8(word)),
  };
  const undo = undoMutant(change);
  const kind = kindOfChange(change);
  // In a folder that was there before, a new file that nobody names may be the oracle's own.
  const isAsked =
    isNamed || (sentences.length > 0 && (kind !== "added" || hasSiblings(change, survey)));
  const isHeld = services.length > 0 && isCodeChange(change);
  const content = isHeld ? [] : contentMutants(change, brief);
  if (isAsked) {
    const isDoubtful = isCodeChange(change) && survey.changes.some(isCompiled);
    const mutants = [undo, ...content].map((mutant) => ({ isDoubtful, ...mutant }));
    return { path, stepIndex, place, mutants };
  }
  if (kind === "edited" && isCodeChange(change) && isBelow(path, instruction.workdir)) {
    return { path, stepIndex, place, mutants: [{ ...undo, isDoubtful: !tested }] };
  }
  const mutants =
    tested || sentences.length ? content : kind === "added" ? emptyMutants(change) : [];
  return mutants.length ? { path, stepIndex, place, probe: undo, mutants } : "not asked for";
}

/** For a path that the tests do not name. */
function reasonToSpare(
  change: Change,
  { instruction, services, repositories, changes }: StepSurvey,
  isNamed: boolean,
  isAsked: boolean,
): string | undefined {
  const { path } = change;
  if (!isAsked && (isTemporary(path) || hasScratchName(path) || isHidden(path))) return "scratch";
  if (!isAsked && path.startsWith("/etc/")) return "a system file that the task does not name";
  if (services.length && (!isNamed || isProgramOrSetting(change)))
    return "a running service may have read it already";
  const isInWorkTree = repositories.some((folder) => isBelow(path, folder.replace(/\/\.git$/, "")));
  if (isInWorkTree && instruction.says(WORKS_WITH_GIT)) return "the task is about the commits";
  const writesProgram = changes.some(
    (other) => isCodeChange(other) && instruction.naming(other.path).length,
  );
  const isOutput = writesProgram && !isCodeChange(change) && !change.before;
  return isOutput && !(isNamed && instruction.says(RUNS_IT))
    ? "output of the program that is asked for"
    : undefined;
}

/** Several new files of one type in a named folder, as in "one report per team". */
function hasSiblings({ path }: Change, { changes }: StepSurvey): boolean {
  const kindOf = (file: string): string => file.replace(/[^/]*?(\.\w+)?$/, "$1");
  return changes.some(
    (other) => other.path !== path && !other.before && kindOf(other.path) === kindOf(path),
  );
}

function isCompiled({ path, after }: Change): boolean {
  return /\.(class|jar|so)$/.test(path) || after?.content?.toString("latin1", 1, 4) === "ELF";
}

function serviceTargets({ services, instruction, tests, index: stepIndex }: StepSurvey): Target[] {
  if (!services.length || !instruction.says(KEEPS_RUNNING) || tests.find(STARTS_SERVICES))
    return [];
  const mutant: Mutant = {
    mutation: { kind: "stop", commands: services },
    rule: "mutant-stop",
    when: "the service is not running",
    detail: `Stopped: ${services.join("; ")}`,
  };
  return [{ path: "the service", stepIndex, mutants: [mutant] }];
}

function gitTargets({ repositories, instruction, index: stepIndex }: StepSurvey): Target[] {
  if (!instruction.says(WORKS_WITH_GIT)) return [];
  return repositories
    .filter((path) => !isTemporary(path))
    .map((path) => {
      const when = `the commits, branches and tags in ${path} are left as they were`;
      return {
        path,
        stepIndex,
        mutants: [{ mutation: { kind: "undo", path }, rule: "mutant-undo", when }],
      };
    });
}

/** The text of the files that the task names, and of its working folder. */
function inputText({ start, instruction }: StepSurvey): string {
  const isInput = (path: string): boolean =>
    (instruction.workdir !== "/" && isBelow(path, instruction.workdir)) ||
    instruction.text.includes(path.replace(/\/[^/]*$/, ""));
  const contents = start.files
    .filter(({ path, isSystem }) => !isSystem && !path.includes("/.git/") && isInput(path))
    .slice(0, 200)
    .map(({ content }) => content.toString("utf8", 0, INPUT_TEXT_BYTES / 8));
  return contents.join("\n").slice(0, INPUT_TEXT_BYTES);
}

function utf8(latin1: string): string {
  return Buffer.from(latin1, "latin1").toString();
}
