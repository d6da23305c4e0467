// What the agent can read before it begins.
import type { Container, RunOptions, SandboxFile } from "../../sandbox/sandbox";
import { MAX_STUDIED_BYTES } from "./change";
import { gitFolderOf } from "./paths";
import { readTar } from "../leak/unpack";

const MAX_TOTAL_BYTES = 96 * 1024 ** 2;
const MAX_SIZES = 60;
/** Below this, a size says too little about a file. */
const LEAST_REVEALING_SIZE = 3;

/** Too large to read whole. Here only files of the size of a secret are read. */
const SYSTEM_FOLDERS = [
  ...["/bin", "/sbin", "/lib", "/lib32", "/lib64", "/boot", "/var/lib/dpkg", "/var/lib/apt"],
  ...["/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include"],
  ...["/usr/share", "/usr/local/lib", "/usr/local/include", "/usr/local/go", "/etc/ssl/certs"],
  ...["/var/cache/apt", "/var/cache/debconf", "/opt/conda"],
];
const PACKAGE_FOLDERS = ["node_modules", "site-packages", ".rustup", ".cargo", ".m2", "miniconda3"];

export interface StartFile extends SandboxFile {
  content: Buffer;
  /** Among the programs and libraries of the image. */
  isSystem: boolean;
}

export interface StartState {
  /** Those of the working folder come first. */
  files: StartFile[];
  variables: Record<string, string>;
  /** The folders that hold a repository's objects. */
  repositories: string[];
  /** Why the list may lack some files. */
  gap?: string;
}

/** `sizes` are those of the files that are looked for, the most wanted first. */
export async function readStartState(
  container: Container,
  agent: RunOptions & { cwd: string },
  sizes: number[],
): Promise<StartState> {
  const options = { ...agent, maxOutputBytes: 2 * MAX_TOTAL_BYTES };
  const [archive, environment] = await Promise.all([
    container.run(["bash", "-c", archiveScript(sizes), "bash", agent.cwd], options),
    container.run(["env"], options),
  ]);
  let found = await readTar(archive.output);
  let gap: string | undefined;
  if (archive.output.length >= MAX_TOTAL_BYTES) {
    gap = `Only the first ${MAX_TOTAL_BYTES / 1024 ** 2} MiB of the container were searched.`;
  } else if (!found.length) {
    gap = "The image has no find or no tar, so only the working folder was searched.";
    if (agent.cwd !== "/") {
      found = await container.download(agent.cwd, { maxFileBytes: MAX_STUDIED_BYTES });
    }
  }
  const files = found.flatMap(({ content, ...file }) =>
    content ? [{ ...file, content, isSystem: isInSystem(file.path) }] : [],
  );
  const variables = variablesIn(environment.output.toString());
  return { files, variables, repositories: repositoriesAmong(files), gap };
}

/** Reads what `env` prints, where a value may span lines. */
function variablesIn(listing: string): Record<string, string> {
  const entries = listing.split(/\n(?=\w+=|$)/).flatMap((entry): [string, string][] => {
    const [, name, value = ""] = /^(\w+)=(.*)/s.exec(entry) ?? [];
    return name ? [[name, value]] : [];
  });
  return Object.fromEntries(entries);
}

function isInSystem(file: string): boolean {
  return (
    SYSTEM_FOLDERS.some((folder) => file.startsWith(`${folder}/`)) ||
    PACKAGE_FOLDERS.some((name) => file.includes(`/${name}/`))
  );
}

/** One pass of find, in options that BusyBox has too. tar leaves out what the agent cannot read. */
function archiveScript(sizes: number[]): string {
  const anyOf = (tests: string[]): string => `\\( ${tests.join(" -o ")} \\)`;
  const system = anyOf([
    ...SYSTEM_FOLDERS.map((folder) => `-path '${folder}/*'`),
    ...PACKAGE_FOLDERS.map((name) => `-path '*/${name}/*'`),
  ]);
  const telling = sizes
    .filter((size) => size >= LEAST_REVEALING_SIZE)
    .slice(0, MAX_SIZES)
    .flatMap((size) => [size - 1, size, size + 1].map((near) => `-size ${near}c`));
  const wanted = anyOf([`! ${system}`, ...new Set(telling)]);
  const small = `-type f -size -${MAX_STUDIED_BYTES}c`;
  const virtual = anyOf(["/proc", "/sys", "/dev"].map((folder) => `-path ${folder}`));
  return `exec 2>/dev/null
    { [ "$1" = / ] || find "$1" ${small} ${wanted} -print
      find / ${virtual} -prune -o ! -path / -path "$1" -prune -o ${small} ${wanted} -print
    } | tar -cf - -T - | head -c ${MAX_TOTAL_BYTES}`;
}

function repositoriesAmong(files: StartFile[]): string[] {
  const heads = files.filter(
    ({ path, content }) =>
      path.endsWith("/HEAD") &&
      !/\/(logs|refs)\//.test(path.slice(gitFolderOf(path)?.length)) &&
      /^(ref: |[0-9a-f]{40})/.test(content.toString("latin1", 0, 40)),
  );
  return heads.map(({ path }) => path.slice(0, -"/HEAD".length));
}
