// Each command has an end of its own, past the limit, in case the engine enforces none.
import { expect, test } from "vitest";
import { MAX_PROCESSES } from "../../extension/core/sandbox/docker/single";
import { failureOf, startEpisode, thingsOwnedBy } from "../support/episode";

const SOLVE = "echo 42 > /app/answer.txt";

/** Threads count as processes do, and cost the machine far less. It takes each place that frees. */
const TAKE_EVERY_PROCESS = `python3 -c '
import _thread, time
_thread.stack_size(32768)
count, is_full = 0, False
while count < ${MAX_PROCESSES + 500}:
    try:
        _thread.start_new_thread(time.sleep, (300,))
        count += 1
    except RuntimeError:
        if not is_full: print("full", flush=True)
        is_full = True
        time.sleep(0.005)
'`;

test("a command that allocates past the task's memory costs one step", async () => {
  const { run, environment } = await startEpisode({
    "task.toml": "[environment]\nmemory_mb = 64\n",
  });
  const result = await run(`python3 -c 'kept = [b"x" * 2**20 for _ in range(512)]'`);
  expect(result).toMatchObject({ exitCode: 137 });
  expect((await run(`${SOLVE}; cat /proc/self/oom_score_adj`)).output).toBe("1000\n");
  expect(await environment.evaluate()).toMatchObject({ reward: 1 });
});

test("a container with no process left gives an error that says so, not a zero", async () => {
  const { run, environment } = await startEpisode();
  await run(`${SOLVE}; mkfifo /tmp/full; ${TAKE_EVERY_PROCESS} > /tmp/full & read < /tmp/full`);
  expect(await failureOf(environment.evaluate())).toMatchObject({
    code: "out-of-processes",
    message: expect.stringContaining(String(MAX_PROCESSES)),
  });
  await environment.close();
  expect(await thingsOwnedBy()).toEqual([]);
});
