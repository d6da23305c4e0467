import path from "node:path";
import { expect, it } from "vitest";
import { runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { silentOperation } from "../../../extension/core/util/operation";
import { runCli } from "../../support/cli";
import { memoryWorkspace } from "../../support/memory-environment";
import { stored } from "../../support/specs";

it("below the root, rates are of the whole workspace, and a printed trial can be traced", async () => {
  const { root, workspace, task, host } = await memoryWorkspace({
    "envwright.toml": "",
    "notes/a.md": "",
  });
  const policy = await openPolicy(stored("oracle"), workspace);
  const job = await runJob(host, { tasks: [task], policy, trials: 1 }, silentOperation());
  const below = path.join(root, "notes");
  expect((await runCli(below, ["rates", "--json"])).json().rates).toMatchObject([
    { path: "tasks/a", wins: 1 },
  ]);
  const { stdout } = await runCli(below, ["runs", "list", job.name]);
  const [trial] = /\S*\.envwright\S+/.exec(stdout)!;
  expect((await runCli(below, ["trace", trial, "--json"])).json().reward).toBe(1);
});
