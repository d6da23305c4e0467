// Reads a designer's reply. It is untrusted: it names no file, and only tasks that it was offered.
import * as z from "zod";
import type { Piece } from "../../harness/gallery/entry";
import { buildPiece } from "../../harness/gallery/gallery";
import { compileHooks } from "../../harness/hooks/compile";
import { probeHooks } from "../../harness/lint";
import { stageActionSchema } from "../../harness/spec";
import { hasCode } from "../../model/faults";
import { messageOf } from "../../errors/errors";
import { isRemote } from "../../task/remote";
import type { Task } from "../../task/task";
import { shorten } from "../../util/text";
import { codeBlocks, jsonIn, unusable } from "./question";
import type { DesignResult, DesignInput } from "./designer";
import { shownRollouts } from "./prompts";
import type { Symptom } from "../record";

const MOST_STEPS = 1000;

const replySchema = z.strictObject({
  diagnosis: z
    .array(
      z.object({
        finding: z.string(),
        evidence: z.array(z.object({ rollout: z.int(), step: z.int() })).min(1),
      }),
    )
    .nullish(),
  title: z.string().nullish(),
  rationale: z.string().min(1),
  oracleSteps: z.int().min(0).nullish(),
  stage: z.array(stageActionSchema).nullish(),
  chain: z.array(z.string()).nullish(),
  maxSteps: z.int().positive().max(MOST_STEPS).nullish(),
});

type Reply = z.infer<typeof replySchema>;
type StageEntry = z.infer<typeof stageActionSchema>;

/** Throws `unusable` with what can go back to the model. */
export async function readReply(text: string, input: DesignInput): Promise<DesignResult> {
  const reply = jsonIn(text, replySchema);
  const [hooks, ...moreHooks] = codeBlocks(text, "ts", "typescript", "js", "javascript");
  if (moreHooks.length) throw unusable("There are several code blocks. Give the hooks in one.");

  const diagnosis = (reply.diagnosis ?? []).map((finding) => symptomOf(finding, input));
  const pieces = [
    ...(await innerPieces(reply, input)),
    ...(hooks?.trim() ? [await contractOf(hooks)] : []),
  ];
  if (!pieces.length)
    return { diagnosis, reason: `The model proposes nothing: ${reply.rationale}` };
  const title = shorten((reply.title ?? reply.rationale).replace(/\s+/g, " ").trim(), 80);
  return { diagnosis, design: { title, rationale: reply.rationale, pieces } };
}

function symptomOf(
  { finding, evidence }: NonNullable<Reply["diagnosis"]>[number],
  input: DesignInput,
): Symptom {
  const shown = shownRollouts(input);
  return {
    kind: "model",
    message: finding,
    evidence: evidence.map(({ rollout, step }) => {
      const cited = shown[rollout - 1];
      if (cited?.turns.some(({ number }) => number === step)) return { trial: cited.trial, step };
      throw unusable(
        `The diagnosis cites step ${step} of rollout ${rollout}, which does not exist.`,
      );
    }),
  };
}

async function innerPieces(
  reply: Reply,
  { task, others, maxSteps }: DesignInput,
): Promise<Piece[]> {
  const pieces: Piece[] = [];
  if (reply.oracleSteps) {
    const choice = { id: "first-steps", values: { steps: reply.oracleSteps } };
    pieces.push(
      await buildPiece(choice, task).catch((error: unknown) => {
        throw unusable(messageOf(error).replace("first-steps", "oracleSteps"));
      }),
    );
  }
  if (reply.stage?.length)
    pieces.push({ kind: "stage", commands: reply.stage.map(asActionOf(task)) });
  for (const name of reply.chain ?? []) {
    const other = others.find((each) => each.task.name === name);
    if (!other) throw unusable(`"${name}" is not among the tasks that can be chained.`);
    pieces.push({ kind: "chain", task: other.path });
  }
  if (reply.maxSteps && reply.maxSteps !== maxSteps)
    pieces.push({ kind: "budget", maxSteps: reply.maxSteps });
  return pieces;
}

/** What a remote environment is sent is no shell, so it stays out of a shell file. */
function asActionOf({ config }: Task): (entry: StageEntry) => StageEntry {
  return (entry) => (typeof entry === "string" && isRemote(config) ? { command: entry } : entry);
}

async function contractOf(source: string): Promise<Piece> {
  const [fault] = await compileHooks(source, "hooks.ts")
    .then(probeHooks)
    .catch((error: unknown) => {
      if (!hasCode(error, "hook-syntax")) throw error;
      return [{ ...error.failure, fix: error.failure.remedy }];
    });
  if (fault) throw unusable(`Line ${fault.line ?? 1} of the hooks: ${fault.message} ${fault.fix}`);
  return { kind: "contract", name: "hooks", source };
}
