// One task under repair: runs fixers in turn on copies of it, and proves what they leave.
import { toFailure } from "../errors/errors";
import { hashTask } from "../task/hash";
import type { Attempt } from "../review/proposals/proposal";
import { areSame } from "../review/proposals/status";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import { type Echo, isOpen, type Verification } from "../verify/results/verdict";
import type { Bench } from "./bench";
import { allFindings, isClaimed, NO_CLAIMS, type StoredClaims, withClaims } from "./claims";
import type { Alternative, Change, Claims, Fixer, FixerResult } from "./fixer";
import { prove, type Proved, throwIfFatal } from "./proof/proof";

/** The task after some fixers. Nothing writes to its folder any more. */
export interface Draft {
  folder: string;
  claims: StoredClaims;
  changes: (Change & { by: string })[];
  offers: Alternative[];
}

/** A fixer, or an alternative that the user has chosen by its name. */
export type Step = Fixer | { name: string; load?: undefined; needsModel?: undefined };

export class Workpiece {
  /** Why a step made no change, by its name. */
  readonly reasons = new Map<string, string>();
  readonly attempts: Attempt[] = [];
  readonly untouched: Draft;
  private readonly copies: string[] = [];
  private readonly proofs = new Map<string, Promise<Proved>>();
  private readonly drafts = new Map<Draft, Map<string, Draft>>();

  constructor(
    private readonly bench: Bench,
    readonly task: Task,
    readonly verification: Verification,
    private readonly operation: Operation,
    /** The ids and rules of the findings to repair. Unset for all. */
    private readonly chosen?: string[],
  ) {
    this.untouched = { folder: task.folder, claims: NO_CLAIMS, changes: [], offers: [] };
  }

  /** The findings that the user wants repaired. Choosing one chooses all that show its defect. */
  wantedIn(verification: Verification): Echo[] {
    const { chosen } = this;
    if (!chosen) return allFindings(verification).filter(isOpen);
    return verification.checks.flatMap((check) =>
      check.findings
        .map((finding) => allFindings({ checks: [{ ...check, findings: [finding] }] }))
        .filter((defect) =>
          defect.some(({ id, rule }) => chosen.includes(id) || chosen.includes(rule)),
        )
        .flat(),
    );
  }

  /** The same files with the same claims are proven once. */
  async prove({ folder, claims }: Pick<Draft, "folder" | "claims">): Promise<Proved> {
    const { bench, task, verification, operation } = this;
    const key = JSON.stringify([await hashTask(folder).catch(() => folder), claims]);
    const proof =
      this.proofs.get(key) ?? prove(bench, { task, verification, folder, claims }, operation);
    this.proofs.set(key, proof);
    return proof;
  }

  /** Gives `draft` itself where the steps change nothing. No step runs twice on one draft. */
  async apply(
    draft: Draft,
    steps: Step[],
    verification = this.verification,
    comment?: string,
  ): Promise<Draft> {
    for (const step of steps) {
      const known = this.drafts.get(draft) ?? new Map<string, Draft>();
      this.drafts.set(draft, known);
      const key = `${step.name} ${verification.hash}`;
      draft = known.get(key) ?? (await this.take(step, draft, verification, comment));
      known.set(key, draft);
    }
    return draft;
  }

  tell(message: string): void {
    this.operation.report({ type: "progress", done: 0, total: 1, message });
  }

  async close(): Promise<void> {
    for (const copy of this.copies.splice(0)) await this.bench.discardCopy(copy);
  }

  private async take(
    step: Step,
    draft: Draft,
    verification: Verification,
    comment?: string,
  ): Promise<Draft> {
    const { bench, task, operation } = this;
    operation.signal.throwIfAborted();
    const wanted = this.wantedIn(verification);
    const rules = this.chosen && step.load && step.rules;
    if (rules && !wanted.some(({ rule }) => rules.includes(rule))) return draft;
    this.tell(step.name);
    const copy = await bench.copy(draft.folder, task.name);
    this.copies.push(copy);
    const run = async (): Promise<FixerResult> => {
      if (!step.load) return chooseOffer(draft, step.name, copy);
      const { workspace, runtime, writer } = bench;
      return (await step.load()).fix({
        ...{ copy, task, verification, workspace, runtime, operation, writer, comment },
        findings: wanted.filter((finding) => !isClaimed(draft.claims, finding)),
        prove: async (claims) =>
          (await this.prove({ folder: copy, claims: withClaims(draft.claims, claims) })).judgement,
      });
    };
    const result = await run().catch((error: unknown): FixerResult => {
      throwIfFatal(error, operation);
      const { message, remedy } = toFailure(error);
      return { kind: "declined", reason: `${message} ${remedy}`.trim() };
    });
    this.attempts.push(...(result.attempts ?? []));
    const offers = [...draft.offers, ...(result.alternatives ?? [])];
    const unchanged = offers.length > draft.offers.length ? { ...draft, offers } : draft;
    if (result.kind === "declined") this.reasons.set(step.name, result.reason);
    if (result.kind !== "changed") return unchanged;
    if (this.chosen && step.load && !comment && !closesAny(result.closes, wanted)) return draft;
    if (areSame(await hashTask(copy).catch(() => undefined), await hashTask(draft.folder))) {
      this.reasons.set(step.name, "It changed no file.");
      return unchanged;
    }
    const { summary, notes, closes } = result;
    const changes = [...draft.changes, { by: step.name, summary, notes, closes }];
    return { folder: copy, claims: withClaims(draft.claims, closes), changes, offers };
  }
}

function closesAny(closes: Claims, findings: Echo[]): boolean {
  const claims = withClaims(NO_CLAIMS, closes);
  return findings.some((finding) => isClaimed(claims, finding));
}

async function chooseOffer({ offers }: Draft, name: string, copy: string): Promise<FixerResult> {
  const offer = offers.find((one) => one.name === name);
  if (!offer) return { kind: "declined", reason: "No repair offers that for this task." };
  await offer.apply(copy);
  return { kind: "changed", summary: offer.summary, notes: offer.notes, closes: offer.closes };
}
