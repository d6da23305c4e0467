import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { harborChecksum } from "../../../extension/core/runs/import/checksum";
import { runCli } from "../../support/cli";
import { taskFiles, tempFolder, writeFiles } from "../../support/workspace";

async function setUp(checksum?: string) {
  const root = tempFolder(taskFiles("tasks/a"));
  const task_checksum = checksum ?? (await harborChecksum(path.join(root, "tasks/a")));
  const trial = (id: string, reward?: number, exception?: string) => ({
    [`job/a__${id}/result.json`]: JSON.stringify({
      id,
      task_name: "org/a",
      task_id: { path: "tasks/a" },
      task_checksum,
      agent_info: { name: "terminus-2", model_info: { name: "m" } },
      verifier_result: reward === undefined ? null : { rewards: { reward, tests: 40 } },
      exception_info: exception && { exception_type: exception, exception_message: "…" },
    }),
  });
  const job = path.join(
    tempFolder({
      "job/result.json": '{"id": "j", "n_total_trials": 5, "finished_at": "2026-01-01T00:00:00"}',
      ...trial("1", 1),
      ...trial("2", 0, "AgentTimeoutError"),
      ...trial("3", 0, "RateLimitError"),
      ...trial("4"),
      "job/a__5/result.json": "{",
    }),
    "job",
  );
  const cli = async (...args: string[]) => (await runCli(root, [...args, "--json"])).json();
  return { root, job, cli, rate: async () => (await cli("rates")).rates[0] };
}

it("counts a foreign job once, by checksum, until the task is edited", async () => {
  const { root, job, cli, rate } = await setUp();
  fs.symlinkSync(path.join(root, "tasks/a/task.toml"), path.join(job, "link"));
  const imported = await cli("runs", "import", job);
  expect(imported.tasks).toContainEqual(
    expect.objectContaining({ path: "tasks/a", trials: 4, matchedBy: "checksum", counts: true }),
  );
  expect(fs.existsSync(path.join(imported.job, "link"))).toBe(false);
  await cli("runs", "import", job);
  expect((await cli("runs", "list")).jobs).toHaveLength(1);
  expect(await rate()).toMatchObject({
    policy: "harbor:terminus-2/m",
    passRate: 0.5,
    count: 2,
    errors: 2,
  });
  writeFiles(root, { "tasks/a/instruction.md": "Other." });
  expect(await rate()).toMatchObject({ state: "stale", passRate: null });
});

it("counts a match by name alone only when told to", async () => {
  const { job, cli, rate } = await setUp("another");
  await cli("runs", "import", job);
  expect(await rate()).toMatchObject({ state: "stale", stale: 4 });
  await cli("runs", "import", job, "--trust-names");
  expect(await rate()).toMatchObject({ state: "current", count: 2 });
});

it("refuses a folder that is no job", async () => {
  const { cli } = await setUp();
  expect(await cli("runs", "import", "tasks")).toMatchObject({ error: { code: "not-a-job" } });
});
