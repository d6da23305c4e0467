// Whether the instruction hands something over on purpose. That makes a note of a warning, no more.
import type { Instruction } from "../../task/instruction";
import { withoutComments } from "../../task/lint/source";
import { isBelow } from "../../sandbox/files";
import { hasRevealingName } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";
import type { Copy } from "./search";

const GIT_WORK =
  /\b(reflog|bisect|cherry.?pick|git (log|stash|history|merge|revert)|rebas(e|ing)|detached head|(commit|repository|repo)('s)? history|(earlier|older|previous|later|deleted|lost|dangling|another|other|which) (commit|branch|revision))/i;
/** These mean git only beside a word of git: "merge sort" and "shell history" do not. */
const LOOKS_BACK =
  /\b(recover|lost|revert|restore|stash|merg(e|ing)(?![ -]?sort)|history|switch|check ?out)/i;
const OF_GIT = /\b(git|commit(s|ted)?|branch(es)?)\b/i;
const READS_HISTORY =
  /\bgit\b(?: +-[Cc] +\S+| +--\S+)* +(log|show|reflog|fsck|merge|cherry-pick|revert|stash|rebase|bisect|checkout|switch|reset|restore|cat-file|rev-list|filter-\w+|pull|gc)\b/;

const COPYING =
  /\b(cop(y|ies|ied)|mov(e|ing)|renam|back ?up|restor|recover|(sym)?link|duplicate|sync|mirror|install|deploy|publish|unchanged)/i;
const FETCHING = /\b(archiv|organi[sz]|find|locat|extract|decod|unpack|unzip|decompress|hidden)/i;

type Words = Pick<StepSurvey, "instruction" | "solution">;

export function isAboutHistory({ instruction, solution }: Words): boolean {
  const sentences = instruction.text.split(/[.!?]\s|\n\s*\n/);
  return (
    instruction.says(GIT_WORK) ||
    sentences.some((text) => LOOKS_BACK.test(text) && OF_GIT.test(text)) ||
    ((instruction.says(LOOKS_BACK) || instruction.says(OF_GIT)) &&
      solution.some(({ text }) => READS_HISTORY.test(withoutComments(text))))
  );
}

/** A sentence that gives one of the two files speaks of copying. */
export function asksToCopy(instruction: Instruction, from: string, to: string): boolean {
  const sentences = [from, to].flatMap((file) => [
    ...instruction.naming(file),
    ...(instruction.folderOf(file)?.sentences ?? []),
  ]);
  // A path such as /backup/a.txt is no request.
  return sentences.some(({ text }) => COPYING.test(text.replace(/\S*\/\S*/g, "")));
}

export function isHandedOver({ secret, at, match }: Copy, survey: StepSurvey): boolean {
  const { instruction, observed } = survey;
  if (at.source === "git") return secret.kind === "answer" && isAboutHistory(survey);
  if (at.source === "variable") return instruction.hasWord(at.path);
  const isNamed = instruction.naming(at.path).length > 0;
  if (secret.kind === "tests") {
    const isRepositoryTest =
      /(^|\/)tests?(\/|_)|_test\./.test(at.path.slice(1)) && !isBelow(at.path, "/tests");
    return isNamed || (isRepositoryTest && instruction.says(/\btest/i));
  }
  if (secret.kind !== "answer") return isNamed;
  if (hasRevealingName(at.path)) {
    const isKey = match === "same" || observed.read.includes(at.path);
    return isNamed && (!isKey || asksToCopy(instruction, at.path, secret.path));
  }
  const isInput = isNamed || instruction.folderOf(at.path) !== undefined;
  return isInput && (match !== "same" || instruction.says(COPYING) || instruction.says(FETCHING));
}
