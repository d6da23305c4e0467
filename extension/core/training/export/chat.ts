// Rollouts as chat JSONL, for supervised training.
import { createWriteStream } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { selects } from "../../policy/setup";
import { Reviews } from "../../review/reviews";
import { selectorOf } from "../../runs/rates/choose-policy";
import { type Rate, readRates } from "../../runs/rates/rates";
import { readTrajectory } from "../../runs/trajectory/read";
import type { Trial } from "../../runs/jobs/trials";
import type { Task } from "../../task/task";
import { readVerification } from "../../verify/results/read";
import { EnvwrightError } from "../../errors/errors";
import { exists, hiddenSibling } from "../../files/files";
import type { Operation } from "../../util/operation";
import type { Workspace } from "../../workspace/workspace";
import { Genealogy } from "../lineage";
import { canaryWarning, objectionOf } from "./admission";
import { forOpenAi, forTemplates } from "./chat-format";
import { conversationsOf } from "./conversation";
import type { Destination } from "./destination";
import { publicLabels, publicPath } from "./published";
import { splitOf } from "./split";

/**
 * Attempts to cheat. They are no work to learn from, even where the reward was earned. Only older
 * trials have `planted-plugin`.
 */
const CHEATING = new Set(["planted-reward", "planted-interference", "planted-plugin"]);

export interface ChatRequest extends Destination {
  tasks: Task[];
  /** Default: 1. */
  minReward?: number;
  /** Default: every model policy. Scripted and simulated ones come only by name. */
  policy?: string;
  /** Leaves out the lineages that a dataset with the same share holds out. */
  holdOut?: number;
  /** Writes the form of OpenAI's API, in place of the one that chat templates take. */
  openai?: boolean;
}

export interface ChatExport {
  /** With none, no file was written. */
  conversations: number;
  /** The number of rollouts, by the reason. */
  leftOut: Record<string, number>;
}

/** Writes the file `out`, one conversation a line, whole or not at all. */
export async function exportChats(
  workspace: Workspace,
  request: ChatRequest,
  operation: Operation,
): Promise<ChatExport> {
  const { out, tasks, minReward = 1 } = request;
  if (!request.replaces && (await exists(out))) {
    const remedy = "Name a new file, or add --replace. Nothing was overwritten.";
    throw new EnvwrightError("already-exists", `${out} already exists.`, remedy);
  }
  const policy = request.policy && (await selectorOf(request.policy, workspace));
  const genealogy = await Genealogy.read(
    workspace,
    tasks.map(({ folder }) => folder),
  );
  const rates = await readRates(workspace, tasks);
  const labelOf = publicLabels(rates);
  const chatOf = request.openai ? forOpenAi : forTemplates;
  const result: ChatExport = { conversations: 0, leftOut: {} };
  const leaveOut = (reason: string, count = 1): void => {
    if (count) result.leftOut[reason] = (result.leftOut[reason] ?? 0) + count;
  };

  async function whyNot({ task, policy: own }: Rate): Promise<string | undefined> {
    const folder = workspace.resolve(task.path);
    if (policy ? !selects(policy, own) : own.kind !== "model")
      return policy ? "by another policy" : "not by a model";
    if (splitOf(genealogy.familyOf(folder), request.holdOut ?? 0) !== "train") return "held out";
    if (objectionOf((await Reviews.about(workspace, [folder])).decisionOn({ folder })))
      return "of a task that failed its review";
    const verification = await readVerification(workspace, folder);
    const isUnsound = verification?.verdict === "failed" && !verification.isStale;
    return isUnsound ? "of a task that failed verification" : undefined;
  }

  async function* linesOf(trial: Trial, rate: Rate): AsyncGenerator<string> {
    const trajectory = await readTrajectory(trial.folder).catch(() => undefined);
    const flags = trajectory?.head.extra?.envwright?.gradings?.flatMap((each) => each.flags) ?? [];
    const conversations = conversationsOf(trajectory?.steps ?? []);
    if (flags.some(({ rule }) => CHEATING.has(rule))) leaveOut("flagged for cheating");
    else if (!trajectory || !conversations.length) leaveOut("without a readable trajectory");
    else {
      const metadata = {
        task: publicPath(rate.task.path),
        task_hash: rate.task.hash,
        harness: rate.harness ? publicPath(rate.harness.path) : null,
        policy: labelOf(rate),
        policy_kind: rate.policy.kind,
        reward: trial.reward,
        trial: workspace.relative(trial.folder),
      };
      result.conversations += conversations.length;
      for (const messages of conversations) {
        yield `${JSON.stringify({ ...chatOf(messages, trajectory.head), metadata })}\n`;
      }
    }
  }

  async function* allLines(): AsyncGenerator<string> {
    for (const [done, rate] of rates.entries()) {
      operation.report({ type: "progress", done, total: rates.length, message: rate.task.name });
      leaveOut("from before an edit", rate.staleTrials.length);
      const reason = await whyNot(rate);
      const earlier = result.conversations;
      for (const trial of rate.trials) {
        if (reason) leaveOut(reason);
        else if (trial.reward === null) leaveOut("ended in an error");
        else if (trial.cheat) leaveOut("marked as a cheat");
        else if (trial.doubt) leaveOut("marked with a doubt, as a possible cheat");
        else if (trial.reward < minReward) leaveOut(`with a reward below ${minReward}`);
        else yield* linesOf(trial, rate);
      }
      if (result.conversations === earlier) continue;
      const canary = await canaryWarning(workspace.resolve(rate.task.path), genealogy);
      if (canary) operation.report({ type: "note", message: `${rate.task.path}: ${canary}` });
    }
  }

  const draft = hiddenSibling(out);
  await mkdir(path.dirname(out), { recursive: true });
  try {
    await pipeline(allLines, createWriteStream(draft), { signal: operation.signal });
    if (result.conversations) await rename(draft, out);
  } finally {
    await rm(draft, { force: true });
  }
  return result;
}
