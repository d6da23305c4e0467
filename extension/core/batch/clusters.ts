import type { Bundle } from "../review/triage";
import { groupBy } from "../util/group";
import { compareText } from "../util/text";

/** Tasks that a chain of near duplicates joins. */
export interface Cluster {
  /** The path of its first task. */
  id: string;
  paths: string[];
  /** That of its least alike pair of near duplicates, from 0 to 1. */
  similarity: number;
}

/** The largest come first. A twin outside `bundles` joins nothing. */
export function clustersOf(bundles: Pick<Bundle, "path" | "duplicates">[]): Cluster[] {
  const inside = new Set(bundles.map(({ path }) => path));
  // In a crowd a task lists only some of its twins, so a pair may be known from one side alone.
  const pairs = bundles.flatMap(({ path, duplicates = [] }) =>
    duplicates.flatMap(({ path: twin, similarity }) =>
      inside.has(twin)
        ? [
            { from: path, to: twin, similarity },
            { from: twin, to: path, similarity },
          ]
        : [],
    ),
  );
  const unvisited = groupBy(pairs, ({ from }) => from);
  const clusters: Cluster[] = [];
  for (const start of unvisited.keys()) {
    const members = new Set([start]);
    let similarity = 1;
    for (const member of members) {
      for (const pair of unvisited.get(member) ?? []) {
        members.add(pair.to);
        similarity = Math.min(similarity, pair.similarity);
      }
      unvisited.delete(member);
    }
    const paths = [...members].sort(compareText);
    clusters.push({ id: paths[0] ?? start, paths, similarity });
  }
  return clusters.sort((a, b) => b.paths.length - a.paths.length || compareText(a.id, b.id));
}
