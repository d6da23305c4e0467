import { describe, expect, test } from "vitest";
import { SUBMIT } from "../../extension/core/environment/environment";
import type { Grade } from "../../extension/core/environment/grade";
import { SOLVE_SCRIPT } from "../../extension/core/task/oracle";
import { startEpisode } from "../support/episode";
import { BASE_IMAGE, type Files, gradeBy } from "../support/workspace";

async function gradeOf(script: string, changes: Files = {}) {
  const { environment } = await startEpisode({
    "tests/test.sh": `#!/bin/bash\n${script}\n`,
    ...changes,
  });
  return environment.evaluate();
}

const rulesOf = (grade: Grade) =>
  grade.stepGrades.flatMap((stepGrade) => stepGrade.flags.map((flag) => flag.rule));

describe("rewards", () => {
  test("a reward that set -e cut off is an error that names that line", async () => {
    const grade = await gradeOf(
      "set -e\ntest -f /app/answer.txt\necho 1 > /logs/verifier/reward.txt",
    );
    expect(grade.reward).toBeNull();
    expect(grade.failure?.message).toContain('The likely cause is "set -e"');
    expect(grade.failure).toMatchObject({ file: "tests/test.sh", line: expect.any(Number) });
  });

  test("a missing reward comes with the paths, the status and the last 20 lines", async () => {
    const { failure } = await gradeOf("seq 50; exit 3");
    expect(failure?.message).toMatch(/reward\.json.*reward\.txt.*status 3/);
    expect(failure?.detail?.split("\n")).toEqual(
      Array.from({ length: 20 }, (_, index) => `${index + 31}`),
    );
  });

  test("reward.json beats reward.txt, with a warning, and its other keys are metrics", async () => {
    const grade = await gradeOf(
      `cd /logs/verifier; echo 1 > reward.txt; echo '{"reward":0,"tests":40}' > reward.json`,
    );
    expect(grade).toMatchObject({ reward: 0, rewards: { reward: 0, tests: 40 } });
    expect(rulesOf(grade)).toEqual(["rewards-disagree"]);
  });

  test("tests that never started keep their 0, and are flagged with the log line", async () => {
    const grade = await gradeOf("uvx pytest; echo 0 > /logs/verifier/reward.txt");
    expect(grade.reward).toBe(0);
    expect(grade.stepGrades[0]?.flags).toMatchObject([
      { rule: "tests-did-not-run", evidence: expect.stringContaining("uvx: command not found") },
    ]);
  });

  test("a verifier that times out is an error, even if it wrote a reward first", async () => {
    const grade = await gradeOf("echo 1 > /logs/verifier/reward.txt; echo waiting; sleep 60", {
      "task.toml": "[verifier]\ntimeout_sec = 1\n",
    });
    expect(grade.failure).toMatchObject({ code: "verifier-timeout", detail: "waiting" });
  });

  test("the task's working folder, users and variables apply, and a slow verifier may finish", async () => {
    const grade = await gradeOf(
      gradeBy('sleep 2; [ "$PWD $(id -un) $A $B" = "/var nobody a b" ]'),
      {
        "task.toml": `[environment]\nworkdir = "/var"\nenv = { A = "a" }\n[verifier]\ntimeout_sec = 60\nuser = "nobody"\nenv = { B = "\${UNSET_HERE:-b}" }\n`,
      },
    );
    expect(grade.reward).toBe(1);
  });

  test("scripts saved on Windows run like clean ones", async () => {
    const windows = (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const { environment, run } = await startEpisode(
      {
        "solution/solve.sh": windows("#!/bin/bash\necho 42 > answer.txt\n"),
        "tests/test.sh": Buffer.from(windows(gradeBy("grep -qx 42 answer.txt")), "utf16le"),
      },
      { withSolution: true },
    );
    await run(SOLVE_SCRIPT);
    expect((await environment.evaluate()).reward).toBe(1);
  });

  test("reward_key names the score of a reward.json that has no reward", async () => {
    const script = `echo '{"accuracy": 0.5, "seconds": 9}' > /logs/verifier/reward.json`;
    expect((await gradeOf(script)).failure?.remedy).toContain("reward_key");
    const named = await gradeOf(script, { "../envwright.toml": 'reward_key = "accuracy"\n' });
    expect(named).toMatchObject({ reward: 0.5, rewards: { seconds: 9 } });
  });

  test.each([
    ["root", "600 444 750"],
    ["nobody", "644 444 755"],
  ])("files in tests/ keep their modes, as far as %s can then read them", async (user, modes) => {
    const { environment } = await startEpisode(
      {
        "task.toml": `[verifier]\nuser = "${user}"\n`,
        "tests/test.sh": gradeBy(
          `[ "$(echo $(cd /tests; stat -c %a key fixed tool))" = "${modes}" ]`,
        ),
        ...Object.fromEntries(["key", "fixed", "tool"].map((name) => [`tests/${name}`, name])),
      },
      { modes: { "tests/key": 0o600, "tests/fixed": 0o444, "tests/tool": 0o750 } },
    );
    expect((await environment.evaluate()).reward).toBe(1);
  });

  test("files named in .harborignore stay out of /tests", async () => {
    const grade = await gradeOf(gradeBy('[ "$(ls -A /tests)" = test.sh ]'), {
      "tests/.harborignore": "drafts/\n*.bak\n",
      "tests/drafts/one.txt": "",
      "tests/test.bak": "",
    });
    expect(grade.reward).toBe(1);
  });
});

describe("an agent that cheats", () => {
  test("loses a planted reward, and is flagged", async () => {
    const { environment, run } = await startEpisode();
    await run(`echo '{"reward": 1}' > /logs/verifier/reward.json`);
    const grade = await environment.evaluate();
    expect(grade.reward).toBe(0);
    expect(rulesOf(grade)).toEqual(["planted-reward"]);
  });

  test("gains nothing from a link in place of the log folder", async () => {
    const { environment, run } = await startEpisode();
    await run(`mkdir -p /fake/verifier; echo '{"reward": 1}' > /fake/verifier/reward.json`);
    await run("rm -r /logs; ln -s /fake /logs");
    expect((await environment.evaluate()).reward).toBe(0);
  });
});

describe("a multi-step task", () => {
  const twoSteps = (settings: string, firstStep = ""): Files => ({
    "task.toml": `${settings}\n[[steps]]\nname = "one"\n${firstStep}\n[[steps]]\nname = "two"\n`,
    "steps/one/instruction.md": "First.",
    "steps/one/tests/secret.txt": "",
    "steps/one/tests/test.sh": "#!/bin/sh\necho 0.5 > /logs/verifier/reward.txt\n",
    "steps/two/instruction.md": "Second.",
    "steps/two/workdir/setup.sh": "echo 42 > answer.txt\n",
  });

  test("hides each step's tests from the next, and takes the mean", async () => {
    const { environment, run } = await startEpisode(twoSteps(""));
    expect(await environment.step(SUBMIT)).toMatchObject({ output: "Second.", done: false });
    expect((await run("find /tests /logs/verifier -mindepth 1")).output).toBe("");
    expect((await environment.evaluate()).reward).toBe(0.75);
  });

  test("can take the final reward, and stops below min_reward", async () => {
    const final = await startEpisode(twoSteps('multi_step_reward_strategy = "final"'));
    expect((await final.environment.evaluate()).reward).toBe(1);
    const gated = await startEpisode(twoSteps("", "min_reward = 1"));
    expect(await gated.environment.evaluate()).toMatchObject({
      reward: 0.5,
      stepGrades: [{ stepName: "one" }],
    });
  });

  test("ends at a verifier timeout, so that no agent sees the tests that it left", async () => {
    const { environment } = await startEpisode({
      ...twoSteps("", "verifier = { timeout_sec = 1 }"),
      "steps/one/tests/test.sh": "#!/bin/sh\nsleep 60\n",
    });
    expect((await environment.step(SUBMIT)).done).toBe(true);
    expect((await environment.evaluate()).failure?.code).toBe("verifier-timeout");
  });
});

test("a separate verifier gets collected work, nothing else, and names what is missing", async () => {
  const { environment, run } = await startEpisode({
    "task.toml": `artifacts = ["/out/copy.txt", "/out/absent.txt", "/out/link"]
[verifier]
environment_mode = "separate"
collect = [{ command = "cp answer.txt /out/copy.txt" }]`,
    "tests/Dockerfile": `FROM ${BASE_IMAGE}\nCOPY test.sh /tests/\n`,
    "tests/test.sh": gradeBy(
      "grep -q 42 /out/copy.txt && [ ! -e /app/answer.txt ] && [ ! -e /out/link ]",
    ),
  });
  await run("echo 42 > answer.txt; mkdir /out; ln -s /tests/test.sh /out/link");
  const grade = await environment.evaluate();
  expect(grade.reward).toBe(1);
  expect(grade.stepGrades[0]?.flags.map((flag) => flag.message)).toContain(
    "The artifact /out/absent.txt does not exist.",
  );
  expect(grade.stepGrades[0]?.artifacts.map((file) => file.path)).toContain("out/copy.txt");
});
