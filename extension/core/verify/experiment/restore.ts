// Puts a container's files back as they were, so that it can grade another variant.
import { LOG_FOLDERS } from "../../environment/grader";
import { type DetailedChange, inspect, type StartListing } from "../../sandbox/changes";
import { isBelow, leavesOf } from "../../sandbox/files";
import { killProcesses } from "../../sandbox/processes";
import type { Container, SandboxFile } from "../../sandbox/sandbox";
import { MAX_STUDIED_BYTES } from "../survey/change";
import { isLeftByTools } from "../survey/paths";

const MAX_COPIES = 60;
const MAX_FOLDER_KB = 16 * 1024;
const PATHS_PER_COMMAND = 500;

/** What keeps a container alive. Any other process may hold state. */
const IDLE = /^(sh|bash|dash|sleep|tail|(docker-)?init|tini|pause)$/;
/** Python checks it against its source, and compiling it anew takes longer than most tests. */
const LIBRARY_BYTE_CODE = /\/lib\/python[\d.]+\/(.*\/)?__pycache__(\/|$)/;
/** Every grading writes to these. */
const USUAL_FOLDERS = [
  "/tmp",
  "/var/tmp",
  "/root",
  "/tests",
  ...LOG_FOLDERS.map(({ path }) => path),
];

/** Gives the paths of which it had no copy, so none if all is as it was. Unset if it cannot tell. */
export type Restore = () => Promise<string[] | undefined>;

/**
 * Copies what is likely to change: the working folder, what has changed so far, and `expected`.
 * Unset where the state is more than files.
 */
export async function saveState(
  container: Container,
  listing: StartListing,
  workdir: string,
  expected: string[],
): Promise<Restore | undefined> {
  const saved = await inspect(container, listing);
  if (!saved?.processes.every(({ name }) => IDLE.test(name))) return undefined;
  const before = new Map(saved.changes.map((change) => [change.path, change]));
  const whole = (await isSmall(container, workdir)) ? [workdir] : [];
  const isInWhole = (file: string): boolean => whole.some((folder) => isBelow(file, folder));
  const changed = saved.changes
    .filter(({ path, details }) => details?.type !== "folder" && !isLeftByTools(path))
    .map(({ path }) => path)
    .filter((file) => !/^\/(solution|logs\/agent)\//.test(file));
  const singles = [...new Set([...expected, ...changed])].filter((file) => !isInWhole(file));
  const copies = new Map<string, SandboxFile>();
  for (const file of [...whole, ...singles.slice(0, MAX_COPIES)]) {
    const options = { recursive: whole.includes(file), maxFileBytes: MAX_STUDIED_BYTES };
    for (const copy of await container.download(file, options)) {
      if (copy.kind !== "file" || copy.content) copies.set(copy.path, copy);
    }
  }

  const parents = new Set(USUAL_FOLDERS);
  return async () => {
    const now = await inspect(container, listing);
    if (!now) return undefined;
    const isNew = ({ pid }: { pid: number }): boolean =>
      !saved.processes.some((old) => old.pid === pid);
    if (now.processes.some(isNew)) {
      await killProcesses(container, isNew);
      // They may have written since the look.
      now.changes = (await inspect(container, listing))?.changes ?? now.changes;
    }
    const { added, altered, gone } = differences(before, now.changes);
    // A folder counts as changed when only its entries are.
    const leaves = new Set(leavesOf([...added, ...altered, ...gone]));
    for (const change of altered) if (!leaves.has(change)) parents.add(change.path);
    const lacking = [
      ...altered.filter(
        ({ path, details }) =>
          !copies.has(path) && !(details?.type === "folder" && parents.has(path)),
      ),
      ...gone.filter(
        ({ path }) =>
          !copies.has(path) || (copies.get(path)?.kind === "folder" && !isInWhole(path)),
      ),
    ];
    if (lacking.length > MAX_COPIES) return undefined;
    if (lacking.length) return lacking.map(({ path }) => path);

    const addedPaths = new Set(added.map(({ path }) => path));
    const tops = [...addedPaths].filter((file) => !addedPaths.has(file.replace(/\/[^/]*$/, "")));
    for (let at = 0; at < tops.length; at += PATHS_PER_COMMAND) {
      const command = ["rm", "-rf", "--", ...tops.slice(at, at + PATHS_PER_COMMAND)];
      if ((await container.run(command, { user: "0" })).exitCode !== 0) return undefined;
    }
    const alteredPaths = new Set(altered.map(({ path }) => path));
    const files = [...copies.values()].filter(
      ({ path }) => alteredPaths.has(path) || gone.some((one) => isBelow(path, one.path)),
    );
    if (files.length) await container.upload(files, [], { keepsTimes: true });
    return [];
  };
}

/** Both sides list what differs from the image. */
function differences(
  before: Map<string, DetailedChange>,
  changes: DetailedChange[],
): Record<"added" | "altered" | "gone", DetailedChange[]> {
  const paths = new Set(changes.map(({ path }) => path));
  const found = {
    added: [] as DetailedChange[],
    altered: [] as DetailedChange[],
    gone: [...before.values()].filter(({ path, details }) => details && !paths.has(path)),
  };
  for (const change of changes) {
    const old = before.get(change.path);
    const isSame = old && old.details?.changedAt === change.details?.changedAt;
    if (isSame || LIBRARY_BYTE_CODE.test(change.path)) continue;
    const existed = old ? old.kind !== "deleted" : change.kind !== "added";
    found[!change.details ? "gone" : existed ? "altered" : "added"].push(change);
  }
  return found;
}

async function isSmall(container: Container, folder: string): Promise<boolean> {
  if (folder === "/") return false;
  const { output } = await container.run(["du", "-sk", folder], { user: "0" });
  return parseInt(output.toString()) <= MAX_FOLDER_KB;
}
