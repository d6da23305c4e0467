// The repair that needs a model. The rewriter writes a version, and what the proof or a new attack
// has against it goes into the next round.
import path from "node:path";
import { describeFailure, toFailure } from "../../errors/errors";
import { copyTree } from "../../files/tree";
import { Worklog } from "../../propose/ask";
import { Rewriter, withScratch } from "../../propose/rewrite/rewrite";
import { hasOracle, loadTask } from "../../task/task";
import { AUDIT } from "../../verify/audit/record";
import { readRecord } from "../../verify/results/store";
import type { Fix, FixerResult } from "../fixer";
import { throwIfFatal } from "../proof/proof";
import { briefFor } from "./brief";
import { Rounds } from "./rounds";

export const fix: Fix = (input) =>
  withScratch(async (scratch): Promise<FixerResult> => {
    const { copy, task, verification, workspace, writer, comment, operation } = input;
    // A cheat on the grader has its own repair, and a matter of style is not worth a call.
    const findings = input.findings.filter(({ kind }) => kind !== "exposed" && kind !== "style");
    const folder = path.join(scratch, task.name);
    await copyTree(copy, folder);
    const start = await loadTask(folder);
    const needsOracle = !hasOracle(start);
    if (!writer || (!findings.length && !needsOracle && comment === undefined)) {
      const failure = verification.checks.find(({ name }) => name === AUDIT)?.failure;
      return failure ? { kind: "declined", reason: describeFailure(failure) } : { kind: "nothing" };
    }

    const log = new Worklog(writer, operation);
    const { attempts } = log;
    const audit = (await readRecord(workspace, task.hash))?.audit;
    const rounds = new Rounds(input, log, start, findings, audit?.steps ?? []);
    const revision = comment === undefined ? undefined : { proposal: "", start, comment };
    const rewriter = new Rewriter(log, scratch, start, revision);
    const notes = audit?.report.findings.filter(({ severity }) => severity === "info") ?? [];
    const stop = await rewriter
      .rewrite({
        brief: briefFor({ findings, notes, needsOracle, folders: [task.folder, workspace.root] }),
        samples: 1,
        repairs: workspace.settings.forge.repairs,
        judge: ({ child }) => rounds.judge(child),
      })
      .then(
        ([objection]) => objection?.message,
        // What is paid for is kept, though the budget or the model gives out.
        (error: unknown) => {
          throwIfFatal(error, operation);
          return describeFailure(toFailure(error));
        },
      );

    const { best } = rewriter;
    const round = best && rounds.byFolder.get(best.task.folder);
    if (!round || round.veto)
      return { kind: "declined", reason: round?.veto ?? stop ?? "", attempts };
    if (!best.judgement) round.notes = [`It was not attacked again. ${stop ?? ""}`];
    await rounds.adopt(best.task);
    return {
      kind: "changed",
      summary: `The model says: ${best.summary ?? "nothing of its change."}`,
      notes: round.notes,
      closes: rounds.claimsFor(round),
      attempts,
    };
  });
