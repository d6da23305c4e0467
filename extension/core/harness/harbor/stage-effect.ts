// Runs a harness's Stages, and finds out whether files are all that they change.
import path from "node:path";
import { PUBLISHED_ARTIFACTS } from "../../environment/artifacts";
import type { Runtime } from "../../environment/runtime";
import { TerminalEnvironment } from "../../environment/terminal";
import { prebuiltFixtures } from "../../environment/uploads";
import { kindOfChange } from "../../sandbox/file-change";
import { isBelow } from "../../sandbox/files";
import { listCommands } from "../../sandbox/processes";
import type { Container, SandboxFile } from "../../sandbox/sandbox";
import type { Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import { compareText, shorten } from "../../util/text";
import { Stage, type StageAction } from "../layers/stage";

/** What a Stage can change that no image holds, and how the agent's shell shows it. */
const PROBES = {
  "changes the shell's variables": String.raw`export -p | grep -vE '^declare -x (OLD)?PWD\b'`,
  "defines shell functions or aliases": "declare -f; alias",
  "changes the shell's umask or limits": "umask; ulimit -a",
  "changes files that the engine provides": "cat /etc/hosts /etc/resolv.conf; ls -lA /dev/shm",
};

/** The container's idle process, and the agent's shell with its supervisor. */
const OUR_PROCESS = /^(sh -c )?sleep 86400$|^sh -c read -r mark; |^bash --norc --noediting -i$/;

export interface StageEffect {
  /** With the folders that lead to them, parents first. */
  files: SandboxFile[];
  deleted: string[];
  /** The image's own user. */
  user: string;
  warnings: string[];
}

interface Look {
  probes: string[];
  folder: string;
  processes: Map<number, string>;
  /** Null for a path that is gone. Undefined for one that cannot be copied. */
  changed: Map<string, SandboxFile[] | null | undefined>;
}

/** Gives the reason for a Stage that an image cannot hold. */
export async function effectOfStage(
  runtime: Runtime,
  task: Task,
  actions: StageAction[],
  operation: Operation,
): Promise<StageEffect | string> {
  const base = new LookingEnvironment(runtime, task, { trackChanges: true }, operation);
  const staged = new Stage(base, actions);
  try {
    await staged.reset(0);
    const [before, after] = [base.atStart as Look, await lookAt(base)];
    const obstacle = obstacleBetween(before, after);
    if (obstacle) return `The Stage ${obstacle}, which an image cannot hold.`;
    const { user, workdir } = (await runtime.prepare(task, operation)).blueprint;
    // A task that gets a Dockerfile no longer has these copied in.
    const fixtures = new Set(
      (await prebuiltFixtures(task, workdir, user)).map((file) => file.path),
    );
    const changes = [...after.changed].filter(
      ([file]) => fixtures.has(file) || isChanged(file, before, after),
    );
    const files = changes.flatMap(([, found]) => found ?? []);
    const deleted = changes.flatMap(([file, found]) => (found ? [] : file));
    const folders = await foldersAbove(base.sandbox.main, changes);
    const sorted = [...folders, ...files].sort((a, b) => compareText(a.path, b.path));
    return { files: sorted, deleted, user, warnings: warningsOf(before, after) };
  } finally {
    await staged.close();
  }
}

/** Looks around between its own reset and the first command of the Stage that wraps it. */
class LookingEnvironment extends TerminalEnvironment {
  atStart?: Look;

  override async reset(): Promise<string> {
    const instruction = await super.reset();
    this.atStart = await lookAt(this);
    return instruction;
  }
}

async function lookAt(environment: TerminalEnvironment): Promise<Look> {
  const { main } = environment.sandbox;
  const ask = async (command: string): Promise<string> =>
    (await environment.step({ command }, "stage")).output;
  const probes: string[] = [];
  for (const command of Object.values(PROBES)) probes.push(await ask(command));
  const folder = (await ask("pwd")).trim();
  const running = (await listCommands(main)).filter(({ command }) => !OUR_PROCESS.test(command));
  const changed: Look["changed"] = new Map();
  for (const { path: file, kind } of await environment.changes()) {
    const found =
      kind === "deleted" ? null : await main.download(file, { recursive: kind === "added" });
    const isWhole = found?.length && found.every((one) => one.kind !== "file" || one.content);
    changed.set(file, found && (isWhole ? found : undefined));
  }
  const processes = new Map(running.map(({ pid, command }) => [pid, command]));
  return { probes, folder, processes, changed };
}

function isChanged(file: string, before: Look, after: Look): boolean {
  if (!before.changed.has(file)) return true;
  const [then, now] = [before.changed.get(file)?.[0], after.changed.get(file)?.[0]];
  return kindOfChange({ path: file, before: then, after: now }) !== "none";
}

function obstacleBetween(before: Look, after: Look): string | undefined {
  const onlyIn = (one: Look, other: Look): string | undefined =>
    [...one.processes].find(([pid]) => !other.processes.has(pid))?.[1];
  const [started, stopped] = [onlyIn(after, before), onlyIn(before, after)];
  const changed = [...after.changed.keys()].filter((file) => isChanged(file, before, after));
  const special = changed.find((file) => after.changed.get(file) === undefined);
  const mounted = changed.find((file) => isBelow(file, PUBLISHED_ARTIFACTS));
  const undone = [...before.changed.keys()].find(
    (file) => ![...after.changed.keys()].some((now) => isBelow(now, file) || isBelow(file, now)),
  );
  return [
    started && `leaves a process running ("${shorten(started, 80)}")`,
    stopped && `ends a process ("${shorten(stopped, 80)}")`,
    Object.keys(PROBES).find((_, index) => before.probes[index] !== after.probes[index]),
    special && `makes ${special}, a pipe, a socket or a very large file`,
    mounted && `writes to ${PUBLISHED_ARTIFACTS}`,
    undone && `removes ${undone}, made as the container starts`,
  ].find(Boolean);
}

/** Their owners and modes may be the Stage's work too. */
async function foldersAbove(
  container: Container,
  changes: [string, unknown][],
): Promise<SandboxFile[]> {
  const above = (file: string): string[] =>
    file === "/" ? [] : [file, ...above(path.posix.dirname(file))];
  const folders: SandboxFile[] = [];
  for (const folder of new Set(changes.flatMap(([file]) => above(file).slice(1)))) {
    folders.push(...(await container.download(folder, { recursive: false })));
  }
  return folders;
}

function warningsOf(before: Look, after: Look): string[] {
  const [service] = before.processes.values();
  return [
    before.folder !== after.folder &&
      `The Stage ends in ${after.folder}, but under Harbor the agent starts in ${before.folder}.`,
    service &&
      `"${shorten(service, 80)}" ran during the Stage. What it holds only in memory is not exported.`,
  ].filter((warning) => typeof warning === "string");
}
