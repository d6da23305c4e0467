import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { copyTree } from "../../files/tree";
import type { Judgement, Objection } from "../../review/proposals/proposal";
import { loadTask, type Task } from "../../task/task";
import { hasObjection, type Worklog } from "../ask";
import { NOT_JUDGED } from "../judge/blame";
import { asBadReply, BadReply } from "../reply";
import { type Bundle, readBundle } from "./bundle";
import { applyRewrite, childName, copySeed, type Stamp, stampChild } from "./child";
import { messagesFor } from "./prompts";
import { reachObjections } from "./reach";
import { parseRewrite, type Rewrite } from "./reply";
import { scrub } from "./scrub";

/** A child as one reply made it. */
export interface Candidate {
  task: Task;
  stamp: Stamp;
  /** The model's own words on what it changed. */
  summary?: string;
  /** Unset until it has been judged. */
  judgement?: Judgement;
}

export interface RewriteJob {
  parent: Task;
  /** The files that the model edits: the parent's, or for a revision an earlier child's. */
  start: Task;
  /** What is asked for, a paragraph at a time. */
  brief: string[];
  /** A reviewer's words, for a revision. */
  comment?: string;
  stamp: Stamp;
  samples: number;
  repairs: number;
  /** Goes before the title of each attempt. */
  label?: string;
  /** Codes of further objections that end the work at once. */
  beyondRepair?: string[];
  /** Throws a BadReply for a reply that is not worth applying. */
  screen?: (rewrite: Rewrite) => void;
  judge: (child: Task) => Promise<Judgement>;
}

export function refusal(blockers: Objection[]): Judgement {
  const message = blockers.map((blocker) => blocker.message).join(" ");
  return { checks: [{ name: "rewrite", status: "fail", message }], blockers, cautions: [] };
}

export function isReady(candidate?: Candidate): boolean {
  return candidate?.judgement?.blockers.length === 0;
}

/** A ready child beats an unjudged one, which beats a failed one. Then fewer cautions win. */
function demeritOf({ judgement }: Candidate): number {
  if (!judgement) return Number.MAX_SAFE_INTEGER;
  return judgement.blockers.length ? Infinity : judgement.cautions.length;
}

/** Has a model write children, and repair them, in a folder outside the workspace. */
export class Rewriter {
  /** The best child so far. It outlasts an interruption, so that paid work can be saved. */
  best: Candidate | undefined;

  private constructor(
    private readonly scratch: string,
    private readonly log: Worklog,
  ) {}

  /** The files of `best` last only as long as `work`. */
  static async use<T>(log: Worklog, work: (rewriter: Rewriter) => Promise<T>): Promise<T> {
    const scratch = await realpath(await mkdtemp(path.join(tmpdir(), "envwright-rewrite-")));
    try {
      return await work(new Rewriter(scratch, log));
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  /** A child with only warnings gets its repairs too, but no further sample. Gives the last objections. */
  async rewrite(job: RewriteJob): Promise<Objection[]> {
    const start = await this.freshFolder();
    await copySeed(job.start, start);
    const bundle = await readBundle(await loadTask(start));
    const assignment = { ...job, bundle };
    const beyondRepair = [NOT_JUDGED, ...(job.beyondRepair ?? [])];
    let objections: Objection[] = [];
    for (let sample = 1; sample <= job.samples && !isReady(this.best); sample++) {
      ({ objections } = await this.log.ask<Candidate>({
        title: (repair) =>
          `${job.label ?? ""}sample ${sample}${repair ? `, repair ${repair}` : ""}`,
        messages: (refused) => messagesFor(assignment, sample, refused.at(-1)),
        read: (reply) => this.write(job, start, bundle, parseRewrite(reply)),
        judge: (candidate) => this.judge(job, candidate),
        repairs: job.repairs,
        beyondRepair,
      }));
      if (hasObjection(objections, ...beyondRepair)) break;
    }
    return objections;
  }

  private async freshFolder(name = "task"): Promise<string> {
    return path.join(await mkdtemp(path.join(this.scratch, "draft-")), name);
  }

  private async write(
    job: RewriteJob,
    start: string,
    bundle: Bundle,
    rewrite: Rewrite,
  ): Promise<Candidate> {
    job.screen?.(rewrite);
    const name = childName(job.parent, job.stamp.change, rewrite.task_name);
    const folder = await this.freshFolder(name);
    await copyTree(start, folder);
    await applyRewrite(folder, rewrite, bundle);
    const { description, summary } = rewrite.metadata;
    const task = await asBadReply(async () => {
      await stampChild(folder, job.parent, { ...job.stamp, name, description });
      return loadTask(folder);
    });
    // Refused before any container runs, and before it can become a proposal's files.
    const [overreach] = await reachObjections([job.parent, job.start], task);
    if (overreach) throw new BadReply(overreach.code, overreach.message, overreach.remedy);
    return { task, stamp: job.stamp, summary };
  }

  private async judge(job: RewriteJob, candidate: Candidate): Promise<Objection[]> {
    const earlier = this.best;
    const keepBetter = (): void => {
      this.best = earlier && demeritOf(earlier) < demeritOf(candidate) ? earlier : candidate;
    };
    keepBetter();
    this.log.tell(`verifying ${candidate.task.name}`);
    const judgement = await job.judge(candidate.task);
    const clean = (text: string): string => scrub(text, [candidate.task.folder, this.scratch]);
    candidate.judgement = judgement;
    keepBetter();
    return [...judgement.blockers, ...judgement.cautions].map(({ code, message, evidence }) => ({
      code,
      message: clean(message),
      evidence: evidence && clean(evidence),
    }));
  }
}
