// The proof: the only way for a repair to be `ready`, whoever wrote it.
import { EnvwrightError, toFailure } from "../../errors/errors";
import { NOT_JUDGED } from "../../propose/judge/blame";
import { combine, ruleJudgement } from "../../propose/judge/judge";
import { compareFolders } from "../../review/proposals/changes";
import type { Judgement, Objection } from "../../review/proposals/proposal";
import { hasOracle, type Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import { loadOrFault } from "../../verify/check-task";
import { idOf, type KeptProbe } from "../../verify/probes/probe";
import type { Echo, Verification } from "../../verify/results/verdict";
import { verdictInWords } from "../../verify/results/waived";
import { workspaceIsTask } from "../../verify/results/waivers";
import type { Bench } from "../bench";
import { allFindings, type StoredClaims } from "../claims";
import { carryAudit } from "../model/carry";
import { judgeFaithfulness } from "../model/faithful/judge";
import { proveOffline } from "../seal/offline";
import { proveClaims } from "./claimed";
import type { Comparison, Part, Side } from "./part";
import { provePassable } from "./passable";
import { Player } from "./player";
import { proveRollouts } from "./rollouts";
import { proveVerification } from "./verified";

export interface Repair {
  /** As it lies in the workspace, and its verification. */
  task: Task;
  verification: Verification;
  /** The task as the repair would leave it. */
  folder: string;
  claims: StoredClaims;
}

export interface Proved {
  /** The proof holds if this has no blocker. */
  judgement: Judgement;
  /** Of the repaired task. Unset where the proof ended before any container. */
  verification?: Verification;
  /** The findings that the task had all along, and that only the repair lets the checks see. */
  revealed: Echo[];
}

/** Throws only for a cancel, and where there is no engine. */
export async function prove(bench: Bench, repair: Repair, operation: Operation): Promise<Proved> {
  const repaired = await loadOrFault(repair.folder).catch((error: unknown) =>
    EnvwrightError.from(toFailure(error)),
  );
  if (repaired instanceof EnvwrightError) {
    const { code, message } = repaired.failure;
    return refused([{ code, message: `The repaired task cannot be read. ${message}` }]);
  }
  const objections = await objectionsToFiles(repair.task, repaired);
  if (objections.length) return refused(objections);
  try {
    const versions = { before: repair.task, after: repaired };
    const findings = allFindings(repair.verification);
    const faithful = await judgeFaithfulness(bench.runtime, versions, findings, operation);
    if (faithful.blockers.length) return { judgement: faithful, revealed: [] };
    const { judgement, ...proved } = await proveByRuns(bench, repair, repaired, operation);
    return { ...proved, judgement: { ...judgement, ...combine(faithful, judgement) } };
  } catch (error) {
    throwIfFatal(error, operation);
    const { message, remedy, detail: evidence } = toFailure(error);
    return refused([
      { code: NOT_JUDGED, message: `The proof could not be run. ${message} ${remedy}`, evidence },
    ]);
  }
}

/** What would meet every other task alike. Any other fault costs only its own task. */
export function throwIfFatal(error: unknown, { signal }: Operation): void {
  signal.throwIfAborted();
  if (toFailure(error).code === "no-engine") throw error;
}

/** As `Bench.verify`, but without an engine there is no result at all. */
export async function verifyOrThrow(
  ...[bench, ...rest]: [Bench, ...Parameters<Bench["verify"]>]
): Promise<Verification> {
  const verification = await bench.verify(...rest);
  const dead = verification.checks.find(({ failure }) => failure?.code === "no-engine")?.failure;
  if (dead) throw EnvwrightError.from(dead);
  return verification;
}

function refused(blockers: Objection[]): Proved {
  return { judgement: ruleJudgement("change", "", blockers), revealed: [] };
}

/** What can be told from the files alone, before any container. */
async function objectionsToFiles(task: Task, repaired: Task): Promise<Objection[]> {
  if (!(await compareFolders(task.folder, repaired.folder)).length)
    return [{ code: "unchanged", message: "No file differs from the task's." }];
  if (hasOracle(task) && !hasOracle(repaired))
    return [{ code: "no-oracle", message: "The repair takes the oracle away." }];
  return [];
}

/** The task's probes as they will be once the repair is accepted, so that its verification holds then. */
function probesAfter(kept: KeptProbe[], { probes }: StoredClaims): KeptProbe[] {
  const known = new Set(kept.map(({ probe }) => probe && idOf(probe.work)));
  const added = probes.flatMap((probe): KeptProbe[] => {
    const id = idOf(probe.work);
    if (known.has(id)) return [];
    known.add(id);
    return [{ id, file: "", probe: { version: 1, hash: "", by: "", at: "", ...probe } }];
  });
  return [...kept, ...added];
}

async function proveByRuns(
  bench: Bench,
  { task, verification: earlier, claims }: Repair,
  repaired: Task,
  operation: Operation,
): Promise<Proved> {
  const kept = bench.waivers.probes.of(task);
  const probes = probesAfter(kept, claims);
  let verification = await verifyOrThrow(bench, repaired.folder, operation, probes);
  const versions = { before: task, after: repaired };
  if (await carryAudit(bench.runtime, versions, verification, claims, operation))
    verification = await verifyOrThrow(bench, repaired.folder, operation, probes);
  const sideOf = (own: Omit<Side, "player">): Side => ({
    ...own,
    player: new Player(bench.runtime, own.task, own.verification.image, operation),
  });
  const comparison: Comparison = {
    ...{ bench, claims, operation },
    before: sideOf({ task, verification: earlier, probes: kept }),
    after: sideOf({ task: repaired, verification, probes }),
  };
  const verified = await proveVerification(comparison);
  const parts: Part[] = [await proveClaims(comparison), verified];
  // The rest costs a container for each run, and cannot save a proof that has failed.
  const holds = (): boolean => parts.every(({ blockers }) => !blockers?.length);
  if (holds()) parts.push(await proveOffline(comparison));
  if (holds()) {
    const replayed = await proveRollouts(comparison);
    parts.push(replayed);
    if (holds() && !parts.some(({ hasPassed }) => hasPassed)) {
      parts.push({
        notes: ["No right work is known, so it was not shown that right work scores 1."],
      });
      if (!verified.wrongWorkPasses) parts.push(await provePassable(comparison, replayed.losses));
    }
  }
  if (claims.probes.length && (await workspaceIsTask(bench.workspace)))
    parts.push({
      notes: [
        "No probe will be kept, since probes lie outside the task, and this workspace is the task's own folder.",
      ],
    });
  const judgement: Judgement = {
    checks: verification.checks.map(({ name, status, message, findings }) => ({
      name,
      status,
      message,
      findings,
    })),
    proof: {
      runs: parts.flatMap(({ runs }) => runs ?? []),
      rollouts: parts.flatMap(({ rollouts }) => rollouts ?? []),
      notes: parts.flatMap(({ notes }) => notes ?? []),
    },
    blockers: parts.flatMap(({ blockers }) => blockers ?? []),
    cautions: parts.flatMap(({ cautions }) => cautions ?? []),
    summary: `The proof holds, and the task's verdict would be ${verdictInWords(verification)}.`,
  };
  return { judgement, verification, revealed: verified.revealed };
}
