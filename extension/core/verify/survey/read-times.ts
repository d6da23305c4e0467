// Tells by their access times which files were read, with tools that BusyBox has too.
import type { Container } from "../../sandbox/sandbox";

/** Certainly read. If its time does not show that, the disk or the image's tools cannot tell. */
const CONTROL = "/.envwright-read";
const LONG_AGO = "198001020000";
const SINCE_THEN_SEC = Date.UTC(1981, 0) / 1000;

/** One letter for each path: a file, something else, or nothing. */
const KINDS = `for one; do [ -f "$one" ] && printf f || { [ -e "$one" ] && printf o || printf n; }; done`;

export interface Reads {
  /** Unset where reads leave no trace. */
  read?: string[];
  wasFile: (file: string) => boolean;
  /** Neither before nor after. */
  isAbsent: (file: string) => boolean;
}

/**
 * Linux notes a read of a file whose access time is old, and an overlay only once the file has
 * been copied out of the image. Setting the time back does both. `sought` may not exist.
 */
export async function watchReads(
  container: Container,
  files: string[],
  sought: string[],
): Promise<{ end(alsoSought: string[]): Promise<Reads> }> {
  const run = (script: string, paths: string[]): Promise<string> => runOn(container, script, paths);
  const TIMES = `stat -c '%X %n' "$@"`;
  const where = (listing: string, isRecent: boolean): string[] =>
    [...listing.matchAll(/^(\d+) (.*)$/gm)]
      .filter(([, time]) => Number(time) > SINCE_THEN_SEC === isRecent)
      .map(([, , file = ""]) => file);

  const arm = `echo > ${CONTROL}; touch -c -a -t ${LONG_AGO} "$@"; ${TIMES}`;
  const [listing, before] = await Promise.all([
    run(arm, [CONTROL, ...files]),
    kindsOf(container, sought),
  ]);
  // A file on a read-only mount keeps its time.
  const armed = where(listing, false);
  return {
    async end(alsoSought) {
      const [times, after] = await Promise.all([
        run(`read line < ${CONTROL}; ${TIMES}; rm -f ${CONTROL}`, armed),
        kindsOf(container, [...new Set([...sought, ...alsoSought])]),
      ]);
      const read = where(times, true);
      return {
        read: read.includes(CONTROL) ? read.filter((file) => file !== CONTROL) : undefined,
        wasFile: (file) => before.get(file) === "f",
        isAbsent: (file) => after.get(file) === "n" && (before.get(file) ?? "n") === "n",
      };
    },
  };
}

export async function filesAmong(container: Container, paths: string[]): Promise<string[]> {
  const kinds = await kindsOf(container, paths);
  return [...kinds.keys()].filter((one) => kinds.get(one) === "f");
}

async function kindsOf(
  container: Container,
  paths: string[],
): Promise<Map<string, string | undefined>> {
  const letters = await runOn(container, KINDS, paths);
  return new Map(paths.map((one, index) => [one, letters[index]]));
}

async function runOn(container: Container, script: string, paths: string[]): Promise<string> {
  if (!paths.length) return "";
  const command = ["sh", "-c", `exec 2>/dev/null; ${script}`, "sh", ...paths];
  const options = { user: "0", cwd: "/", maxOutputBytes: 8 * 1024 ** 2 };
  return (await container.run(command, options)).output.toString();
}
