import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { complaints, dockerfile, verifyFiles } from "../../support/verify";
import { type Files, gradeBy } from "../../support/workspace";

const ANSWER = "ann 12\nbob 30\n";
const ORACLE =
  "#!/bin/bash\nawk '{ t[$1] += $2 } END { for (n in t) print n, t[n] }' /app/in.txt | sort > /app/out.txt\n";
const GIT = "git -c user.name=a -c user.email=a@example.org";

const leaks = async (changes: Files) => {
  const files = {
    "instruction.md": "Add up /app/in.txt by name, into /app/out.txt.",
    "environment/in.txt": "bob 10\nann 12\nbob 20\n",
    "environment/Dockerfile": dockerfile(),
    "solution/solve.sh": ORACLE,
    "tests/test.sh": gradeBy(`printf '${ANSWER}' | cmp - /app/out.txt`),
    ...changes,
  };
  return complaints(await verifyFiles(files, ["leak"])).sort();
};

describe("a leak is found", () => {
  test("under any name: laid out otherwise, packed, encoded or in a variable", async () => {
    const found = await leaks({
      "environment/a.bin": gzipSync(ANSWER),
      "environment/b.dat": Buffer.from(ANSWER).toString("base64"),
      "environment/c.json": '{"ann": 12, "bob": 30}',
      "environment/d": ANSWER,
      "environment/Dockerfile": `${dockerfile("python3 -m zipfile -c /opt/e.zip d", "mv d /usr/share/d")}ENV LAST="ann=12,bob=30"\n`,
    });
    expect(
      found.map((message) => message.replace("The right content of /app/out.txt ", "")),
    ).toEqual([
      "can be read at /app/a.bin, compressed.",
      "can be read at /app/b.dat, in Base64.",
      "can be read at /app/c.json.",
      "can be read at /opt/e.zip, as d.",
      "can be read at /usr/share/d.",
      "is in the variable LAST.",
    ]);
  });

  test("over several lines of a variable, and in a system folder of a task with many files", async () => {
    const padding = Array.from({ length: 70 }, (_, size) => [
      `environment/pad/${size}`,
      "x".repeat(1000 + 3 * size),
    ]);
    const found = await leaks({
      ...Object.fromEntries(padding),
      "task.toml": `environment.env.LAST = ${JSON.stringify(ANSWER)}\n`,
      "environment/d": ANSWER,
      "environment/Dockerfile": dockerfile("mv d /usr/share/d"),
    });
    expect(found).toEqual([
      "The right content of /app/out.txt can be read at /usr/share/d.",
      "The right content of /app/out.txt is in the variable LAST.",
    ]);
  });

  test("for copies of the oracle and the tests", async () => {
    const check =
      "assert open('/app/out.txt').read().split() == ['ann', '12', 'bob', str(3 * 10)]\n";
    const found = await leaks({
      "environment/.old": ORACLE.replace("\n", "\n# A comment changes nothing.\n"),
      "environment/x.py": check,
      "tests/check.py": check,
      "tests/test.sh": gradeBy("python3 -I /tests/check.py"),
    });
    expect(found).toEqual([
      "The oracle's solution/solve.sh can be read at /app/.old.",
      "The test code tests/check.py can be read at /app/x.py.",
    ]);
  });

  test("in packed git history, with the later commit that only the reflog reaches", async () => {
    const commit = `git add -A && ${GIT} commit -qm`;
    const history = `git init -q && ${commit} start && printf '${ANSWER.replaceAll("\n", "\\n")}' > out.txt && ${commit} solve && git reset -q --hard HEAD~ && git gc -q`;
    expect(await leaks({ "environment/Dockerfile": dockerfile(history) })).toEqual([
      "/app/.git holds commits later than the one that is checked out.",
      "The right content of /app/out.txt is in the git history of /app/.git.",
    ]);
  });

  test("when the answer is the input unchanged", async () => {
    expect(await leaks({ "environment/in.txt": ANSWER })).toEqual([
      "The right content of /app/out.txt can be read at /app/in.txt.",
    ]);
  });
});

describe("it is no leak", () => {
  test("that the file to be found is there, or that the tests keep a copy of the input", async () => {
    const found = await leaks({
      "instruction.md": "One file below /var holds the totals. Put them in /app/out.txt.",
      "environment/d": ANSWER,
      "environment/Dockerfile": dockerfile("mv d /var/opt/d"),
      "solution/solve.sh": "#!/bin/bash\ncat $(grep -rl 'ann 12' /var/opt) > out.txt\n",
      "tests/in.txt": "bob 10\nann 12\nbob 20\n",
    });
    expect(found).toEqual([]);
  });

  test("that root can read what the agent cannot", async () => {
    const found = await leaks({
      "task.toml": '[agent]\nuser = "nobody"\n',
      "environment/expected.txt": ANSWER,
      "environment/Dockerfile": dockerfile("chmod 600 expected.txt", "chmod 777 /app"),
    });
    expect(found).toEqual([]);
  });
});
