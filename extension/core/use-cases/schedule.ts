// Asking which task of a lineage to train on, and reporting its rewards.
import { EnvwrightError } from "../errors/errors";
import { resolveTasks } from "../task/discover";
import { Gate, nonePasses } from "../training/gate";
import { Schedule, type ScheduleStatus } from "../training/schedule/schedule";
import type { Tally } from "../training/schedule/scheduler";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";

export interface ScheduleInput {
  /** The path of the lineage's first task. */
  root: string;
  report?: Tally;
  /** The name or path of the task that earned the report's rewards. */
  task?: string;
  reset?: boolean;
  takesFlagged?: boolean;
}

export async function schedule(
  workspace: Workspace,
  { root, report, task, reset, takesFlagged }: ScheduleInput,
  operation: Operation,
): Promise<ScheduleStatus & { counted?: boolean }> {
  const note = (message: string): void => operation.report({ type: "note", message });
  const [folder, another] = await resolveTasks(workspace, [root]);
  if (!folder || another) {
    const remedy = "Name the folder of the lineage's first task.";
    throw new EnvwrightError("usage", `${root} holds several tasks.`, remedy);
  }
  const gate = new Gate(workspace, [folder]);
  const lineage = new Schedule(gate, { path: workspace.relative(folder) }, (member) =>
    gate.admitAt(member, { route: "schedule", takesFlagged }),
  );
  if (reset) await lineage.reset();
  const earner = task === undefined ? undefined : await lineage.member(task);
  const counted = report && (await lineage.report({ ...report, task: earner })).counted;
  const status = await lineage.status();
  const [first] = status.tasks;
  if (first && status.tasks.every(({ state }) => state === "barred"))
    throw nonePasses(`${first.path}: ${first.reason ?? ""}`, first.action);

  const { tracker, family } = await gate.snapshot.current();
  const [own, parent] = (await family()).lineTo(tracker.at(folder)?.folder ?? folder);
  if (own?.parent)
    note(`The lineage starts here, without the ${parent ? "" : "missing "}parent ${own.parent}.`);
  if (counted === false) {
    const why = status.finished ? "the lineage is finished" : "that is not the current task";
    note(`The report was not counted: ${why}.`);
  }
  return { ...status, counted };
}
