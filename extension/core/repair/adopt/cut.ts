// Cuts a win down to the commands that matter.
import type { Move } from "../../runs/trajectory/work/moves";

/** Each costs a container. What has not been tried by then stays in. */
const MAX_TRIALS = 24;

/**
 * Takes away runs of commands, ever shorter and from the end, as long as `holds` says that the rest
 * still does the work.
 */
export async function cutDown(
  moves: Move[],
  holds: (rest: Move[]) => Promise<boolean>,
): Promise<Move[]> {
  let kept = moves;
  let trialsLeft = MAX_TRIALS;
  // In a short list, most commands matter, and longer runs would only cost trials.
  for (let size = Math.max(1, Math.floor(kept.length / 4)); ; size = Math.ceil(size / 2)) {
    for (let end = kept.length; end > 0; end -= size) {
      const rest = kept.toSpliced(Math.max(0, end - size), Math.min(size, end));
      if (!rest.length) continue;
      if (trialsLeft-- === 0) return kept;
      if (await holds(rest)) kept = rest;
    }
    if (size === 1) return kept;
  }
}
