// Which of the oracle's changes the instruction asks for.
import { escapeRegExp } from "../../util/text";
import { type Change, isProgramOrSetting, kindOfChange } from "./change";
import { namesPath, type Sentence } from "../../task/instruction";
import { hasScratchName, isHidden, isTemporary } from "./paths";
import type { StepSurvey } from "./survey";

const OPTIONAL =
  /\b(optional(ly)?|scratch|temporar\w+|if you (like|want|wish|need)|feel free|you (may|can) (use|keep|leave|write|put|store)|not (graded|checked|required))/i;
const EXAMPLE = /\b(for example|e\.g\.)/i;
const CHANGES_IN_PLACE =
  /\b(in[- ]place|fix|repair|correct|update|edit|modify|change|rewrite|overwrite|replace|append|add|remove|delete|set|configure|implement|complete|patch|migrat|apply|clean|move|leave)/i;
const DELETES = /\b(delet|remov|clean|purg|prun|mov(e|ing)|renam|get rid)/i;
const SETS_PERMISSIONS =
  /\b(permission|modes?\b|own(er|ed)|chmod|chown|executable|(read|writ)able)/i;

type Seen = Pick<StepSurvey, "instruction" | "changes">;

/** The sentences that ask for this change. None for what is scratch, or only an input. */
export function sentencesAsking(change: Change, survey: Seen): Sentence[] {
  const { instruction } = survey;
  const { path } = change;
  const kind = kindOfChange(change);
  const named = instruction.naming(path);
  const isLoose = kind === "added" && (hasScratchName(path) || isHidden(path));
  const sentences = named.length
    ? named
    : isLoose
      ? []
      : (instruction.folderOf(path)?.sentences ?? []);
  // A draft in /tmp often has the name of the real file.
  if (isTemporary(path) && !sentences.some(({ text }) => /\/tmp\b/.test(text))) return [];
  if (kind === "deleted" && !instruction.says(DELETES)) return [];
  if (kind === "permissions" && !instruction.says(SETS_PERMISSIONS)) return [];
  if (kind === "edited" && isOnlyInput(change, sentences, survey)) return [];
  return sentences.filter(({ text }) => !OPTIONAL.test(text) && !isOnlyAnExample(path, text));
}

/** "A helper, e.g. /app/h.py" does not ask for that file, but "Write /app/n.txt, e.g. 7" does. */
function isOnlyAnExample(file: string, sentence: string): boolean {
  const start = sentence.search(EXAMPLE);
  return start >= 0 && !namesPath(sentence.slice(0, start), file);
}

/** An oracle may sort or clean an input where it lies, on the way to the file that is asked for. */
function isOnlyInput(
  change: Change,
  sentences: Sentence[],
  { changes, instruction }: Seen,
): boolean {
  const hasOutput = changes.some(({ path, before }) => !before && instruction.naming(path).length);
  if (!hasOutput) return false;
  const name = escapeRegExp(change.path.slice(change.path.lastIndexOf("/") + 1));
  const isWrittenTo = new RegExp(`\\b(to|into|write|save) \\S*${name}`, "i");
  if (sentences.some(({ text }) => CHANGES_IN_PLACE.test(text) || isWrittenTo.test(text)))
    return false;
  return !(isProgramOrSetting(change) && instruction.says(CHANGES_IN_PLACE));
}
