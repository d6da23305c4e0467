// Hide, as a function from a task's texts and some files of its image to the task's new files.
import path from "node:path";
import { type DockerInstruction, parseDockerfile } from "../../task/dockerfile";
import { withoutInstruction } from "../../task/lint/builds";
import { allTestsOf } from "../../task/lint/script";
import { isCode, type LintInput, type TextFile } from "../../task/lint/source";
import { escapeRegExp, isBinary } from "../../util/text";
import { isKeyName } from "../../verify/leak/keys";
import { formatOf } from "../../verify/survey/paths";
import {
  agentRecipe,
  appendAsRoot,
  Declined,
  type Recipe,
  runInstruction,
  shWord,
  type Texts,
} from "../image-recipe";
import { cutCommits } from "./history";
import { COPIES, mayRead, readingCopy, restoring } from "./own-copies";
import { copiedFrom, mayVary } from "./sources";
import type { Targets } from "./targets";

export interface ImageFile {
  content: Buffer;
  mode: number;
}

/** What runs have shown of the task. */
export interface Seen {
  /** Of the agent's image. */
  user?: string;
  /** The keys and trusted files, as the agent finds them. */
  files: Map<string, ImageFile>;
}

export interface Hidden {
  texts: Texts;
  /** The tests' own copies, by their path in the task. */
  copies: Map<string, ImageFile>;
  removed: string[];
  /** What was done, a sentence for each target. */
  notes: string[];
}

/** Throws `Declined` where a target cannot be hidden. */
export async function hide(input: LintInput, targets: Targets, seen: Seen): Promise<Hidden> {
  const hiding = new Hiding(input, await agentRecipe(input), await testCodeOf(input), seen);
  for (const key of targets.keys) await hiding.hideKey(key);
  for (const file of targets.trusted) await hiding.protect(file);
  for (const repository of targets.repositories) hiding.cut(repository);
  return hiding.result();
}

async function testCodeOf(input: LintInput): Promise<{ entries: string[]; code: TextFile[] }> {
  const tests = await allTestsOf(input);
  const code = tests
    .flatMap(({ entry, helpers }) => [entry, ...helpers.filter(isCode)])
    .filter(({ file }) => !file.startsWith(`${COPIES}/`));
  return {
    entries: [...new Set(tests.flatMap(({ script }) => script?.file ?? []))],
    code: [...new Map(code.map((one) => [one.file, one])).values()],
  };
}

class Hiding {
  private readonly hidden: Hidden = { texts: {}, copies: new Map(), removed: [], notes: [] };
  private readonly restored: string[] = [];
  private readonly dropped: DockerInstruction[] = [];
  private readonly lines: string[] = [];

  constructor(
    private readonly input: LintInput,
    private readonly recipe: Recipe,
    private readonly tests: Awaited<ReturnType<typeof testCodeOf>>,
    private readonly seen: Seen,
  ) {}

  async hideKey(key: string): Promise<void> {
    const { source } = this.input;
    const { content } = this.imageFile(key);
    const copied = await copiedFrom(source, this.recipe.build, key, content);
    const { code } = this.tests;
    const isRead = mayRead(code, key);
    if (isRead) {
      // It is never put back at its old path, where a link or the agent's program would find it.
      const change = readingCopy(code, key);
      if (!change) throw new Declined(`It is not plain where the tests open ${key}.`);
      await this.keepCopy(key);
      for (const one of code) this.edit(one, change);
    }

    const naming = await this.instructionsNaming(key);
    if (naming.length) {
      // The instruction may point to it for the format, and no requirement may be lost.
      const sample = withoutValues(key, content);
      if (copied?.canLeave) this.hidden.texts[copied.file] = sample;
      else this.lines.push(runInstruction([`sed -i -E 's/[0-9]+/0/g' ${shWord(key)}`]));
      const remark = `\`${key}\` shows only the format: every number in it has been replaced by 0.`;
      for (const one of naming) this.edit(one, (text) => `${text.trimEnd()}\n\n${remark}\n`);
      this.hidden.notes.push(
        `The instruction names ${key}, so it stays as a sample with every number replaced by 0.`,
      );
      return;
    }
    if (copied?.canLeave) {
      this.hidden.removed.push(copied.file);
      if (copied.instruction) this.dropped.push(copied.instruction);
    } else this.lines.push(runInstruction([`rm -f ${shWord(key)}`]));
    this.hidden.notes.push(isRead ? `Moved ${key} to tests/.` : `Took ${key} out of the image.`);
  }

  /** Put back before the tests run, since they may hand its path to the agent's program. */
  async protect(file: string): Promise<void> {
    const hasOracle = this.input.steps.every(({ solutionFolder }) => solutionFolder);
    if (!hasOracle && !isKeyName(file)) {
      throw new Declined(`With no oracle, nothing shows that honest work leaves ${file} as it is.`);
    }
    await this.keepCopy(file);
    this.restored.push(file);
    this.hidden.notes.push(`The tests put back their own copy of ${file} before they run.`);
  }

  cut(repository: Targets["repositories"][number]): void {
    this.lines.push(runInstruction(cutCommits(repository)));
    this.hidden.notes.push(`Cut the later commits from ${repository.path}.`);
  }

  result(): Hidden {
    const { entries, code } = this.tests;
    if (this.restored.length) {
      if (!entries.length) throw new Declined("test.sh is not a shell script.");
      for (const one of code.filter(({ file }) => entries.includes(file)))
        this.edit(one, (text) => restoring(text, this.restored));
    }
    const { build, files } = this.recipe;
    const text = this.dropped
      .toSorted((a, b) => b.line - a.line)
      .reduce(withoutInstruction, build.text);
    const lines = ["# The agent must not find the answer here.", ...this.lines];
    const dockerfile = this.lines.length
      ? appendAsRoot({ ...build, text, stages: parseDockerfile(text) }, lines, this.seen.user)
      : text;
    if (dockerfile !== build.text)
      Object.assign(this.hidden.texts, files, { [build.file]: dockerfile });
    return this.hidden;
  }

  private imageFile(file: string): ImageFile {
    const found = this.seen.files.get(file);
    if (!found)
      throw new Declined(`${file} is too large to move, or is not a plain file of the image.`);
    return found;
  }

  private async keepCopy(file: string): Promise<void> {
    const { source, steps } = this.input;
    const { build } = this.recipe;
    const own = this.imageFile(file);
    if (steps.length > 1)
      throw new Declined(
        `The task has several steps, and ${file} may rightly differ between them.`,
      );
    if (steps.some(({ verifier }) => verifier.separate) && source.has("tests/Dockerfile"))
      throw new Declined(
        `The verifier's image is built from tests/Dockerfile. Copy ${file} into it there.`,
      );
    if (!(await copiedFrom(source, build, file, own.content)) && (await mayVary(source, build))) {
      throw new Declined(
        `${file} is made by a build that uses random numbers or the clock, so a copy would not fit the next build.`,
      );
    }
    this.hidden.copies.set(`${COPIES}${file}`, own);
  }

  private async instructionsNaming(file: string): Promise<TextFile[]> {
    const { source, steps } = this.input;
    const { base, ext } = path.posix.parse(file);
    // Without an extension, the name alone may be a plain word, such as "answer".
    const relative = ext ? `|(\\./|\\w[\\w./-]*/)?${escapeRegExp(base)}` : "";
    const pattern = new RegExp(`(?<![\\w./-])(${escapeRegExp(file)}${relative})(?![\\w/-])`);
    const texts = await source.texts(steps.map(({ instructionFile }) => instructionFile));
    return texts.filter(({ text }) => pattern.test(text));
  }

  private edit({ file, text }: TextFile, change: (text: string) => string): void {
    const edited = change(this.hidden.texts[file] ?? text);
    if (edited !== text) this.hidden.texts[file] = edited;
  }
}

function withoutValues(file: string, content: Buffer): string {
  const text = content.toString();
  const sample = text.replace(/\d+/g, "0");
  if (isBinary(content) || formatOf(file, content) === "code" || sample === text)
    throw new Declined(
      `The instruction points the agent to ${file}. Take it out of the instruction first.`,
    );
  return sample;
}
