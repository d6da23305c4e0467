// Carries out a mutation in a container.
import path from "node:path";
import { fileEntry } from "../../sandbox/files";
import { listCommands, sendSignal } from "../../sandbox/processes";
import type { Container, RunOptions, SandboxFile } from "../../sandbox/sandbox";
import { fetchFile, kindOfChange } from "../survey/change";
import { formatOf } from "../survey/paths";
import { invertOperators, scramble } from "./code";
import { withZeroDigests } from "./digests";
import type { Mutation } from "./mutation";

export interface Applied {
  /** False if it did not fit this run's files, or if the tests have made the right file anew. */
  stillHolds(): Promise<boolean>;
}

const DRAFT = "/.envwright-mutant";

/** Writing in place keeps the owner, the links and what a service holds open. */
const WRITE_IN_PLACE = `touch -r "$1" ${DRAFT}.time; cat ${DRAFT} > "$1" || exit
  if [ "$2" = code ]; then rm -f "$3".*.pyc; else touch -r ${DRAFT}.time "$1"; fi
  rm -f ${DRAFT} ${DRAFT}.time`;

export const SCRIPT_TIMEOUT_SEC = 60;

const IN_FORCE: Applied = { stillHolds: () => Promise.resolve(true) };
const VOID: Applied = { stillHolds: () => Promise.resolve(false) };

/** What an undo needs of the state before the oracle. */
export async function originalsFor(
  container: Container,
  mutation: Mutation,
): Promise<SandboxFile[]> {
  if (mutation.kind !== "undo") return [];
  // A folder whose own mode was changed is restored alone, and a repository whole.
  return container.download(mutation.path, { recursive: mutation.path.endsWith("/.git") });
}

export async function applyMutation(
  container: Container,
  mutation: Mutation,
  originals: SandboxFile[],
  agent: RunOptions,
): Promise<Applied> {
  if (mutation.kind === "script") {
    const options = { ...agent, timeoutSec: SCRIPT_TIMEOUT_SEC };
    await container.run(["bash", "-c", mutation.script], options);
    return IN_FORCE;
  }
  if (mutation.kind === "stop") return stop(container, mutation.commands);
  if (mutation.kind === "rewrite") {
    for (const file of mutation.paths) {
      const content = (await fetchFile(container, file))?.content;
      if (content) await writeInPlace(container, file, content);
    }
    return IN_FORCE;
  }
  const right = await fetchFile(container, mutation.path);
  const isApplied = await change(container, mutation, right, originals);
  if (!isApplied) return VOID;
  const wrong = await fetchFile(container, mutation.path);
  return {
    stillHolds: async () => {
      const after = await fetchFile(container, mutation.path);
      if (mutation.kind === "undo" && !wrong) return !after;
      return kindOfChange({ path: mutation.path, before: wrong, after }) === "none";
    },
  };
}

type FileMutation = Exclude<Mutation, { kind: "stop" | "rewrite" | "script" }>;

async function change(
  container: Container,
  mutation: FileMutation,
  right: SandboxFile | undefined,
  originals: SandboxFile[],
): Promise<boolean> {
  const asRoot = async (...command: string[]): Promise<boolean> =>
    (await container.run(command, { user: "0" })).exitCode === 0;
  const file = mutation.path;
  if (mutation.kind === "chmod") return asRoot("chmod", mutation.mode.toString(8), file);
  if (mutation.kind !== "undo") {
    if (!right) return false;
    const source = mutation.kind === "copy" ? await fetchFile(container, mutation.from) : right;
    const content =
      mutation.kind === "empty" ? Buffer.alloc(0) : rewritten(mutation, source?.content);
    return content !== undefined && writeInPlace(container, file, content);
  }
  const [original] = originals;
  if (original?.kind === "file" && right?.kind === "file") {
    const { content, uid = 0, gid = 0, mode } = original;
    if (!content || !(await writeInPlace(container, file, content))) return false;
    return (
      (await asRoot("chown", `${uid}:${gid}`, file)) && asRoot("chmod", mode.toString(8), file)
    );
  }
  const keepsContents =
    originals.length === 1 && original?.kind === "folder" && right?.kind === "folder";
  if (!keepsContents && !(await asRoot("rm", "-rf", "--", file))) return false;
  if (originals.length) await container.upload(originals);
  return true;
}

function rewritten(mutation: FileMutation, content: Buffer | undefined): Buffer | undefined {
  if (mutation.kind === "write") return Buffer.from(mutation.text);
  if (!content || mutation.kind === "copy") return content;
  if (mutation.kind === "halve") return content.subarray(0, content.length >> 1);
  const text = content.toString("latin1");
  if (mutation.kind === "scramble") return Buffer.from(scramble(text), "latin1");
  if (mutation.kind === "invert") return Buffer.from(invertOperators(text).text, "latin1");
  if (mutation.kind === "zero-digests") return Buffer.from(withZeroDigests(text), "latin1");
  if (mutation.kind !== "replace") return undefined;
  const { from, to, offset } = mutation;
  // What is not there in a second run, such as a time, is no part of the answer.
  const at = text.startsWith(from, offset) ? offset : text.indexOf(from);
  if (at < 0 || (at !== offset && text.lastIndexOf(from) !== at)) return undefined;
  return Buffer.from(text.slice(0, at) + to + text.slice(at + from.length), "latin1");
}

async function writeInPlace(container: Container, file: string, content: Buffer): Promise<boolean> {
  // Code gets a new time and loses its byte code, or a build would not see the change.
  const isCode = formatOf(file, content) === "code";
  const { dir, name } = path.posix.parse(file);
  await container.upload([fileEntry(DRAFT, content)]);
  const command = ["sh", "-c", WRITE_IN_PLACE, "sh", file, isCode ? "code" : "data"];
  const { exitCode } = await container.run([...command, `${dir}/__pycache__/${name}`], {
    user: "0",
  });
  return exitCode === 0;
}

async function stop(container: Container, commands: string[]): Promise<Applied> {
  const running = async (): Promise<number[]> =>
    (await listCommands(container))
      .filter(({ command }) => commands.includes(command))
      .map(({ pid }) => pid);
  const pids = await running();
  if (!pids.length) return VOID;
  await sendSignal(container, "KILL", pids);
  // A supervisor, or the tests, may start it again.
  return { stillHolds: async () => !(await running().catch(() => [])).length };
}
