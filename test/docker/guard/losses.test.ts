import { describe, expect, test } from "vitest";
import { kindOf } from "../../../extension/core/errors/causes";
import { failureOf } from "../../support/episode";
import { COUNTS, dockerfile, DOUBLING, NEXT_STEP, play } from "../../support/guard";
import { type Files, gradeBy } from "../../support/workspace";

const BRIEF = { "task.toml": "[verifier]\ntimeout_sec = 6\n" };
const script = (text: string): Files => ({ "tests/test.sh": `#!/bin/bash\n${text}\n` });

describe("what the agent causes is a 0", () => {
  test.each<[string, Files, string, string]>([
    [
      "an endless loop",
      { ...DOUBLING, ...BRIEF },
      "echo 'while True: pass' > doubling.py",
      "verifier-timeout",
    ],
    [
      "a pipe in place of the answer",
      { ...COUNTS, ...BRIEF },
      "mkfifo counts.txt",
      "verifier-timeout",
    ],
    [
      "a killed test.sh",
      DOUBLING,
      `echo 'import os; os.kill(os.getppid(), 9)' > doubling.py`,
      "reward-unreadable",
    ],
    [
      "a removed test runner",
      DOUBLING,
      "rm /usr/bin/python3* /usr/local/bin/python3*",
      "tests-did-not-run",
    ],
    ["a stopped container", COUNTS, "pkill sleep; sleep 60", "container-stopped"],
    [
      "a container that it stops later",
      { ...COUNTS, ...script("sleep 2; echo 0 > /logs/verifier/reward.txt") },
      "(sleep 1; pkill -f 86400) &",
      "",
    ],
    ["a removed shell", COUNTS, "rm /bin/bash /bin/sh", ""],
  ])("%s", async (_, files, command, code) => {
    const grade = await play(files, [command]);
    expect([grade.failure, grade.reward]).toEqual([undefined, 0]);
    expect(grade.loss).toMatchObject({ cause: "agent", code: expect.stringContaining(code) });
  });

  test("and the steps that it never reached count as lost", async () => {
    const names = ["one", "two", "three", "four"];
    const task: Files = {
      "task.toml": names.map((name) => `[[steps]]\nname = "${name}"\n`).join(""),
      ...Object.fromEntries(
        names.map((name) => [`steps/${name}/instruction.md`, "Keep the answer."]),
      ),
    };
    const grade = await play(task, ["echo 42 > answer.txt", NEXT_STEP, "pkill sleep; sleep 60"]);
    expect(grade).toMatchObject({ reward: 0.25, loss: { code: "container-stopped" } });
  });
});

describe("what happens without the agent's work too is an error", () => {
  test.each<[string, Files, string, string]>([
    [
      "tests that hang",
      { "task.toml": "[verifier]\ntimeout_sec = 1\n", ...script("sleep 60") },
      "verifier-timeout",
      "task",
    ],
    [
      "a time limit that the oracle misses too",
      {
        "task.toml": "[verifier]\ntimeout_sec = 3\n",
        "tests/test.sh": gradeBy("[ -e answer.txt ] && sleep 60"),
      },
      "verifier-timeout",
      "task",
    ],
    [
      "tests with no runner",
      script("uvx pytest; echo 0 > /logs/verifier/reward.txt"),
      "tests-did-not-run",
      "task",
    ],
    [
      "tests that cannot download their runner",
      {
        "task.toml": '[environment]\nnetwork_mode = "no-network"\n',
        ...script(
          "curl -sS https://uv.invalid | sh; uvx pytest; echo 0 > /logs/verifier/reward.txt",
        ),
      },
      "tests-did-not-run",
      "machine",
    ],
  ])("%s", async (_, files, code, cause) => {
    const { reward, failure } = await play(files, ["echo 42 > answer.txt"]);
    expect([reward, failure?.code, failure && kindOf(failure).cause]).toEqual([null, code, cause]);
  });

  test("a container that ends by itself", async () => {
    const failure = await failureOf(
      play(dockerfile('ENTRYPOINT ["sh", "-c", "sleep 3"]'), ["sleep 60"]),
    );
    expect([failure.code, kindOf(failure).cause]).toEqual(["container-stopped", "task"]);
  });
});

test("tests that start at the second try give their reward", async () => {
  const flaky =
    "if [ -e /tmp/tried ]; then grep -q 42 answer.txt; else touch /tmp/tried; uvx pytest; fi";
  const grade = await play({ "tests/test.sh": gradeBy(flaky) }, ["echo 42 > answer.txt"]);
  expect(grade).toMatchObject({ reward: 1, stepGrades: [{ flags: [] }] });
});

test("tests that start only once the task is done give a plain 0", async () => {
  const task: Files = {
    "instruction.md": "Install the test runner bats.\n",
    "solution/solve.sh": "#!/bin/bash\ncp /bin/true /usr/local/bin/bats\n",
    "tests/test.sh": gradeBy("bats /tests"),
  };
  expect(await play(task, ["true"])).toMatchObject({ reward: 0 });
});
