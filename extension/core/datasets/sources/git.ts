// Only the wanted tasks of one commit are fetched, into a bare repository of our own. Nothing is
// checked out, so no hook or filter runs, and the bytes are those that were committed.
import path from "node:path";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { StringDecoder } from "node:string_decoder";
import { fileURLToPath } from "node:url";
import { EnvwrightError } from "../../errors/errors";
import { writeAtomic } from "../../files/files";
import { type ArchiveEntry, entriesOf } from "../archive/entries";
import { unpackTasks } from "../archive/unpack";
import { tally } from "../limits";
import { parentOf, type Source, type SourceContext, taskMarkedBy, tasksAmong } from "../source";
import { runGit } from "./git-program";

/** Their paths have to fit on a command line. */
const TASKS_AT_ONCE = 100;
const AS_COMMITTED = "* -text -ident -filter -working-tree-encoding -export-ignore -export-subst\n";
const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n/;
const MAX_POINTER_BYTES = 1024;
/** Without the files' content, where the server can leave it out. */
const FETCH =
  "fetch --quiet --filter=blob:none --no-tags --no-recurse-submodules --no-auto-gc --no-write-fetch-head".split(
    " ",
  );

const INCOMPLETE = {
  code: "not-in-commit",
  message: "The repository lacks the content of some of its files, as a partial clone does.",
  remedy: "Import from the address that it was cloned from.",
};

type Git = (args: string[], input?: string) => AsyncIterable<Buffer>;

export async function openGit(
  { location, revision = "HEAD" }: { location: string; revision?: string },
  { subfolder, scratch, operation: { signal } }: SourceContext,
): Promise<Source> {
  const repository = path.join(scratch, "git");
  const local = location.startsWith("file:") ? fileURLToPath(location) : location;
  const isLocal = path.isAbsolute(local);
  // The address may hold a password, so it is not written to the repository's settings.
  const ours = [
    `--git-dir=${repository}`,
    ...(isLocal ? [] : ["-c", `remote.origin.url=${location}`]),
  ];
  const git: Git = (args, input) => runGit([...ours, ...args], { location, signal, input });
  await text(git(["init", "--quiet", "--bare", "--template="]));
  await writeAtomic(path.join(repository, "info/attributes"), AS_COMMITTED);
  const commit = await (isLocal
    ? borrowCommit(repository, local, revision, signal)
    : fetchCommit(git, revision));
  const { versions, submodules } = await listCommit(git, commit);

  async function missingFrom(tasks: Iterable<string>): Promise<string[]> {
    const trees = [...tasks].map((task) => `${versions.get(task) ?? ""}^{tree}`);
    const objects = await text(
      git(["rev-list", "--objects", "--quiet", "--missing=print", ...trees]),
    );
    return objects.match(/(?<=^\?)\w+/gm) ?? [];
  }
  return {
    revision: commit,
    tasks: tasksAmong(new Set(versions.keys()), subfolder),
    versionOf: (task) => versions.get(task),
    async *unpack(wanted) {
      const [all, countBytes] = [[...wanted], tally("bytes")];
      for (let at = 0; at < all.length; at += TASKS_AT_ONCE) {
        const tasks = new Set(all.slice(at, at + TASKS_AT_ONCE));
        const missing = await missingFrom(tasks);
        if (missing.length && !isLocal) {
          const fetch = ["-c", "fetch.negotiationAlgorithm=noop", ...FETCH, "--stdin", "origin"];
          await text(git(fetch, `${missing.join("\n")}\n`));
        }
        for (const task of missing.length && isLocal ? tasks : []) {
          if (!(await missingFrom([task])).length) continue;
          tasks.delete(task);
          yield { task, failure: INCOMPLETE };
        }
        if (!tasks.size) continue;
        const paths = [...tasks].filter(Boolean);
        const archive = git(["archive", "--worktree-attributes", commit, "--", ...paths]);
        const entries = entriesOf(Readable.from(archive), signal);
        yield* unpackTasks(withoutStandIns(entries, submodules), tasks, scratch, countBytes);
      }
    },
  };
}

async function fetchCommit(git: Git, revision: string): Promise<string> {
  // A server gives a branch, a tag or a whole commit id by itself. Anything else needs the history.
  const needsHistory = /^[0-9a-f]{4,39}$|[~^]/.test(revision);
  const everything = [
    "+HEAD:refs/fetched",
    "+refs/heads/*:refs/heads/*",
    "+refs/tags/*:refs/tags/*",
  ];
  if (needsHistory) await text(git([...FETCH, "--update-shallow", "origin", ...everything]));
  else await text(git([...FETCH, "--depth=1", "origin", `${revision}:refs/fetched`]));
  const name = needsHistory ? revision.replace(/^HEAD\b/, "refs/fetched") : "refs/fetched";
  return (await text(git(["rev-parse", "--verify", `${name}^{commit}`]))).trim();
}

/** A repository on this machine lends its objects, so nothing is copied and its settings play no part. */
async function borrowCommit(
  repository: string,
  location: string,
  revision: string,
  signal: AbortSignal,
): Promise<string> {
  const ask = async (...args: string[]): Promise<string> =>
    (await text(runGit(["-C", location, "rev-parse", ...args], { location, signal }))).trim();
  const prefix = await ask("--show-prefix");
  if (prefix) {
    const remedy = `Name the repository, and ${prefix} as its subfolder.`;
    throw new EnvwrightError("usage", `${location} lies inside a git repository.`, remedy);
  }
  const objects = path.resolve(location, await ask("--git-path", "objects"));
  await writeAtomic(path.join(repository, "objects/info/alternates"), `${objects}\n`);
  return ask("--verify", `${revision}^{commit}`);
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
  for await (const chunk of git(["ls-tree", "-r", "-t", "-z", commit])) {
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
