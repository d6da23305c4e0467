import { NOP } from "../../../policy/scripted";
import { type CheckReport, report } from "../../check";
import { type HarnessedTask, play, reportOnFailure } from "../../experiment/harnessed-task";

export async function check(subject: HarnessedTask): Promise<CheckReport> {
  const { reward, failure } = await play(subject, NOP);
  if (failure) return reportOnFailure(failure, subject.harness);
  if (reward === null || reward <= 0) return report(`Doing nothing scores ${reward ?? 0}.`);
  const message = `Doing nothing scores ${reward}: the harness does the work.`;
  const fix = "Leave some of the work to the agent.";
  return report("", { findings: [{ rule: "nop-above-0", severity: "fail", message, fix }] });
}
