import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { parquetWriteFile } from "hyparquet-writer";
import tar from "tar-stream";
import { type ImportInput, importTasks } from "../../extension/core/use-cases/import";
import { silentOperation } from "../../extension/core/util/operation";
import { Workspace } from "../../extension/core/workspace/workspace";
import { type Files, taskFiles } from "./workspace";

/** Imports into `root`/tasks, and names each task by its folder there. */
export async function importInto(
  root: string,
  source: string,
  input: Partial<ImportInput> = {},
  operation = silentOperation(),
) {
  const out = input.out ?? "tasks";
  const result = await importTasks(
    await Workspace.open(root),
    { source, ...input, out },
    operation,
  );
  const name = (folder: string) => path.relative(path.join(root, out), folder);
  return {
    ...result,
    imported: result.imported.map(({ folder }) => name(folder)),
    updated: result.updated.map(({ folder }) => name(folder)),
    kept: result.kept.map((one) => ({ ...one, folder: name(one.folder) })),
    gone: result.gone.map(name),
    skipped: Object.fromEntries(
      result.skipped.map(({ source, failure }) => [path.basename(source), failure.code]),
    ),
  };
}

/** Tasks that differ in their instructions. */
export function tasksNamed(folder: string, ...names: string[]): Files {
  const each = names.map((name) => taskFiles(`${folder}/${name}`, { "instruction.md": name }));
  return Object.assign({}, ...each);
}

/** Gives a task a program, a link and an empty folder. */
export function addOddFiles(task: string): void {
  fs.writeFileSync(path.join(task, "environment/tool"), "#!/bin/sh\n", { mode: 0o755 });
  fs.symlinkSync("tool", path.join(task, "environment/alias"));
  fs.mkdirSync(path.join(task, "environment/empty"));
}

export type TarEntry = Partial<tar.Header> & { name: string; text?: string | Buffer };

export function tarOf(files: Files, ...entries: TarEntry[]): Promise<Buffer> {
  const pack = tar.pack();
  for (const [name, text] of Object.entries(files))
    if (text !== undefined) pack.entry({ name }, text);
  for (const { text, ...header } of entries) pack.entry(header, text ?? "");
  pack.finalize();
  return buffer(pack);
}

export function writeRows(filename: string, rows: [string | null, Buffer | null][]): void {
  parquetWriteFile({
    filename,
    columnData: [
      { name: "path", data: rows.map(([name]) => name), type: "STRING" },
      { name: "task_binary", data: rows.map(([, bytes]) => bytes), type: "BYTE_ARRAY" },
    ],
    pageSize: 16 * 1024,
  });
}

export function git(folder: string, ...args: string[]): string {
  const user = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  return execFileSync("git", ["-C", folder, ...user, ...args], {
    encoding: "utf8",
    stdio: "pipe",
  }).trim();
}

/** Gives the commit's id. */
export function commitAll(folder: string): string {
  git(folder, "init", "--quiet", "--initial-branch=main");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message=Change");
  return git(folder, "rev-parse", "HEAD");
}
