import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Runtime } from "../../extension/core/environment/runtime";
import { ORACLE } from "../../extension/core/policy/scripted";
import { runEpisode } from "../../extension/core/rollout/episode";
import { inContainers } from "../../extension/core/rollout/host";
import { loadTask } from "../../extension/core/task/task";
import { silentOperation } from "../../extension/core/util/operation";
import { Workspace } from "../../extension/core/workspace/workspace";
import { REPOSITORY, tempFolder } from "../support/workspace";

const PARITY = path.join(REPOSITORY, "test/fixtures/parity");

test.each(fs.readdirSync(PARITY))("the oracle of %s scores 1, as under Harbor", async (name) => {
  const host = inContainers(new Runtime(await Workspace.open(tempFolder())));
  const task = await loadTask(path.join(PARITY, name));
  const { outcome } = await runEpisode(host, { task, policy: ORACLE }, silentOperation());
  expect(outcome).toMatchObject({ reward: 1, doubt: undefined });
});
