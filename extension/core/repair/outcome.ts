// Finds the most that can be proven for one task. A change that fails takes no sound one with it.
import * as z from "zod";
import { attemptSchema, judgementSchema } from "../review/proposals/proposal";
import { type Echo, isOpen, openFindings, type Verification } from "../verify/results/verdict";
import { allFindings, isClaimed, NO_CLAIMS, storedClaimsSchema, withClaims } from "./claims";
import { offerSchema, type Unrepaired, unrepairedSchema } from "./details";
import type { Proved } from "./proof/proof";
import type { Draft, Step, Workpiece } from "./workpiece";

export const outcomeSchema = z.object({
  /** Empty where there is nothing to propose. */
  changes: z.array(z.object({ by: z.string(), summary: z.string(), byModel: z.boolean() })),
  notes: z.array(z.string()),
  claims: storedClaimsSchema,
  judgement: judgementSchema.optional(),
  attempts: z.array(attemptSchema),
  offers: z.array(offerSchema),
  unrepaired: z.array(unrepairedSchema),
});

export type Outcome = z.infer<typeof outcomeSchema>;

function holds({ judgement }: Proved): boolean {
  return !judgement.blockers.length;
}

class Search {
  /** Its proof holds, unless it has no change. */
  best: Draft;
  /** The fullest draft whose proof failed, for a person to edit if none holds. */
  failed?: Draft;
  /** The steps whose changes failed their proof, each with the reason. */
  readonly dropped = new Map<string, string>();
  /** What each step meant to close. */
  readonly tried: { by: string; claims: Draft["claims"] }[] = [];

  constructor(private readonly piece: Workpiece) {
    this.best = piece.untouched;
  }

  /** Keeps the draft if its proof holds. */
  async offer(draft: Draft): Promise<boolean> {
    const added = draft.changes.filter(
      (change) => !this.best.changes.some(({ by }) => by === change.by),
    );
    if (draft.folder !== this.best.folder) {
      this.piece.tell(`proving ${draft.changes.map(({ by }) => by).join(", ")}`);
      const [blocker] = (await this.piece.prove(draft)).judgement.blockers;
      for (const { by, closes } of added) {
        this.tried.push({ by, claims: withClaims(NO_CLAIMS, closes) });
        if (blocker) this.dropped.set(by, `Its change failed the proof. ${blocker.message}`);
      }
      if (blocker) {
        this.failed ??= draft;
        return false;
      }
    }
    this.best = draft;
    return true;
  }

  /** All together, as a rule. Otherwise one by one, and again while one may have needed another. */
  async among(steps: Step[]): Promise<void> {
    const { piece } = this;
    const all = await piece.apply(piece.untouched, steps);
    if ((await this.offer(all)) || all.changes.length < 2) return;
    const kept = new Set<Step>();
    for (let size = -1; size !== kept.size;) {
      size = kept.size;
      for (const step of steps.filter((one) => !kept.has(one))) {
        const some = steps.filter((one) => one === step || kept.has(one));
        const draft = await piece.apply(piece.untouched, some);
        if (draft.changes.length > this.best.changes.length && (await this.offer(draft)))
          kept.add(step);
        // A step that only offers is needed for the alternative that the user chose.
        else if (
          draft.changes.every(({ by }) => by !== step.name) &&
          draft.offers.length > this.best.offers.length
        )
          kept.add(step);
      }
    }
  }
}

export async function repairOne(
  piece: Workpiece,
  steps: Step[],
): Promise<{ outcome: Outcome; folder: string }> {
  const search = new Search(piece);
  const byRules = steps.filter(({ needsModel }) => !needsModel);
  await search.among(byRules);
  // Tests that now run, or a new oracle, may show findings that the other fixers can close.
  const first = search.best.changes.length ? await piece.prove(search.best) : undefined;
  const seen = first?.revealed.length ? first.verification : undefined;
  const idle = byRules.filter(
    ({ name }) => !search.dropped.has(name) && !search.best.changes.some(({ by }) => by === name),
  );
  for (const step of seen ? idle : [])
    await search.offer(await piece.apply(search.best, [step], seen));
  // Last and once, on what is known to be sound, since its work costs the most.
  for (const step of steps.filter(({ needsModel }) => needsModel))
    await search.offer(await piece.apply(search.best, [step], seen));
  const draft = search.best.changes.length ? search.best : (search.failed ?? search.best);
  return { outcome: await outcomeOf(piece, draft, steps, search), folder: draft.folder };
}

export async function outcomeOf(
  piece: Workpiece,
  draft: Draft,
  steps: Step[],
  { dropped, tried }: Pick<Search, "dropped" | "tried"> = { dropped: new Map(), tried: [] },
): Promise<Outcome> {
  const proved = draft.changes.length ? await piece.prove(draft) : undefined;
  const isReady = !!proved && holds(proved);
  const isMade = (name: string): boolean => draft.changes.some(({ by }) => by === name);
  const left = (isReady && proved.verification) || piece.verification;
  // As when a model wrote the oracle that no win could give.
  const isDoneByAnother = (step: Step): boolean => {
    const rules = step.load && step.rules;
    const shows = (verification: Verification): boolean =>
      allFindings(verification).some(({ rule }) => rules?.includes(rule));
    return shows(piece.verification) && !shows(left);
  };
  const unmade = steps.flatMap((step): Unrepaired[] => {
    const { name } = step;
    const reason = dropped.get(name) ?? piece.reasons.get(name);
    return reason && !isMade(name) && !isDoneByAnother(step) ? [{ about: name, reason }] : [];
  });
  const wanted = new Set(piece.wantedIn(left).map(({ id }) => id));
  const notes = allFindings(left).filter((finding) => !isOpen(finding));
  const whyLeft = (finding: Echo): string => {
    const by = tried.find(({ claims }) => isClaimed(claims, finding))?.by;
    if (by) return `The change of ${by} failed its proof.`;
    return steps.some(({ needsModel }) => needsModel)
      ? "No repair closed it."
      : "None of the repairs that were tried closes it. A model may.";
  };
  const findings = [...openFindings(left), ...notes]
    .filter(({ id }) => wanted.has(id))
    .map((finding) => ({
      about: finding.rule,
      finding: finding.id,
      reason: `${finding.message} ${whyLeft(finding)}`,
    }));
  const errors = proved
    ? []
    : left.checks.flatMap(({ name, failure, message }) =>
        failure ? { about: name, reason: `This check could not be judged. ${message}` } : [],
      );
  return {
    changes: draft.changes.map(({ by, summary }) => ({
      by,
      summary,
      byModel: steps.some(({ name, needsModel }) => name === by && needsModel),
    })),
    notes: draft.changes.flatMap((change) => change.notes ?? []),
    claims: draft.claims,
    judgement: proved?.judgement,
    attempts: piece.attempts,
    offers: draft.offers
      .filter(({ name }) => !steps.some((step) => step.name === name))
      .map(({ name, summary }) => ({ name, summary })),
    unrepaired: [...unmade, ...findings, ...errors],
  };
}
