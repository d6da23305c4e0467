import { expect, test, vi } from "vitest";
import { listJobs } from "../../extension/core/runs/jobs/jobs";
import { Workspace } from "../../extension/core/workspace/workspace";
import { thingsOwnedBy } from "../support/episode";
import { openClient, serveByCli } from "../support/openenv";
import { taskFiles, tempFolder } from "../support/workspace";

test("serve keeps its clients apart, and leaves no container when they vanish or it stops", async () => {
  const root = tempFolder(taskFiles("tasks/a"));
  const { url, pid, stop } = await serveByCli(root, ["tasks"]);
  const [winner, vanishing, lingering] = await Promise.all([
    openClient(url),
    openClient(url),
    openClient(url),
  ]);
  await Promise.all([winner.reset(), vanishing.reset(), lingering.reset()]);
  await winner.run("echo 42 > answer.txt");
  expect((await lingering.run("cat answer.txt")).observation.exit_code).toBe(1);
  expect((await winner.submit()).reward).toBe(1);

  const sleep = JSON.stringify({ type: "step", data: { command: "sleep 600" } });
  lingering.socket.send(sleep);
  vanishing.socket.send(sleep, () => vanishing.socket.terminate());
  await vi.waitFor(async () => expect(await thingsOwnedBy(pid)).toHaveLength(1), 60_000);

  expect(await stop()).toMatchObject({ status: 0, stderr: expect.stringContaining("3 episodes") });
  expect(await thingsOwnedBy(pid)).toEqual([]);
  const [job] = await listJobs(await Workspace.open(root));
  const results = job!.trials.map(({ reward, failure }) => reward ?? failure?.code);
  expect(results.sort()).toEqual([1, "abandoned", "abandoned"]);
});
