// What has changed in a container, by the files' own times. An engine's diff compares every file
// with the image's, which takes many times as long as a whole short episode.
import { randomBytes } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { hashText } from "../files/tree";
import { fileEntry } from "./files";
import { LIST_PROCESSES, parseProcesses, type Process } from "./processes";
import type { Container, FileChange } from "./sandbox";

/** A container as it starts. */
export interface StartListing {
  /** Every path. Packed, since one listing is kept for each task. */
  paths: Buffer;
  /** The image's own sh and find. An agent could replace them by ones that hide its changes. */
  tools: { sh: Buffer; find: Buffer };
}

export interface FileDetails {
  type: "file" | "folder" | "link" | "special";
  mode: number;
  /** In bytes, or for a folder the number of its entries. */
  size: number;
  /** When it was last read and last changed, in seconds on the container's clock. */
  readAt: number;
  changedAt: number;
  link?: { target: string; leadsTo: FileDetails["type"] | undefined };
}

export interface DetailedChange extends FileChange {
  /** Unset for a path that is gone, and where the engine was asked. */
  details?: FileDetails;
}

export interface Inspection {
  changes: DetailedChange[];
  processes: Process[];
  /** Some volume does not record read times. */
  hasUntimedMount: boolean;
}

const MAX_LISTING_BYTES = 256 * 1024 ** 2;
const END = "end\0";
const SKIP_SYSTEM = String.raw`\( -path /proc -o -path /sys -o -path /dev \) -prune -o`;
const TOOLS_PREFIX = "/.envwright-";

/** Every program loads the libraries listed here, even the image's own find. */
const PRELOAD_FILE = "/etc/ld.so.preload";

const LIST_AT_START = String.raw`find / -maxdepth 0 -printf '' || exit
  printf '%s\0' "$(readlink -f /bin/sh)" "$(readlink -f "$(command -v find)")"
  find / ${SKIP_SYSTEM} -print0`;

/**
 * `started` names something that is made as the container starts. The read-only mount that hides
 * the host's firmware is best, since nobody can touch it.
 *
 * An overlay copies every folder above a changed file, so one older than the container holds no
 * change and need not be searched. That does not hold above a volume, or on another file system.
 * Docker writes /.dockerenv first of all; the two seconds allow for a coarse clock.
 */
const SKIP_UNTOUCHED = String.raw`started=/dev/fd isOverlay= hasVolume=
  while read -r source place type options rest; do
    case $place:$type:$options in
      /:overlay:*) [ "$source" = overlay ] && isOverlay=1 ;;
      /sys/firmware:tmpfs:ro,*) started=$place ;;
      /proc[:/]* | /sys[:/]* | /dev[:/]* | /etc/hosts:* | /etc/hostname:* | /etc/resolv.conf:*) ;;
      *noatime*) hasVolume=untimed ;;
      *) hasVolume=${"$"}{hasVolume:-timed} ;;
    esac
  done < /proc/mounts
  made=$(find /.dockerenv ! -cnewer $started -printf %Cs)
  [ "$isOverlay" ] && [ ! "$hasVolume" ] && [ "$made" ] &&
    set -- -type d ! -newerct "@$((made - 2))" -prune -o`;

/**
 * Linux notes a read only of a file that has changed since its last one. A chmod that changes
 * nothing counts as a change, so the next read of each file will show.
 */
const RENEW_READ_TIMES = `find / ${SKIP_SYSTEM} "$@" -type f -cnewer $started -exec /bin/chmod a+ {} +`;

const FIND_CHANGED = String.raw`find / ${SKIP_SYSTEM} "$@" -cnewer $started -printf 'c%y%Y %m %s %A@ %C@ %p\0%l\0' \
  -type d -exec sh -c 'find "$@" -mindepth 1 -maxdepth 1 -printf "e%p\0\0"' sh {} +`;

/** The engine writes these. */
const NOT_CHANGES = new Set(["/", "/etc", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf"]);

const TYPES: Record<string, FileDetails["type"]> = { f: "file", d: "folder", l: "link" };

/** Thousands of tasks share a few base images, and so a few copies of their tools. */
const knownTools = new Map<string, Buffer>();

async function runToEnd(
  container: Container,
  sh: string,
  script: string,
): Promise<Buffer | undefined> {
  const options = { user: "0", cwd: "/", maxOutputBytes: MAX_LISTING_BYTES };
  const source = `exec 2>/dev/null\n${script}\nprintf 'end\\0'`;
  const { output, droppedBytes } = await container.run([sh, "-c", source], options);
  const isWhole = !droppedBytes && output.subarray(-END.length).toString() === END;
  return isWhole ? output.subarray(0, -END.length) : undefined;
}

/** Unset for an image without GNU find. */
export async function listAtStart(container: Container): Promise<StartListing | undefined> {
  const listing = await runToEnd(container, "sh", LIST_AT_START);
  if (!listing) return undefined;
  const [sh, find] = await Promise.all(
    listing
      .toString("utf8", 0, 8192)
      .split("\0", 2)
      .map(async (tool) => {
        const [{ content } = {}] = tool ? await container.download(tool) : [];
        if (!content) return undefined;
        const key = hashText(content);
        if (!knownTools.has(key)) knownTools.set(key, content);
        return knownTools.get(key);
      }),
  );
  return sh && find && { paths: deflateRawSync(listing, { level: 1 }), tools: { sh, find } };
}

export function pathsAtStart({ paths }: StartListing): string[] {
  return inflateRawSync(paths).toString().split("\0");
}

/** Whether a library is preloaded into every program, so that no report from inside can be trusted. */
export async function hasPreload(container: Container): Promise<boolean> {
  return (await container.download(PRELOAD_FILE, { recursive: false })).length > 0;
}

/**
 * What has changed and what runs. Unset where the image's tools no longer work. With
 * `watchesReads`, a later inspection tells which of the changed files were read meanwhile.
 */
export async function inspect(
  container: Container,
  listing: StartListing,
  { watchesReads = false } = {},
): Promise<Inspection | undefined> {
  const folder = TOOLS_PREFIX + randomBytes(6).toString("hex");
  await container.upload(
    Object.entries(listing.tools).map(([name, tool]) =>
      fileEntry(`${folder}/${name}`, tool, 0o700),
    ),
  );
  const script = [
    `PATH=${folder}`,
    `${LIST_PROCESSES}; printf '\\0'`,
    `${SKIP_UNTOUCHED}\nprintf '%s\\0' "$hasVolume"`,
    watchesReads ? RENEW_READ_TIMES : "",
    FIND_CHANGED,
    `find ${folder} -delete || exit`,
  ];
  const found = await runToEnd(container, `${folder}/sh`, script.join("\n"));
  if (!found) return undefined;
  const [processes = "", volumes, ...fields] = found.toString().split("\0");
  const changes = changesFrom(fields, listing).filter(({ path }) => !path.startsWith(folder));
  return { changes, processes: parseProcesses(processes), hasUntimedMount: volumes === "untimed" };
}

function changesFrom(fields: string[], listing: StartListing): DetailedChange[] {
  const changes = new Map<string, DetailedChange>();
  const present = new Set<string>();
  for (let index = 0; index + 1 < fields.length; index += 2) {
    const [entry = "", target = ""] = fields.slice(index, index + 2);
    const [, type = "", leadsTo = "", mode = "", size, readAt, changedAt, path] =
      /^c(.)(.) (\d+) (\d+) (\S+) (\S+) (.*)$/s.exec(entry) ?? [];
    if (path === undefined) {
      present.add(entry.slice(1));
      continue;
    }
    const details: FileDetails = {
      type: TYPES[type] ?? "special",
      mode: parseInt(mode, 8),
      size: type === "d" ? 0 : Number(size),
      readAt: Number(readAt),
      changedAt: Number(changedAt),
      link: type === "l" ? { target, leadsTo: TYPES[leadsTo] } : undefined,
    };
    changes.set(path, { path, kind: "added", details });
  }
  const folderOf = (path: string): FileDetails | undefined =>
    changes.get(path.slice(0, path.lastIndexOf("/")) || "/")?.details;
  for (const path of present) {
    const folder = folderOf(path);
    if (folder) folder.size++;
  }
  for (const path of pathsAtStart(listing)) {
    const change = changes.get(path);
    if (change?.details) change.kind = "modified";
    else if (path && folderOf(path) && !present.has(path))
      changes.set(path, { path, kind: "deleted" });
  }
  return [...changes.values()]
    .filter(({ path }) => !NOT_CHANGES.has(path))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Asks the engine where there is no listing. */
export async function changesSince(
  container: Container,
  listing: StartListing | undefined,
): Promise<DetailedChange[]> {
  return (listing && (await inspect(container, listing)))?.changes ?? container.changes();
}
