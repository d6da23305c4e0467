// Grades the fair changes: all at once, and apart only if that fails.
import type { Experiments } from "../experiment/experiments";
import { screen, type Screened } from "../experiment/screen";
import { type FairChange, pathsOf, scriptFor, type Texts } from "./change";

export interface Outcome {
  change: FairChange;
  /** `void`: the reference's own text fails when it is written again, so a refusal says nothing. */
  result: "accepted" | "refused" | "void";
  /** The grading that refused it. */
  screened?: Screened;
}

export async function tryChanges(
  experiments: Experiments,
  stepIndex: number,
  texts: Texts,
  changes: FairChange[],
): Promise<Outcome[]> {
  if (!changes.length) return [];
  const grade = (scripts: string[], stopsIfFirstPasses = false): Promise<Screened[]> =>
    screen(experiments, stepIndex, scripts, { solved: true, stopsIfFirstPasses });
  const alone = (change: FairChange): string => scriptFor(texts, [change]);
  const likely = changes.filter(({ isLikely }) => isLikely);
  const slight = changes.filter(({ isLikely }) => !isLikely);
  const paths = pathsOf(changes);

  // Many sound tasks earn a note, so notes are told apart in the first container. The last
  // variant writes every file, which makes it their control.
  const apart = slight.length ? [...slight.map(alone), scriptFor(texts, likely, paths)] : [];
  const [together, ...rest] = await grade([scriptFor(texts, changes), ...apart], true);
  const graded = new Map(slight.map((change, index) => [change, rest[index]]));
  let unsteady: string[] = [];
  if (!together?.isAccepted && !rest.at(-1)?.isAccepted) {
    const controls = paths.map((path) => scriptFor(texts, [], [path]));
    const results = await grade([...likely.map(alone), ...controls]);
    for (const [index, change] of likely.entries()) graded.set(change, results[index]);
    unsteady = paths.filter((_, index) => !results[likely.length + index]?.isAccepted);
  }
  return changes.map((change) => {
    const screened = graded.get(change);
    if (!screened || screened.isAccepted) return { change, result: "accepted" };
    const isVoid =
      !!screened.grade.failure || change.edits.some(({ path }) => unsteady.includes(path));
    return { change, result: isVoid ? "void" : "refused", screened };
  });
}
