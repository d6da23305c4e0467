import path from "node:path";
import { folderEntry, isBelow } from "../sandbox/files";
import {
  type Container,
  MAIN_SERVICE,
  MAX_DOWNLOAD_BYTES,
  type Sandbox,
  type SandboxFile,
} from "../sandbox/sandbox";
import type { Finding } from "../task/finding";
import type { TaskStep } from "../task/steps";
import { escapeRegExp, lastLines, shorten } from "../util/text";

export const PUBLISHED_ARTIFACTS = "/logs/artifacts";

export interface Collection {
  /** At the paths that they came from. */
  atSource: SandboxFile[];
  /** The artifacts that are folders. Each replaces the verifier's own. */
  folders: string[];
  /** With paths below a trial's `artifacts` folder. */
  stored: SandboxFile[];
  flags: Finding[];
}

type Artifact = TaskStep["artifacts"][number];

/** Runs the collect hooks and takes the artifacts, from the agent's container before the others. */
export async function collectArtifacts(
  sandbox: Sandbox,
  taskStep: TaskStep,
  options: { workdir: string; stopsMain: boolean; emptyFolders?: string[]; signal: AbortSignal },
): Promise<Collection> {
  const published = { source: PUBLISHED_ARTIFACTS, exclude: [], service: MAIN_SERVICE };
  const isDeclared = taskStep.artifacts.some(
    ({ source }) => source.replace(/\/$/, "") === PUBLISHED_ARTIFACTS,
  );
  const artifacts: Artifact[] = isDeclared
    ? taskStep.artifacts
    : [published, ...taskStep.artifacts];
  const services = new Set([
    MAIN_SERVICE,
    ...[...taskStep.verifier.collect, ...artifacts].map(({ service }) => service),
  ]);
  const collection: Collection = { atSource: [], folders: [], stored: [], flags: [] };

  for (const [index, service] of [...services].entries()) {
    // The agent's leftover processes could otherwise still change a sidecar's artifacts.
    if (index === 1 && options.stopsMain) await sandbox.main.stop();
    const container = sandbox.service(service);
    const isMain = service === MAIN_SERVICE;
    for (const hook of taskStep.verifier.collect.filter((one) => one.service === service)) {
      const { exitCode, output } = await container.run(
        [isMain ? "bash" : "sh", "-c", hook.command],
        {
          user: hook.user,
          cwd: isMain ? options.workdir : undefined,
          timeoutSec: hook.timeout_sec,
          signal: options.signal,
        },
      );
      if (exitCode !== 0) collection.flags.push(hookFailed(hook.command, output.toString()));
    }
    for (const artifact of artifacts.filter((one) => one.service === service)) {
      const source = path.posix.resolve(options.workdir, artifact.source);
      const isKnownEmpty =
        isMain && !taskStep.verifier.collect.length && options.emptyFolders?.includes(source);
      const found = isKnownEmpty ? [folderEntry(source, 0o777)] : await container.download(source);
      const wanted = withoutUnsafeFiles(found, source, artifact.exclude);
      if (!wanted.length && artifact !== published) collection.flags.push(artifactMissing(source));
      const tooLarge = wanted.find(lacksContent);
      if (tooLarge) collection.flags.push(artifactTooLarge(source, tooLarge.path));
      const files = wanted.filter((file) => !lacksContent(file));
      if (files[0]?.kind === "folder") collection.folders.push(source);
      collection.atSource.push(...files);
      collection.stored.push(
        ...files.map((file) => ({ ...file, path: storedPath(file, source, artifact) })),
      );
    }
  }
  return collection;
}

/** Drops excluded files, and links that would lead a verifier to its own files. */
function withoutUnsafeFiles(
  files: SandboxFile[],
  source: string,
  exclude: string[],
): SandboxFile[] {
  const patterns = exclude.map(exclusionOf);
  return files.filter(({ path: file, kind, linkTarget = "" }) => {
    const member = `./${path.posix.relative(source, file)}`;
    if (file !== source && patterns.some((pattern) => pattern.test(member))) return false;
    if (kind !== "link") return true;
    return (
      file !== source &&
      !linkTarget.startsWith("/") &&
      !hasParentAfterName(linkTarget) &&
      isBelow(path.posix.join(file, "..", linkTarget), source)
    );
  });
}

/**
 * Harbor hands each pattern to tar's --exclude. So it may match from any "/" of a name such as
 * "./build/a.o", "*" also matches "/", and what lies below a match goes with it.
 */
function exclusionOf(pattern: string): RegExp {
  const source = pattern.replace(/\\(.)|\[([!^]?)(\]?[^\]]*)\]|./gs, (...match: string[]) => {
    const [token = "", escaped, negation, members] = match;
    if (members) return `[${negation ? "^" : ""}${members.replace(/[\]\\^]/g, "\\$&")}]`;
    if (token === "*") return ".*";
    return token === "?" ? "." : escapeRegExp(escaped ?? token);
  });
  return new RegExp(`(^|/)${source}(/|$)`, "s");
}

/** Puts the artifacts in a separate verifier, with the modes and times that Harbor gives them. */
export async function deliverArtifacts(
  container: Container,
  { atSource, folders }: Collection,
): Promise<void> {
  const work = atSource.map((file) => {
    const folderMode = folders.includes(file.path) ? 0o777 : 0o755;
    const fileMode = (file.mode & (file.mode & 0o100 ? 0o755 : 0o644)) | 0o600;
    return { ...file, uid: 0, gid: 0, mode: file.kind === "folder" ? folderMode : fileMode };
  });
  await container.upload(work, folders, { keepsTimes: true });
  // Lets tests that do not run as root write beside an artifact.
  const parents = work
    .filter((file) => !folders.some((folder) => isBelow(file.path, folder)))
    .map((file) => path.posix.dirname(file.path));
  if (!parents.length) return;
  await container.run(["chmod", "a+rwx", "--", ...new Set(parents)], { user: "0" });
}

/** Whether ".." follows a name. That name may be a link, so the text does not tell where it leads. */
function hasParentAfterName(target: string): boolean {
  const parts = target.split("/").filter((part) => part && part !== ".");
  return parts.some((part, index) => part === ".." && index > 0 && parts[index - 1] !== "..");
}

function lacksContent({ kind, content }: SandboxFile): boolean {
  return kind === "file" && content === undefined;
}

function storedPath(file: SandboxFile, source: string, { destination }: Artifact): string {
  return path.posix
    .join("/", destination ?? source, path.posix.relative(source, file.path))
    .slice(1);
}

function hookFailed(command: string, output: string): Finding {
  return {
    rule: "collect-failed",
    severity: "warn",
    message: `The collect hook "${shorten(command, 80)}" failed.`,
    fix: "Correct the command, or the verifier may not get the work.",
    file: "task.toml",
    evidence: lastLines(output, 10) || undefined,
  };
}

function artifactTooLarge(source: string, firstLeftOut: string): Finding {
  return {
    rule: "artifact-too-large",
    severity: "warn",
    message: `The artifact ${source} is over ${MAX_DOWNLOAD_BYTES / 1024 ** 2} MiB, so ${shorten(firstLeftOut, 200)} was left out.`,
    fix: "List smaller paths in `artifacts`, or grade in the agent's container.",
    file: "task.toml",
  };
}

function artifactMissing(source: string): Finding {
  return {
    rule: "artifact-missing",
    severity: "warn",
    message: `The artifact ${source} does not exist.`,
    fix: "Correct its path in `artifacts`, or have the solution write it.",
    file: "task.toml",
  };
}
