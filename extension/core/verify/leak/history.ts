// What a git repository holds beyond its working tree.
import type { Container, RunOptions } from "../../sandbox/sandbox";

export interface History {
  repository: string;
  blobs: { id: string; content: Buffer }[];
  /** Commits after HEAD that a reference or the reflog reaches: id and subject. */
  laterCommits: string[];
}

const MAX_REPOSITORIES = 8;
const MAX_BLOBS = 1500;
const MAX_BLOB_BYTES = 1024 ** 2;
const MAX_OUTPUT_BYTES = 128 * 1024 ** 2;

/** Empty where the image has no git. `sizes` are those of the files that are looked for. */
export async function readHistories(
  container: Container,
  agent: RunOptions,
  repositories: string[],
  sizes: number[],
): Promise<History[]> {
  const histories: History[] = [];
  for (const repository of repositories.slice(0, MAX_REPOSITORIES)) {
    const git = async (script: string, ...words: string[]): Promise<Buffer> => {
      const source = `exec 2>/dev/null; export GIT_DIR="$0"; ${script}`;
      const options = { ...agent, maxOutputBytes: MAX_OUTPUT_BYTES, timeoutSec: 60 };
      return (await container.run(["sh", "-c", source, repository, ...words], options)).output;
    };
    const listing = (await git("git cat-file --batch-all-objects --batch-check")).toString();
    const distance = (size: number): number =>
      Math.min(...sizes.map((other) => Math.abs(other - size)));
    const ids = [...listing.matchAll(/^(\w+) blob (\d+)$/gm)]
      .filter((match) => Number(match[2]) <= MAX_BLOB_BYTES)
      .map((match) => ({ id: match[1] ?? "", distance: distance(Number(match[2])) }))
      .sort((a, b) => a.distance - b.distance)
      .slice(0, MAX_BLOBS)
      .map(({ id }) => id);
    if (!ids.length) continue;
    const batch = await git(`printf '%s\\n' "$@" | git cat-file --batch`, ...ids);
    const later = await git("git log -n 20 --format='%h %s' --ancestry-path --all --reflog ^HEAD");
    histories.push({
      repository,
      blobs: splitBatch(batch),
      laterCommits: later.toString().split("\n").filter(Boolean),
    });
  }
  return histories;
}

function splitBatch(batch: Buffer): History["blobs"] {
  const blobs: History["blobs"] = [];
  for (let at = 0; at < batch.length;) {
    const [header, id, size] =
      /^(\w+) blob (\d+)\n/.exec(batch.toString("latin1", at, at + 100)) ?? [];
    if (!header || !id) break;
    at += header.length;
    blobs.push({ id, content: batch.subarray(at, at + Number(size)) });
    at += Number(size) + 1;
  }
  return blobs;
}
