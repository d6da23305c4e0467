// One commit is fetched into a bare repository, and only the wanted tasks are taken out of it. Nothing
// is checked out, so no hook or filter runs, and the bytes are those that were committed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { StringDecoder } from "node:string_decoder";
import { EnvwrightError, systemCode } from "../../errors/errors";
import { writeAtomic } from "../../files/files";
import { lastLines } from "../../util/text";
import { withoutCredentials } from "../address";
import { type ArchiveEntry, entriesOf } from "../archive/entries";
import { unpackTasks } from "../archive/unpack";
import { tally } from "../limits";
import { parentOf, type Source, type SourceContext, taskMarkedBy, tasksAmong } from "../source";

/** Their paths have to fit on a command line. */
const TASKS_AT_ONCE = 100;
const AS_COMMITTED = "* -text -ident -filter -working-tree-encoding -export-ignore -export-subst\n";
const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n/;
const MAX_POINTER_BYTES = 1024;
/** Set where a git hook started us, and meant for that repository. */
const OF_ANOTHER_REPOSITORY = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)$/;

type Git = (...args: string[]) => AsyncIterable<Buffer>;

export async function openGit(
  { location, revision = "HEAD" }: { location: string; revision?: string },
  { subfolder, scratch, operation }: SourceContext,
): Promise<Source> {
  const repository = path.join(scratch, "git");
  const git: Git = (...args) =>
    run([`--git-dir=${repository}`, ...args], location, operation.signal);
  await text(git("init", "--quiet", "--bare", "--template="));
  await writeAtomic(path.join(repository, "info/attributes"), AS_COMMITTED);
  const commit = await fetchCommit(git, location, revision);
  const { versions, submodules } = await listCommit(git, commit);
  return {
    revision: commit,
    tasks: tasksAmong(new Set(versions.keys()), subfolder),
    versionOf: (task) => versions.get(task),
    async *unpack(wanted) {
      const [all, countBytes] = [[...wanted], tally("bytes")];
      for (let at = 0; at < all.length; at += TASKS_AT_ONCE) {
        const tasks = new Set(all.slice(at, at + TASKS_AT_ONCE));
        const paths = [...tasks].filter(Boolean);
        const archive = git("archive", "--worktree-attributes", commit, "--", ...paths);
        const entries = entriesOf(Readable.from(archive), operation.signal);
        yield* unpackTasks(withoutStandIns(entries, submodules), tasks, scratch, countBytes);
      }
    },
  };
}

async function fetchCommit(git: Git, location: string, revision: string): Promise<string> {
  const fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"];
  // A server gives a branch, a tag or a whole commit id by itself. Anything else needs the history.
  const needsHistory = /^[0-9a-f]{4,39}$|[~^]/.test(revision);
  const everything = [
    "+HEAD:refs/fetched",
    "+refs/heads/*:refs/heads/*",
    "+refs/tags/*:refs/tags/*",
  ];
  if (needsHistory) await text(git(...fetch, "--update-shallow", "--", location, ...everything));
  else await text(git(...fetch, "--depth=1", "--", location, `${revision}:refs/fetched`));
  const name = needsHistory ? revision.replace(/^HEAD\b/, "refs/fetched") : "refs/fetched";
  return (await text(git("rev-parse", "--verify", `${name}^{commit}`))).trim();
}

/** The id of each task's tree, and the paths of the submodules. */
async function listCommit(
  git: Git,
  commit: string,
): Promise<{ versions: Map<string, string>; submodules: Set<string> }> {
  const [versions, submodules] = [new Map<string, string>(), new Set<string>()];
  const countEntries = tally("entries");
  // A tree is listed before its content, so only those above the current file are needed.
  const trees: string[] = [commit];
  const decoder = new StringDecoder();
  let rest = "";
  for await (const chunk of git("ls-tree", "-r", "-t", "-z", commit)) {
    const lines = (rest + decoder.write(chunk)).split("\0");
    rest = lines.pop() ?? "";
    countEntries(lines.length);
    for (const line of lines) {
      const [, type, id = "", file = ""] = /^\d+ (\w+) (\w+)\t(.*)$/s.exec(line) ?? [];
      const depth = file.split("/").length;
      if (type === "tree") trees[depth] = id;
      else if (type === "commit") submodules.add(file);
      else if (taskMarkedBy(file) !== undefined)
        versions.set(parentOf(file), trees[depth - 1] ?? "");
    }
  }
  return { versions, submodules };
}

/** A commit only names the content of a submodule or of a file in Git LFS. Their tasks must fail. */
async function* withoutStandIns(
  entries: AsyncIterable<ArchiveEntry>,
  submodules: Set<string>,
): AsyncIterable<ArchiveEntry> {
  const missing = (entry: ArchiveEntry, where: string): ArchiveEntry => {
    const error = new EnvwrightError(
      "not-in-commit",
      `The content of this path is in ${where}, and not in the commit.`,
      "Clone the repository with that content, and import the folder.",
      { file: entry.path },
    );
    const content = { [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(error) }) };
    return { ...entry, kind: "file", content };
  };
  for await (const entry of entries) {
    if (submodules.has(entry.path)) yield missing(entry, "a submodule");
    else if (entry.kind !== "file" || entry.size > MAX_POINTER_BYTES) yield entry;
    else {
      const bytes = await buffer(entry.content as AsyncIterable<Uint8Array>);
      const isPointer = LFS_POINTER.test(bytes.toString());
      yield isPointer ? missing(entry, "Git LFS") : { ...entry, content: [bytes] };
    }
  }
}

async function* run(args: string[], location: string, signal: AbortSignal): AsyncIterable<Buffer> {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !OF_ANOTHER_REPOSITORY.test(name),
  );
  const child = spawn("git", ["--literal-pathspecs", "-c", "tar.umask=022", ...args], {
    // A question for a password would wait unseen behind the progress bar, or in the editor.
    env: { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: "0" },
    stdio: ["ignore", "pipe", "pipe"],
    windowsHide: true,
  });
  const stop = (): void => {
    child.kill();
    // Its helpers may hold the pipes open.
    child.stdout.destroy(signal.reason as Error);
  };
  signal.addEventListener("abort", stop);
  try {
    signal.throwIfAborted();
    await once(child, "spawn");
    const ended = Promise.all([text(child.stderr), once(child, "close")]);
    yield* child.stdout as AsyncIterable<Buffer>;
    const [complaint] = await ended;
    if (child.exitCode === 0) return;
    const address = withoutCredentials(location);
    const said = lastLines(complaint.trim(), 5).replace(/\w+:\/\/[^\s']+/g, withoutCredentials);
    throw new EnvwrightError(
      "git-failed",
      `git could not give that revision of ${address}: ${said.replace(/\s+/g, " ")}`,
      "Check the address and the revision. For a private repository, check that git can fetch it without asking for a password.",
    );
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw error;
    const remedy = "Install git, or download the repository as a tar file and import that.";
    throw new EnvwrightError("missing-program", "git is not installed.", remedy);
  } finally {
    signal.removeEventListener("abort", stop);
    child.kill();
  }
}
