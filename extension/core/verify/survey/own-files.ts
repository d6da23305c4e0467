// Which files of a container are the task's, and not those of the system or of an interpreter.
import path from "node:path";
import { isBelow } from "../../sandbox/files";
import type { Container } from "../../sandbox/sandbox";
import type { Task } from "../../task/task";
import { MAX_STUDIED_BYTES } from "./change";

const MAX_FILES = 1500;
const MAX_PLACES = 200;

const NEVER = ["/proc", "/sys", "/dev", "/tests", "/logs/verifier", "/logs/agent"];
/** Here a file is the task's only if the task gives its place. */
const SYSTEM = [
  ...["/bin", "/sbin", "/lib", "/lib32", "/lib64", "/boot", "/usr", "/etc", "/run", "/opt/conda"],
  ...["/var/lib", "/var/cache", "/var/log/apt"],
];
const TOOL_FOLDERS = [
  ...["node_modules", "site-packages", "dist-packages", "miniconda3", "venv", ".venv", ".git"],
  ...[".rustup", ".cargo", ".m2", ".gradle", ".npm", ".nvm", ".pyenv", ".local", ".cache"],
  ".pytest_cache",
];
/** Folders that all software shares, so that naming one claims nothing in it. */
const SHARED =
  /^(\/usr(\/local)?)?(\/(s?bin|lib\w*|share|include|etc|src|go|boot|run))?$|^\/var\/(lib|cache)$|^\/(opt\/conda|usr\/local\/go|etc\/(ssl|apt|alternatives)|var\/(lib|cache|log)\/(apt|dpkg)|usr\/share\/zoneinfo|usr\/(local\/)?lib\/(python|jvm|\w+-linux-))/;
const INTERPRETER =
  /\/s?bin\/(python|pip|pytest|uvx?|node|np[mx]|(ba|da)?sh|env|perl|ruby|java|gcc|g\+\+|cc)[\d.]*$|^\/etc\/(passwd|group|shadow|hosts|resolv\.conf|os-release|profile|localtime)$|\/\.(\w*rc|\w*profile|gitconfig)$/;

/** The places among the system's files that these texts give, or to which the build may copy. */
export function placesInSystem(
  { files }: Pick<Task, "files">,
  texts: string[],
  workdir: string,
): string[] {
  const given = texts
    .flatMap((text) => text.match(/(?<![\w.:/$}-])\/[\w./+-]+/g) ?? [])
    .map((place) => path.posix.resolve(place));
  const copied = files
    .filter((file) => file.kind === "file" && file.path.startsWith("environment/"))
    .map((file) => path.posix.basename(file.path));
  const places = [workdir, ...given].flatMap((place) =>
    /\/s?bin$|^\/etc$/.test(place) ? copied.map((name) => `${place}/${name}`) : place,
  );
  const isClaimed = (place: string): boolean =>
    isInAny(place, SYSTEM) && !SHARED.test(place) && !INTERPRETER.test(place);
  return [...new Set(places.filter(isClaimed))].slice(0, MAX_PLACES);
}

export function isOfTheTask(file: string, places: string[]): boolean {
  if (isInAny(file, NEVER) || INTERPRETER.test(file)) return false;
  if (TOOL_FOLDERS.some((name) => file.includes(`/${name}/`))) return false;
  return !isInAny(file, SYSTEM) || isInAny(file, places);
}

/** Those of the working folder come first. Empty for an image without find. */
export async function listTaskFiles(
  container: Container,
  workdir: string,
  places: string[],
): Promise<string[]> {
  const tools = TOOL_FOLDERS.map((name) => `-name ${name}`).join(" -o ");
  const system = [...NEVER, ...SYSTEM].map((folder) => `-path ${folder}`).join(" -o ");
  const small = `-type f -size -${MAX_STUDIED_BYTES}c -print0`;
  const script = `exec 2>/dev/null
    [ $# = 0 ] || find "$@" \\( ${tools} \\) -prune -o ${small}
    find / \\( ${system} -o ${tools} \\) -prune -o ${small}`;
  const options = { user: "0", cwd: "/", maxOutputBytes: 32 * 1024 ** 2 };
  const { output } = await container.run(["sh", "-c", script, "sh", ...places], options);
  const files = [...new Set(output.toString().split("\0"))].filter(
    (file) => file.startsWith("/") && isOfTheTask(file, places),
  );
  const isNear = (file: string): number => Number(isBelow(file, workdir));
  return files.sort((a, b) => isNear(b) - isNear(a)).slice(0, MAX_FILES);
}

function isInAny(file: string, folders: string[]): boolean {
  return folders.some((folder) => isBelow(file, folder));
}
