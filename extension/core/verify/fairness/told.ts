// What the agent is told: the instructions so far, and what it can read in the image.
import path from "node:path";
import { hasWord, Instruction } from "../../task/instruction";
import { escapeRegExp } from "../../util/text";
import { unpack } from "../leak/unpack";
import { formatOf, isLeftByTools } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";

export interface ImageFile {
  path: string;
  /** In Latin-1, so that the names in a database or a program can be found too. */
  text: string;
  isCode: boolean;
}

const MAX_ARCHIVES = 20;
/** Sources of names that a search of the files does not reach. */
const OUT_OF_SIGHT = /https?:\/\/|\b(localhost|git (log|history)|pdf|png|jpe?g|screenshot)\b/i;

const GUIDE = /\.(md|rst)$|readme|spec|format|style|convention|schema|example|sample|template/i;
const POINTS_TO_GUIDE =
  /\b(same (format|layout|form|style)|(described|specified|shown|documented|defined) in|according to|follow(s|ing)? the|formatted|laid out)\b/i;
const MAX_GUIDE_BYTES = 32 * 1024;
const TAKES_OVER =
  /\b(cop(y|ied)|restor|recover|decrypt|decod|decompress|unpack|download|redirect|renam|mov(e|ed)\b|(raw|its) (output|contents?)\b|output (of|from)\b|contents? of)/i;

export class Told {
  readonly instruction: Instruction;

  constructor(
    instruction: Instruction,
    readonly files: ImageFile[],
    private readonly hasGap = false,
  ) {
    const { file, text, workdir } = instruction;
    this.instruction = new Instruction(file, text.replace(/\\([_*])/g, "$1"), workdir);
  }

  /** `surveys` ends with the step in question. */
  static async from(surveys: StepSurvey[], survey: StepSurvey): Promise<Told> {
    const { file, workdir } = survey.instruction;
    const text = surveys.map(({ instruction }) => instruction.text).join("\n\n");
    const instruction = new Instruction(file, text, workdir);
    const touched = [...survey.changes.map((change) => change.path), ...survey.observed.read];
    // The system's own files hold most English words, and nobody would look there.
    const isOwn = (name: string): boolean =>
      /^\/(etc|var\/lib)\/|\/\.(bashrc|profile)$/.test(name) || isLeftByTools(name)
        ? touched.includes(name) || !!instruction.folderOf(name) || text.includes(name)
        : !/\/\.git\/hooks\/.*\.sample$/.test(name);
    const files: ImageFile[] = [];
    let archives = 0;
    for (const { path: name, content, isSystem } of survey.start.files) {
      if (isSystem || !isOwn(name)) continue;
      const format = formatOf(name, content);
      files.push({ path: name, text: content.toString("latin1"), isCode: format === "code" });
      if (format !== "binary" || !/\.(t?gz|zip|xlsx|docx)$/.test(name)) continue;
      if (archives++ >= MAX_ARCHIVES) continue;
      for (const member of await unpack(name, content))
        files.push({ path: name, text: member.content.toString("latin1"), isCode: false });
    }
    const variables = Object.entries(survey.start.variables).flat().join("\n");
    files.push({ path: "", text: variables, isCode: false });
    return new Told(instruction, files, !!survey.start.gap);
  }

  /** The agent may learn names from something that was not searched. */
  get mayKnowMore(): boolean {
    return this.hasGap || this.instruction.says(OUT_OF_SIGHT);
  }

  has(words: string): boolean {
    return hasWord(this.instruction.text.replace(/\s+/g, " "), words) || this.imageHas(words);
  }

  imageHas(words: string): boolean {
    const bytes = Buffer.from(words).toString("latin1");
    const pattern = new RegExp(`(?<![a-z])${escapeRegExp(bytes)}(?![a-z])`, "i");
    return this.files.some((file) => pattern.test(file.path) || pattern.test(file.text));
  }

  /** A program of the image writes or reads it, and so gives its form. */
  hasProgramFor(file: string): boolean {
    const name = path.posix.basename(file);
    return this.files.some(({ isCode, text }) => isCode && text.includes(name));
  }

  /** The instruction says to get this file from somewhere, and not to compose it. */
  isTakenOver(file: string): boolean {
    const { instruction } = this;
    const sentences = [
      ...instruction.naming(file),
      ...(instruction.folderOf(file)?.sentences ?? []),
    ];
    return sentences.some(({ text }) => TAKES_OVER.test(text.replace(file, "")));
  }

  /** The documents and examples in the image that the instruction points to. */
  guides(): ImageFile[] {
    const { instruction } = this;
    return this.files.filter(({ path: file, text, isCode }) => {
      if (!file || isCode || text.length > MAX_GUIDE_BYTES) return false;
      const sentences = instruction.naming(file);
      const name = path.posix.basename(file);
      if (!GUIDE.test(name)) return sentences.some((one) => POINTS_TO_GUIDE.test(one.text));
      return (
        sentences.length > 0 ||
        !!instruction.folderOf(file) ||
        instruction.hasWord(path.posix.parse(name).name)
      );
    });
  }

  /** The instruction, without the sentences that speak only of the `others`. */
  about(file: string, others: string[]): string {
    const { instruction } = this;
    const own = instruction.naming(file);
    const foreign = others
      .flatMap((other) => instruction.naming(other))
      .filter((sentence) => !own.includes(sentence));
    return foreign.reduce(
      (text, sentence) => text.replace(sentence.text, () => "\n"),
      instruction.text,
    );
  }
}
