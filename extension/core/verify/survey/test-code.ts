import path from "node:path";
import { isCode, TaskSource, type TextFile, withoutComments } from "../../task/lint/source";
import type { TaskStep } from "../../task/steps";
import type { Task } from "../../task/task";
import { escapeRegExp, lineAt } from "../../util/text";

export interface Place {
  file: string;
  line?: number;
}

/** The programs that grade one step, without their comments. */
export class TestCode {
  private constructor(readonly files: TextFile[]) {}

  static async read(task: Task, taskStep: TaskStep): Promise<TestCode> {
    const texts = await new TaskSource(task.files).textsBelow(...taskStep.testFolders);
    return new TestCode(
      texts.filter(isCode).map(({ file, text }) => ({ file, text: withoutComments(text) })),
    );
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
