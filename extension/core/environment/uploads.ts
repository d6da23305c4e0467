import { readFile } from "node:fs/promises";
import path from "node:path";
import ignore from "ignore";
import { fileEntry, folderEntry } from "../sandbox/files";
import { isRoot } from "../sandbox/users";
import type { SandboxFile } from "../sandbox/sandbox";
import { mendScripts } from "../task/scripts";
import type { Task } from "../task/task";
import { readText } from "../files/files";
import { subtree, type TreeEntry } from "../files/tree";
import { hasOwnBuild } from "./prepare";

const IGNORE_FILE = ".harborignore";
const ENTRY_SCRIPTS: Record<string, string> = {
  tests: "test.sh",
  solution: "solve.sh",
  workdir: "setup.sh",
};

/**
 * The files of a task's `folder`, as they go to `destination` in a container. They belong to root
 * and keep their modes, but for those that would lock `user` out.
 */
export async function taskUpload(
  task: Task,
  folder: string,
  destination: string,
  user: string,
): Promise<SandboxFile[]> {
  const role = path.posix.basename(folder);
  const all = subtree(task.files, folder);
  const entries = role === "tests" || role === "solution" ? await withoutIgnored(all) : all;
  // Harbor would fail on such a script, so lint warns of each one.
  const mended = await mendScripts(entries, { entryScript: ENTRY_SCRIPTS[role] });
  const files: SandboxFile[] = [];
  for (const entry of entries) {
    files.push(
      await uploadOf(
        { ...entry, ...mended.get(entry.path) },
        path.posix.join(destination, entry.path),
        user,
      ),
    );
  }
  return files;
}

/** With a prebuilt image and nothing to build, environment/ holds the task's files. */
export async function prebuiltFixtures(
  task: Task,
  workdir: string,
  user: string,
): Promise<SandboxFile[]> {
  return hasOwnBuild(task, "environment") ? [] : taskUpload(task, "environment", workdir, user);
}

async function uploadOf(
  entry: TreeEntry & { content?: Buffer },
  target: string,
  user: string,
): Promise<SandboxFile> {
  if (entry.kind === "link") {
    return { path: target, kind: "link", mode: 0o777, size: 0, linkTarget: entry.linkTarget };
  }
  // The host's umask must not lock out a user other than root.
  const isEntered = entry.kind === "folder" || entry.mode & 0o100;
  const mode = isRoot(user) ? entry.mode : entry.mode | (isEntered ? 0o555 : 0o444);
  if (entry.kind === "folder") return folderEntry(target, mode);
  return fileEntry(target, entry.content ?? (await readFile(entry.absolute)), mode);
}

async function withoutIgnored(entries: TreeEntry[]): Promise<TreeEntry[]> {
  let kept = entries;
  for (const rules of entries.filter((entry) => path.posix.basename(entry.path) === IGNORE_FILE)) {
    const scope = rules.path.slice(0, -IGNORE_FILE.length);
    const filter = ignore({ ignorecase: false, allowRelativePaths: true }).add(
      await readText(rules.absolute),
    );
    const isIgnored = ({ path: file, kind }: TreeEntry): boolean =>
      file.startsWith(scope) &&
      filter.ignores(file.slice(scope.length) + (kind === "folder" ? "/" : ""));
    kept = kept.filter((entry) => entry !== rules && !isIgnored(entry));
  }
  return kept;
}
