import path from "node:path";
import ignore from "ignore";
import { isBelow } from "../sandbox/files";
import {
  MAIN_SERVICE,
  MAX_DOWNLOAD_BYTES,
  type Sandbox,
  type SandboxFile,
} from "../sandbox/sandbox";
import type { Finding } from "../task/finding";
import type { TaskPart } from "../task/parts";
import { lastLines, shorten } from "../workspace/text";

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

type Artifact = TaskPart["artifacts"][number];

/** Runs the collect hooks and takes the artifacts, from the agent's container before the others. */
export async function collectArtifacts(
  sandbox: Sandbox,
  part: TaskPart,
  options: { workdir: string; stopsMain: boolean; signal: AbortSignal },
): Promise<Collection> {
  const published = { source: PUBLISHED_ARTIFACTS, exclude: [], service: MAIN_SERVICE };
  const isDeclared = part.artifacts.some(
    ({ source }) => source.replace(/\/$/, "") === PUBLISHED_ARTIFACTS,
  );
  const artifacts: Artifact[] = isDeclared ? part.artifacts : [published, ...part.artifacts];
  const services = new Set([
    MAIN_SERVICE,
    ...[...part.verifier.collect, ...artifacts].map(({ service }) => service),
  ]);
  const collection: Collection = { atSource: [], folders: [], stored: [], flags: [] };

  for (const [index, service] of [...services].entries()) {
    // What the agent left running could still change a sidecar's evidence.
    if (index === 1 && options.stopsMain) await sandbox.main.stop();
    const container = sandbox.service(service);
    const isMain = service === MAIN_SERVICE;
    for (const hook of part.verifier.collect.filter((one) => one.service === service)) {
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
      const wanted = keepSafe(await container.download(source), source, artifact.exclude);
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
function keepSafe(files: SandboxFile[], source: string, exclude: string[]): SandboxFile[] {
  // Without the second option, a file named "..." is taken for a relative path and refused.
  const excluded = ignore({ ignorecase: false, allowRelativePaths: true }).add(exclude);
  return files.filter(({ path: file, kind, linkTarget = "" }) => {
    if (file !== source && excluded.ignores(path.posix.relative(source, file))) return false;
    if (kind !== "link") return true;
    return (
      file !== source &&
      !linkTarget.startsWith("/") &&
      !climbsAfterName(linkTarget) &&
      isBelow(path.posix.join(file, "..", linkTarget), source)
    );
  });
}

/** The name may be another link, and then ".." leads elsewhere than the text says. */
function climbsAfterName(target: string): boolean {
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
