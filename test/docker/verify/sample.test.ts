import { expect, test } from "vitest";
import { distinctTask } from "../../support/batch";
import { runCli } from "../../support/cli";
import { BASE_IMAGE, tempFolder } from "../../support/workspace";

test("a sample measures what the rest would take, and goes on to the whole", async () => {
  // Their oracles lose, which leaves few checks to run.
  const changes = {
    "environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\nRUN head -c 2000000 /dev/zero > /data\n`,
    "solution/solve.sh": "#!/bin/bash\necho 41 > /app/answer.txt\n",
  };
  const root = tempFolder({ ...distinctTask("a", changes), ...distinctTask("b", changes) });
  const { sample, tasks } = (await runCli(root, ["review", "--sample", "1", "--json"])).json();
  expect(tasks.map(({ verdict }: { verdict: string }) => verdict).sort()).toEqual(["failed", null]);
  expect(sample).toMatchObject({ size: 1, counted: 1, rest: { tasks: 1 } });
  expect(sample.rest.seconds).toBeGreaterThan(0);
  expect(sample.rest.bytes / 1e6).toBeGreaterThan(1);
  expect(sample.rest.bytes / 1e6).toBeLessThan(5);
  const { stdout } = await runCli(root, ["review", "--sample", "all"]);
  expect(stdout).toMatch(/The whole batch of 2 tasks: all verified[^]*broken +100%\n/);
});
