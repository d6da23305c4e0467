// The sample job is also a stored job of the first release, which every later one must open.
import path from "node:path";
import { expect, it } from "vitest";
import { listJobs } from "../../../extension/core/runs/jobs/jobs";
import { readRates } from "../../../extension/core/runs/rates/rates";
import { readTrajectoryView } from "../../../extension/core/runs/views/trajectory-view";
import { findTasks } from "../../../extension/core/task/discover";
import { loadTask } from "../../../extension/core/task/task";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { copyFromRepository, tempFolder, textOfFolder } from "../../support/workspace";

const POLICY = "command:claude-fresh-reply";

it("the sample job counts in a copy of the samples, and names no machine", async () => {
  const root = tempFolder();
  copyFromRepository("samples", root);
  const workspace = await Workspace.open(root);
  const tasks = await Promise.all((await findTasks(path.join(root, "tasks"))).map(loadTask));
  const rates = (await readRates(workspace, tasks)).filter(({ policy }) => policy.name === POLICY);
  // An edit of one of these tasks makes the job stale.
  expect(rates.map(({ task, count, wins }) => [task.name, count, wins])).toEqual([
    ["access-log-incident", 2, 2],
    ["repair-orders-csv", 2, 2],
    ["rotate-logs", 2, 2],
  ]);
  for (const trial of rates.flatMap(({ trials }) => trials)) {
    const view = await readTrajectoryView(trial.folder);
    expect(view).toMatchObject({ agent: POLICY, reward: 1, warnings: [] });
    // The command shows once, not again in the reply that held it.
    const { message, command } = view.steps[1]!;
    expect(message).not.toContain(command);
    expect(view.totals.steps).toBe(trial.steps);
  }
  const job = (await listJobs(workspace)).find(({ plan }) => plan?.policy.name === POLICY)!;
  expect(textOfFolder(job.folder)).not.toContain("file:///");
});
