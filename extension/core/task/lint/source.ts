import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import { unlessMissing } from "../../files/files";
import { decodeText, isBinary } from "../../util/text";
import type { TreeEntry } from "../../files/tree";
import type { TaskConfig } from "../config";
import { isHardeningHelper } from "../harden/helpers";
import type { TaskStep } from "../steps";
import { MAX_TEXT_BYTES } from "../config";

/** Bounds on reading a whole folder, which keep linting quick enough to follow typing. */
const FOLDER_FILES = 400;
const FOLDER_FILE_BYTES = 256 * 1024;

export interface TextFile {
  file: string;
  text: string;
}

/** A task's files as the rules see them: with unsaved edits, and each read once. */
export class TaskSource {
  private readonly entries: Map<string, TreeEntry>;
  private readonly contents = new Map<string, Promise<Buffer | undefined>>();

  constructor(
    readonly files: TreeEntry[],
    readonly unsaved: ReadonlyMap<string, string> = new Map(),
  ) {
    this.entries = new Map(files.map((entry) => [entry.path, entry]));
  }

  has(file: string): boolean {
    return this.entries.has(file) || this.unsaved.has(file);
  }

  sizeOf(file: string): number {
    return this.entries.get(file)?.size ?? 0;
  }

  /** What is on disk. Unset for a folder, and for a file that is missing or too large. */
  bytes(file: string): Promise<Buffer | undefined> {
    const content = this.contents.get(file) ?? readSmallFile(this.entries.get(file));
    this.contents.set(file, content);
    return content;
  }

  /** With LF line ends. Unset wherever `bytes` is, and for a binary file. */
  async text(file: string): Promise<string | undefined> {
    const unsaved = this.unsaved.get(file);
    const bytes = unsaved === undefined ? await this.bytes(file) : Buffer.from(unsaved);
    return bytes && !isBinary(bytes) ? decodeText(bytes) : undefined;
  }

  async texts(files: (string | undefined)[]): Promise<TextFile[]> {
    const read: TextFile[] = [];
    for (const file of new Set(files.filter((name) => name !== undefined))) {
      const text = await this.text(file);
      if (text !== undefined) read.push({ file, text });
    }
    return read;
  }

  below(...folders: string[]): TreeEntry[] {
    return this.files.filter(
      (entry) =>
        entry.kind !== "folder" && folders.some((name) => entry.path.startsWith(`${name}/`)),
    );
  }

  /** The task's own small text files in some folders, those nearest the top first. */
  async textsBelow(...folders: string[]): Promise<TextFile[]> {
    const depth = (file: string): number => file.split("/").length;
    const texts = await this.texts(
      this.below(...folders)
        .filter((entry) => entry.size <= FOLDER_FILE_BYTES || entry.path.endsWith(".sh"))
        .map((entry) => entry.path)
        .sort((a, b) => depth(a) - depth(b))
        .slice(0, FOLDER_FILES),
    );
    return texts.filter((text) => !isHardeningHelper(text));
  }
}

async function readSmallFile(entry: TreeEntry | undefined): Promise<Buffer | undefined> {
  const stats = entry && (await unlessMissing(stat(entry.absolute)));
  return entry && stats?.isFile() && stats.size <= MAX_TEXT_BYTES
    ? readFile(entry.absolute)
    : undefined;
}

/** What a rule is given. */
export interface LintInput {
  source: TaskSource;
  config: TaskConfig;
  steps: TaskStep[];
}

export function testScriptIn(source: TaskSource, taskStep: TaskStep): string | undefined {
  return taskStep.testFolders
    .map((folder) => `${folder}/test.sh`)
    .findLast((file) => source.has(file));
}

export function solveScriptOf(taskStep: TaskStep): string | undefined {
  return taskStep.solutionFolder && `${taskStep.solutionFolder}/solve.sh`;
}

/** Programs, as opposed to the data and notes that lie beside them. */
export function isCode({ file, text }: TextFile): boolean {
  return (
    text.startsWith("#!") ||
    /^\.(sh|bash|bats|py|[cm]?[jt]s|rb|pl|php|go|rs|R|lua)$/.test(path.posix.extname(file))
  );
}

/** Blanks the lines that are comments, and keeps every offset. */
export function withoutComments(text: string): string {
  return text.replace(/^[ \t]*(#|\/\/).*/gm, (comment) => " ".repeat(comment.length));
}
