import path from "node:path";
import { codePathUses } from "../../task/lint/code-paths";
import type { PathUse } from "../../task/lint/path-use";
import { asShell } from "../../task/lint/script";
import { shellPathUses } from "../../task/lint/shell-paths";
import { isCode, TaskSource, type TextFile, withoutComments } from "../../task/lint/source";
import type { TaskStep } from "../../task/steps";
import type { Task } from "../../task/task";
import { escapeRegExp, lineAt } from "../../util/text";

export interface Place {
  file: string;
  line?: number;
}

const MAX_USES = 2000;
/** A word with a slash or an extension, and no part that is known only when the tests run. */
const PLAIN_PATH = /^(?=.*\/|.*\.[a-z]\w{0,7}$)(?!-)[\p{L}\p{N}_./@+-]{2,200}$/iu;

/** The programs that grade one step, without their comments. */
export class TestCode {
  readonly files: TextFile[];

  private constructor(
    private readonly sources: TextFile[],
    private readonly shipped: string[],
  ) {
    this.files = sources.map(({ file, text }) => ({ file, text: withoutComments(text) }));
  }

  static async read(task: Task, taskStep: TaskStep): Promise<TestCode> {
    const source = new TaskSource(task.files);
    const texts = await source.textsBelow(...taskStep.testFolders);
    const shipped = source.below(...taskStep.testFolders).map((entry) => entry.path);
    return new TestCode(texts.filter(isCode), shipped);
  }

  find(pattern: RegExp): Place | undefined {
    for (const { file, text } of this.files) {
      const offset = text.search(pattern);
      if (offset >= 0) return { file, line: lineAt(text, offset) };
    }
    return undefined;
  }

  /** The first group of each match of a global pattern. */
  all(pattern: RegExp): string[] {
    const matches = this.files.flatMap(({ text }) => [...text.matchAll(pattern)]);
    return [...new Set(matches.flatMap((match) => match[1] ?? []))];
  }

  /** The paths that their code spells out. A relative one is taken from where they start. */
  pathUses(cwd: string): PathUse[] {
    const isShipped = (name: string): boolean =>
      this.shipped.some((file) => file.endsWith(`/${path.posix.normalize(name)}`));
    return this.sources
      .flatMap((code) => {
        const script = asShell(code);
        return script ? shellPathUses(script) : codePathUses(code);
      })
      .filter((use) => PLAIN_PATH.test(use.path) && !isShipped(use.path))
      .slice(0, MAX_USES)
      .map((use) => ({ ...use, path: path.posix.resolve(cwd, use.path) }));
  }

  /** Where they give this path of the container. Programs often join its name to a folder. */
  naming(file: string): Place | undefined {
    const name = escapeRegExp(path.posix.basename(file));
    const start = name.includes(".") ? `(?<![\\w.-])` : `(?<=[/"'])`;
    const end = `(?![\\w-]|\\.\\w)`;
    return (
      this.find(new RegExp(escapeRegExp(file) + end)) ??
      this.find(new RegExp(`${start}(?<!/tests/|/logs/verifier/)${name}${end}`))
    );
  }
}
