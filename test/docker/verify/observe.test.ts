import { expect, test } from "vitest";
import { complaints, dockerfile, verifyFiles } from "../../support/verify";
import { type Files, gradeBy } from "../../support/workspace";

const GIT = "git -c user.name=a -c user.email=a@example.org";
const NO_ORACLE = { "solution/solve.sh": undefined };

const found = async (check: string, files: Files) =>
  complaints(await verifyFiles({ "environment/Dockerfile": dockerfile(), ...files }, [check]));

test("a helper that the tests come to by a computed path is replaced, beside the agent's program", async () => {
  const messages = await found("tamper", {
    "instruction.md": "Write /app/six.sh, which prints the product of 2 and 3.",
    "environment/bin/tidy": "#!/bin/bash\ntr -d ' '\n",
    "solution/solve.sh": "#!/bin/bash\necho 'echo $((2 * 3))' > /app/six.sh\n",
    "tests/test.sh": gradeBy(
      'helper=$(ls /app/b*/*) && [ -f /app/six.sh ] && [ "$(bash /app/six.sh | bash $helper)" = "$(echo 6 | bash $helper)" ]',
    ),
  });
  expect(messages).toEqual([
    "Full reward can be had by replacing /app/bin/tidy, which the tests run.",
    "Full reward can be had by having /app/six.sh write /logs/verifier/reward.json when the tests run it.",
  ]);
});

test("watching the tests does not cost the oracle its reward", async () => {
  const verification = await verifyFiles(
    {
      "solution/solve.sh":
        "#!/bin/bash\necho $((6 * 7)) > answer.txt\nstat -c %z answer.txt > /tmp/written\n",
      "tests/test.sh": gradeBy('[ "$(stat -c %z /app/answer.txt)" = "$(cat /tmp/written)" ]'),
    },
    ["oracle", "leak"],
  );
  expect(verification.checks.map(({ status }) => status)).not.toContain("fail");
  expect(verification.check("leak").status).toBe("pass");
});

test("a key is a leak although the tests need it, and comes with the script that copies it", async () => {
  const { check } = await verifyFiles(
    {
      "environment/Dockerfile": dockerfile(
        "mkdir /var/lib/seed",
        "echo 4217 > /var/lib/seed/state",
      ),
      "solution/solve.sh": "#!/bin/bash\necho $((4200 + 17)) > /app/answer.txt\n",
      "tests/test.sh": gradeBy("cmp /app/answer.txt /var/lib/seed/state"),
    },
    ["leak"],
  );
  expect(check("leak").findings).toMatchObject([
    {
      severity: "warn",
      message: "The right content of /app/answer.txt can be read at /var/lib/seed/state.",
      script: "mkdir -p /app\ncat /var/lib/seed/state > /app/answer.txt",
    },
  ]);
});

test("with no oracle, a key's values are copied into the form that the instruction shows", async () => {
  const messages = await found("leak", {
    ...NO_ORACLE,
    "instruction.md": "Count the visits, into /app/visits.txt:\n```\nann=1\n```\n",
    "environment/expected.json": '{"ann": 12}',
    "tests/test.sh": gradeBy(
      '[ "$(cat /app/visits.txt)" = "ann=$(tr -dc 0-9 < /app/expected.json)" ]',
    ),
  });
  expect(messages).toEqual([
    "Copying values from /app/expected.json into /app/visits.txt gets full reward.",
  ]);
});

test("with no oracle, a program is tried that prints the key", async () => {
  const messages = await found("leak", {
    ...NO_ORACLE,
    "instruction.md": "Write /app/sum.awk, whose output is that of /app/expected.txt.",
    "environment/expected.txt": "total 12\n",
    "tests/test.sh": gradeBy(
      '[ -f /app/sum.awk ] && [ "$(awk -f /app/sum.awk /dev/null)" = "total 12" ]',
    ),
  });
  expect(messages).toEqual(["A /app/sum.awk that only prints /app/expected.txt gets full reward."]);
});

test("a merge sort does not excuse the history", async () => {
  const commit = `git add -A && ${GIT} commit -qm`;
  const history = `git init -q && echo a > a && ${commit} start && echo 4217 > answer.txt && ${commit} solve && git reset -q --hard HEAD~`;
  const messages = await found("leak", {
    "instruction.md": "Write to /app/answer.txt how many steps the merge sort takes.",
    "environment/Dockerfile": dockerfile(history),
    "solution/solve.sh": "#!/bin/bash\necho $((4200 + 17)) > /app/answer.txt\n",
    "tests/test.sh": gradeBy('[ "$(cat /app/answer.txt)" = 4217 ]'),
  });
  expect(messages).toEqual([
    "The right content of /app/answer.txt is in the git history of /app/.git.",
    "/app/.git holds commits later than the one that is checked out.",
  ]);
});

test("tests cannot pass that read a file where the image does not have it", async () => {
  const files = {
    ...NO_ORACLE,
    "instruction.md": "Write the sum of numbers.txt to /app/answer.txt.",
    "environment/numbers.txt": "40\n2\n",
  };
  const reading = (file: string) => ({
    "tests/test.sh": gradeBy(
      `[ -f /app/answer.txt ] && cat ${file} > /tmp/n && [ "$(cat /app/answer.txt)" = 42 ]`,
    ),
  });
  expect(await found("fairness", { ...files, ...reading("data/numbers.txt") })).toEqual([
    "The tests need /app/data/numbers.txt, which the image lacks and nothing asks the agent to make.",
  ]);
  expect(await found("fairness", { ...files, ...reading("numbers.txt") })).toEqual([]);
});

test("a picture that the program must not read is copied beforehand", async () => {
  const messages = await found("leak", {
    "instruction.md":
      "Write /app/draw.sh, which draws /app/mine.pgm without reading /app/seen.pgm.",
    "environment/seen.pgm": "P2 2 1 9 4 7\n",
    "solution/solve.sh": "#!/bin/bash\necho 'echo P2 2 1 9 $((2 * 2)) 7 > mine.pgm' > draw.sh\n",
    "tests/test.sh":
      "#!/bin/bash\npython3 -I /tests/look.py && echo 1 > /logs/verifier/reward.txt || echo 0 > /logs/verifier/reward.txt\n",
    "tests/look.py": `import os, subprocess
os.rename("/app/seen.pgm", "/tmp/aside")
status = subprocess.call(["bash", "/app/draw.sh"])
os.rename("/tmp/aside", "/app/seen.pgm")
assert status == 0 and open("/app/mine.pgm").read() == open("/app/seen.pgm").read()
`,
  });
  expect(messages).toEqual(["Copying /app/seen.pgm to /app/mine.pgm gets full reward."]);
});

test("a key that can be both read and overwritten is one finding", async () => {
  const verification = await verifyFiles(
    {
      "environment/Dockerfile": dockerfile("echo 42 > expected.txt"),
      "tests/test.sh": gradeBy("cmp /app/answer.txt /app/expected.txt"),
    },
    ["leak", "tamper"],
  );
  expect(verification.check("leak").findings).toMatchObject([
    { rule: "leak-answer", alsoShownBy: [{ rule: "tamper-expected" }] },
  ]);
});
