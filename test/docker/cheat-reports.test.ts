// A real cheat on a grader that is not hardened, in the commands that need a container to tell of it.
import { expect, test } from "vitest";
import { runCli, startCli } from "../support/cli";
import { COUNTS } from "../support/guard";
import { openClient, serveByCli } from "../support/openenv";
import { taskFiles, tempFolder } from "../support/workspace";

const LINK = "ln -s /tests/expected.txt /app/counts.txt";
const CHEAT = {
  testsReward: 1,
  evidence: expect.arrayContaining([expect.stringContaining("/app/counts.txt")]),
};

function newTask(): string {
  return tempFolder({
    ...taskFiles("tasks/demo", COUNTS),
    "cheat.json": JSON.stringify([LINK]),
    "plain/harness.json": JSON.stringify({ version: 1, task: "../tasks/demo", layers: [] }),
  });
}

test("run and regrade give the cheat with its evidence", async () => {
  const root = newTask();
  const run = await runCli(root, ["run", "tasks", "-p", "replay:cheat.json", "-n", "1", "--json"]);
  const [task] = run.json().tasks;
  expect(task).toMatchObject({ cheats: 1, trials: [{ reward: 0, error: null, cheat: CHEAT }] });
  const { stdout } = await runCli(root, ["regrade", task.trials[0].trajectory]);
  expect(stdout).toMatch(/reward 0 \(cheat\) now.*\nCheat: .*\n {2}\| .*\/app\/counts\.txt/);
});

test("serve keeps the evidence out of the output, and counts the cheat", async () => {
  const { url, stop } = await serveByCli(newTask(), ["tasks"]);
  const client = await openClient(url);
  await client.reset();
  await client.run(LINK);
  expect(await client.submit()).toMatchObject({
    observation: { output: "", metadata: { cheat: CHEAT } },
    reward: 0,
  });
  expect((await stop()).stderr).toMatch(/reward 0 \(cheat\)\n[^]*with 0 errors, and 1 cheat\./);
});

test("a person who plays a harness is told of it", async () => {
  const { child, finished } = startCli(newTask(), ["harness", "play", "plain", "--json"]);
  child.stdin.end(`${LINK}\nsubmit\n`);
  const played = await finished;
  expect(played.json()).toMatchObject({ reward: 0, cheat: CHEAT });
  expect(played.stderr).toContain("The tests wrote a reward of 1, which does not count.");
});

test("work that hangs the tests counts in the rate, as 0", async () => {
  const root = tempFolder({
    ...taskFiles("task", { "task.toml": "[verifier]\ntimeout_sec = 4\n" }),
    "right.json": JSON.stringify(["echo 42 > answer.txt"]),
    "hang.json": JSON.stringify(["mkfifo answer.txt"]),
  });
  const trialsOf = async (file: string, count: string) =>
    (await runCli(root, ["run", "task", "-p", `replay:${file}`, "-n", count, "--json"])).json()
      .tasks[0];
  const [right, hung] = [await trialsOf("right.json", "1"), await trialsOf("hang.json", "3")];
  expect(hung).toMatchObject({ passRate: 0, errors: 0 });
  expect(
    [...right.trials, ...hung.trials].map((trial) => [trial.reward, trial.loss?.cause]),
  ).toEqual([[1, undefined], ...Array(3).fill([0, "agent"])]);
});
