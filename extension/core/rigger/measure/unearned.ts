// A harness cannot mend a task whose zeros are its own fault, so the Rigger asks before it pays.
import { mean } from "../../runs/rates/statistics";
import { readRateJudgement } from "../../verify/earned/read";
import type { Skip } from "../journal";
import type { RigRecord } from "../record";
import type { RolloutSampler } from "./sampler";

/** Why the task should be repaired first, going by what is stored of the policy and of the one studied. */
export async function whyUnearned(
  sampler: RolloutSampler,
  { target, diagnoseFrom }: RigRecord,
): Promise<Skip | undefined> {
  const { host, task } = sampler.options;
  const [low] = target.kind === "rate" ? target.band : host.workspace.settings.band;
  for (const policy of new Set([diagnoseFrom, undefined])) {
    const trials = await sampler.existingTrials(policy);
    const passRate = mean(trials.flatMap(({ reward }) => reward ?? [])) ?? null;
    if (!trials.length || (passRate ?? 0) >= low) continue;
    const { reasons } = await readRateJudgement(host.workspace, task, { passRate, trials });
    const reason = reasons.find(({ kind }) => kind !== "weak");
    if (!reason) continue;
    return {
      reason: `Its zeros are not earned. ${reason.message.replace(/[^.!?]$/, "$&.")} Repair it first, or rig it all the same.`,
      action: { kind: "set-option", option: "force" },
    };
  }
  return undefined;
}
