// What has changed in a container, by the files' own times. An engine's diff compares every file
// with the image's, which takes many times as long as a whole short episode.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Container, FileChange } from "./sandbox";

/** Every path of a container as it starts. Packed, since one is kept for each task. */
export type StartListing = Buffer;

const MAX_LISTING_BYTES = 256 * 1024 ** 2;
const END = "end\0";
const FIND = String.raw`exec 2>/dev/null; find / -maxdepth 0 -printf '' || exit
  find / \( -path /proc -o -path /sys -o -path /dev \) -prune -o`;

/**
 * An overlay copies every folder above a changed file, so one older than the container holds no
 * change and need not be searched. That does not hold above a volume, or on another file system.
 * Docker writes /.dockerenv first of all; the two seconds allow for a coarse clock.
 */
const SKIP_UNTOUCHED = String.raw`made=$(find /.dockerenv ! -cnewer /dev/fd -printf %Cs 2>/dev/null)
  isOverlay=
  while read -r source place type rest; do
    case $place in
      /) [ "$source $type" = "overlay overlay" ] && isOverlay=1 ;;
      /proc | /proc/* | /sys | /sys/* | /dev | /dev/* | /etc/hosts | /etc/hostname | /etc/resolv.conf) ;;
      *) made= ;;
    esac
  done < /proc/mounts
  [ "$isOverlay" ] && [ "$made" ] && set -- -type d ! -newerct "@$((made - 2))" -prune -o`;

/** The link /dev/fd is made as the container starts, and nothing has a reason to touch it. */
const FIND_CHANGED = String.raw`${SKIP_UNTOUCHED}
  ${FIND} "$@" -cnewer /dev/fd -printf 'c%p\0' \
  -type d -exec sh -c 'find "$@" -mindepth 1 -maxdepth 1 -printf "e%p\0"' sh {} +`;

/** The engine writes these. */
const NOT_CHANGES = new Set(["/", "/etc", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf"]);

async function runFind(container: Container, script: string): Promise<Buffer | undefined> {
  const options = { user: "0", cwd: "/", maxOutputBytes: MAX_LISTING_BYTES };
  const { output, droppedBytes } = await container.run(
    ["sh", "-c", `${script}\nprintf 'end\\0'`],
    options,
  );
  const isWhole = !droppedBytes && output.subarray(-END.length).toString() === END;
  return isWhole ? output.subarray(0, -END.length) : undefined;
}

/** Unset for an image without GNU find. */
export async function listAtStart(container: Container): Promise<StartListing | undefined> {
  const listing = await runFind(container, `${FIND} -print0`);
  return listing && deflateRawSync(listing, { level: 1 });
}

/** Asks the engine where there is no listing. */
export async function changesSince(
  container: Container,
  listing: StartListing | undefined,
): Promise<FileChange[]> {
  const found = listing && (await runFind(container, FIND_CHANGED));
  if (!found) return container.changes();
  const entries = found.toString().split("\0");
  const marked = (mark: string): Set<string> =>
    new Set(entries.flatMap((entry) => (entry.startsWith(mark) ? entry.slice(1) : [])));
  const [changed, present] = [marked("c"), marked("e")];
  const changes = new Map(
    [...changed].map((path): [string, FileChange["kind"]] => [path, "added"]),
  );
  for (const path of inflateRawSync(listing).toString().split("\0")) {
    const parent = path.slice(0, path.lastIndexOf("/")) || "/";
    if (changed.has(path)) changes.set(path, "modified");
    else if (path && changed.has(parent) && !present.has(path)) changes.set(path, "deleted");
  }
  return [...changes]
    .filter(([path]) => !NOT_CHANGES.has(path))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([path, kind]) => ({ path, kind }));
}
