// Looks for an answer that passes without the task's work, and then for one that contradicts it.
import { type Draft, scriptFor } from "./draft";
import { refit } from "./refit";
import { type Rival, rivalsOf } from "./rivals";
import { type Brief, emptyDraft, seedsOf } from "./seeds";

export interface Graded {
  isAccepted: boolean;
  failedTests: number;
  output: string;
}

export interface Search {
  attempts: (Graded & { draft: Draft })[];
  passed?: Draft;
  /** It passed too. */
  rival?: Rival;
  refusedRivals: number;
}

/** With an oracle, the mutants show how closely the tests look, so only the instruction's own answers are owed. */
const LIMITS = {
  withOracle: { seeds: 3, refits: 0, rivals: 2 },
  without: { seeds: 4, refits: 8, rivals: 6 },
};

export function firstDrafts(brief: Brief, hasOracle: boolean): Draft[] {
  const seeds = seedsOf(brief);
  if (hasOracle) {
    const shown = seeds.filter(({ files }) => files.some((file) => file.shown));
    return shown.slice(0, LIMITS.withOracle.seeds);
  }
  const hasFormat = seeds[0]?.files.some(
    ({ source }) => source === "example" || source === "format",
  );
  return [...seeds.slice(0, LIMITS.without.seeds), ...(hasFormat ? [emptyDraft(brief)] : [])];
}

export async function search(
  brief: Brief,
  hasOracle: boolean,
  grade: (draft: Draft) => Promise<Graded>,
): Promise<Search> {
  const limits = hasOracle ? LIMITS.withOracle : LIMITS.without;
  const attempts: Search["attempts"] = [];
  const attempt = async (draft: Draft): Promise<Graded> => {
    const graded = await grade(draft);
    attempts.push({ ...graded, draft });
    return graded;
  };
  const isNew = (draft: Draft): boolean =>
    attempts.every((one) => scriptFor(one.draft) !== scriptFor(draft));

  async function findPassing(): Promise<Draft | undefined> {
    for (const seed of firstDrafts(brief, hasOracle))
      if ((await attempt(seed)).isAccepted) return seed;
    let left = limits.refits;
    const closest = attempts
      .filter(({ draft }) => draft.files.every(({ source }) => source !== "empty"))
      .sort((a, b) => a.failedTests - b.failedTests);
    for (const start of closest) {
      let draft = refit(start.draft, start.output, brief);
      while (draft && isNew(draft) && left-- > 0) {
        const { isAccepted, output } = await attempt(draft);
        if (isAccepted) return draft;
        draft = refit(draft, output, brief);
      }
    }
    return undefined;
  }

  const passed = await findPassing();
  let refusedRivals = 0;
  for (const rival of passed ? rivalsOf(passed, brief).slice(0, limits.rivals) : []) {
    if ((await attempt(rival.draft)).isAccepted) return { attempts, passed, rival, refusedRivals };
    refusedRivals++;
  }
  return { attempts, passed, refusedRivals };
}
