// Which of the oracle's changes the tests have to notice.
import { isBelow } from "../../sandbox/files";
import { sentencesAsking } from "../survey/asked";
import { type Change, isCodeChange, isProgramOrSetting, kindOfChange } from "../survey/change";
import { hasWord, namesPath } from "../../task/instruction";
import { hasScratchName, isHidden, isTemporary } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";
import type { Place } from "../survey/test-code";
import type { Mutant } from "./mutation";
import { contentMutants, doubting, emptyMutants, undoMutant } from "./variants";
import type { Brief } from "./wording";

export interface Target {
  path: string;
  stepIndex: number;
  /** Where the tests, or else the instruction, speak of it. */
  place?: Place;
  /** For a change that nobody asked for: if the tests can do without it, it is scratch, or a note if named. */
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
  const inputs = inputsOf(survey);
  const inputText = inputs.map(({ text }) => text).join("\n");
  const known = new Map<string, boolean>();
  const isInInputs = (word: string): boolean => {
    if (!known.has(word))
      known.set(
        word,
        [word, utf8(word)].some((one) => inputText.includes(one) && hasWord(inputText, one)),
      );
    return known.get(word) ?? false;
  };
  for (const change of survey.changes) {
    const target = targetFor(change, survey, { inputs, isInInputs });
    if (typeof target === "string") found.spared.push(`${change.path}: ${target}`);
    else found.targets.push(target);
  }
  return found;
}

function targetFor(
  change: Change,
  survey: StepSurvey,
  inputs: Pick<Brief, "inputs" | "isInInputs">,
): Target | string {
  const { path } = change;
  const { instruction, tests, services, observed, index: stepIndex } = survey;
  const sentences = sentencesAsking(change, survey);
  const isMentioned = instruction.naming(path).length > 0 || !!instruction.folderOf(path);
  const isNamed = sentences.length > 0 && instruction.naming(path).length > 0;
  const inTests = tests.naming(path);
  const isTested = !!inTests || observed.read.includes(path);
  const reason = isTested || isMentioned ? undefined : reasonToSpare(change, survey);
  if (reason) return reason;

  const place = inTests ?? (sentences[0] && { file: instruction.file, line: sentences[0].line });
  const brief: Brief = {
    ...inputs,
    sentences: sentences.map(({ text }) => text).join(" "),
    instruction: instruction.text,
    passage: passageOn(change, survey),
    isInInstruction: (word) => instruction.hasWord(word) || instruction.hasWord(utf8(word)),
  };
  const undo = undoMutant(change);
  const kind = kindOfChange(change);
  // In a folder that was there before, a new file that nobody names may be the oracle's own.
  const isAsked =
    isNamed || (sentences.length > 0 && (kind !== "added" || hasSiblings(change, survey)));
  const isHeld = services.length > 0 && isCodeChange(change);
  const content = isHeld ? [] : contentMutants(change, brief);
  const isIncidental = !inTests && mayBeIncidental(change, survey, isNamed);
  if (isAsked) {
    const isSource = isCodeChange(change) && survey.changes.some(isCompiled);
    return {
      path,
      stepIndex,
      place,
      mutants: doubting(isSource || isIncidental, [undo, ...content]),
    };
  }
  if (kind === "edited" && isCodeChange(change) && isBelow(path, instruction.workdir)) {
    return { path, stepIndex, place, mutants: doubting(!inTests, [undo]) };
  }
  const mutants = isTested || isMentioned ? content : kind === "added" ? emptyMutants(change) : [];
  if (!mutants.length && !isTested && !isMentioned) return "neither named nor read";
  const isUnclaimed = isIncidental || (!inTests && !sentences.length && content === mutants);
  const probe = { ...undo, isDoubtful: instruction.naming(path).length > 0 };
  return { path, stepIndex, place, probe, mutants: doubting(isUnclaimed, mutants) };
}

/** For a path that the instruction does not name, and the tests neither name nor read. */
function reasonToSpare(
  { path }: Change,
  { services, repositories }: StepSurvey,
): string | undefined {
  if (isTemporary(path) || hasScratchName(path) || isHidden(path)) return "scratch";
  if (path.startsWith("/etc/")) return "a system file that the task does not name";
  if (services.length) return "a running service may have read it already";
  return isInWorkTree(path, repositories) ? "the work is in the commits" : undefined;
}

/** For a path that the tests do not name: whether they may rightly look at something else. */
function mayBeIncidental(
  change: Change,
  { instruction, services, repositories, changes }: StepSurvey,
  isNamed: boolean,
): boolean {
  // A running service may have read it already.
  if (services.length && (!isNamed || isProgramOrSetting(change))) return true;
  if (isInWorkTree(change.path, repositories) && instruction.says(WORKS_WITH_GIT)) return true;
  const writesProgram = changes.some(
    (other) => isCodeChange(other) && instruction.naming(other.path).length,
  );
  const isOutput = writesProgram && !isCodeChange(change) && !change.before;
  return isOutput && !(isNamed && instruction.says(RUNS_IT));
}

function isInWorkTree(path: string, repositories: string[]): boolean {
  return repositories.some((folder) => isBelow(path, folder.replace(/\/\.git$/, "")));
}

/** The instruction, without what follows the name of another new file until this one's comes. */
function passageOn({ path }: Change, { instruction, changes }: StepSurvey): string {
  const others = changes.filter(
    (other) => other.path !== path && !other.before && !isCodeChange(other),
  );
  if (!instruction.naming(path).length) return instruction.text;
  let isOurs = true;
  return instruction.text
    .split(/(?<=\n|\. )/)
    .filter((part) => {
      if (namesPath(part, path)) isOurs = true;
      else if (others.some((other) => namesPath(part, other.path))) isOurs = false;
      return isOurs;
    })
    .join("");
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
  if (!services.length) return [];
  const mutant: Mutant = {
    mutation: { kind: "stop", commands: services },
    rule: "mutant-stop",
    when: "the service is not running",
    detail: `Stopped: ${services.join("; ")}`,
    isDoubtful: !instruction.says(KEEPS_RUNNING) || !!tests.find(STARTS_SERVICES),
  };
  return [{ path: "the service", stepIndex, mutants: [mutant] }];
}

function gitTargets({ repositories, instruction, index: stepIndex }: StepSurvey): Target[] {
  const isDoubtful = !instruction.says(WORKS_WITH_GIT);
  return repositories
    .filter((path) => !isTemporary(path))
    .map((path) => {
      const when = `the commits, branches and tags in ${path} are left as they were`;
      return {
        path,
        stepIndex,
        mutants: [{ mutation: { kind: "undo", path }, rule: "mutant-undo", when, isDoubtful }],
      };
    });
}

/** The text of the files that the task names, and of its working folder. */
function inputsOf({ start, instruction }: StepSurvey): { path: string; text: string }[] {
  const isInput = (path: string): boolean =>
    (instruction.workdir !== "/" && isBelow(path, instruction.workdir)) ||
    instruction.text.includes(path.replace(/\/[^/]*$/, ""));
  let left = INPUT_TEXT_BYTES;
  return start.files
    .filter(({ path, isSystem }) => !isSystem && !path.includes("/.git/") && isInput(path))
    .slice(0, 200)
    .map(({ path, content }) => ({ path, text: content.toString("utf8", 0, INPUT_TEXT_BYTES / 8) }))
    .filter(({ text }) => (left -= text.length) >= 0);
}

function utf8(latin1: string): string {
  return Buffer.from(latin1, "latin1").toString();
}
