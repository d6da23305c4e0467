import { describe, expect, test } from "vitest";
import { openScenario } from "../../../extension/core/verify/experiment/enter";
import { loadTask } from "../../../extension/core/task/task";
import { silentOperation } from "../../../extension/core/util/operation";
import { complaints, dockerfile, verifyFiles } from "../../support/verify";
import { type Files, gradeBy } from "../../support/workspace";

function task(instruction: string, oracle: string, condition: string, more: Files = {}): Files {
  return {
    "instruction.md": instruction,
    "solution/solve.sh": `#!/bin/bash\n${oracle}\n`,
    "tests/test.sh": gradeBy(condition),
    "environment/Dockerfile": dockerfile(),
    ...more,
  };
}

const survivors = async (files: Files) =>
  complaints(await verifyFiles(files, ["mutants"])).map((message) =>
    message.replace("The tests still pass when ", ""),
  );

const TABLE = "printf 'name,total\\nann,12\\nbob,30\\n' > /app/out.csv";
const ASKS_TABLE = "Write /app/out.csv with the header name,total.";

describe("a weak test is found when it", () => {
  test("reads only the start of a table, and a shell can be opened on the survivor", async () => {
    const result = await verifyFiles(task(ASKS_TABLE, TABLE, "grep -qx ann,12 /app/out.csv"), [
      "mutants",
    ]);
    const { findings, message } = result.check("mutants");
    expect(message).toContain("11 of 11 mutants ran");
    expect(findings).toMatchObject([
      { rule: "mutant-garble", alsoShownBy: [{ rule: "mutant-cut" }] },
    ]);
    const cut = findings[0]!.alsoShownBy![0]!;
    expect(cut).toMatchObject({ file: "tests/test.sh", line: 2, evidence: 'Dropped: "bob,30"' });

    const environment = await openScenario(
      result.runtime,
      await loadTask(result.folder),
      cut.scene!,
      silentOperation(),
    );
    const shown = await environment
      .step({ command: "cat out.csv" })
      .finally(() => environment.close());
    expect(shown.output).toBe("name,total\nann,12\n");
  });

  test("skips one key of a JSON object", async () => {
    const files = task(
      "Write /app/s.json with the keys count and mean.",
      `echo '{"count": 3, "mean": 2.5}' > s.json`,
      `python3 -Ic 'import json; s = json.load(open("/app/s.json")); assert s["count"] == 3 and "mean" in s'`,
    );
    expect(await survivors(files)).toEqual(["/app/s.json has a wrong value."]);
  });

  test("never runs the program, and ignores its run bit", async () => {
    const files = task(
      "Write the executable /app/run.sh, which prints the date.",
      "printf '#!/bin/sh\\ndate\\n' > run.sh; chmod +x run.sh",
      "[ -s /app/run.sh ]",
    );
    expect(await survivors(files)).toEqual([
      "/app/run.sh holds nonsense.",
      "/app/run.sh is not executable.",
    ]);
  });

  test("covers one of two fixes", async () => {
    const files = task(
      "/app/calc.py has two bugs. Fix them.",
      "sed -i 's/a - b/a + b/; s/a % b/a * b/' calc.py",
      `python3 -Ic 'import sys; sys.path.insert(0, "/app"); import calc; assert calc.add(2, 3) == 5'`,
      {
        "environment/calc.py":
          "def add(a, b):\n    return a - b\n\n\ndef times(a, b):\n    return a % b\n",
      },
    );
    expect(await survivors(files)).toEqual([
      "the oracle's edit at line 6 of /app/calc.py is left out.",
    ]);
  });

  test("forgets a deletion and a change of mode", async () => {
    const files = task(
      "Write 42 to /app/answer.txt, delete /app/old.txt, and give /app/key.txt mode 600.",
      "echo 42 > answer.txt; rm old.txt; chmod 600 key.txt",
      '[ "$(cat answer.txt)" = 42 ]',
      { "environment/old.txt": "old\n", "environment/key.txt": "key\n" },
    );
    expect((await survivors(files)).sort()).toEqual([
      "/app/key.txt keeps its old owner and mode (644).",
      "/app/old.txt is not deleted.",
    ]);
  });

  test("compares a ranking as a set", async () => {
    const files = task(
      "Write the numbers to /app/top.txt as described below. List the largest first.",
      "printf '30\\n20\\n10\\n' > top.txt",
      '[ "$(sort top.txt | xargs)" = "10 20 30" ]',
    );
    expect(await survivors(files)).toEqual(["/app/top.txt has its rows in reverse order."]);
  });

  test("looks for the answer among anything else", async () => {
    const files = task(
      "Write the word to /app/w.txt.",
      "echo sesame > w.txt",
      "grep -qx sesame w.txt",
    );
    expect(await survivors(files)).toEqual([
      "/app/w.txt has wrong guesses around the right answer.",
    ]);
  });

  test("never calls the service", async () => {
    const files = task(
      "Serve /app on port 8000, leave it running, and write the port to /app/port.txt.",
      "nohup python3 -m http.server 8000 >/dev/null 2>&1 & sleep 0.3; echo 8000 > port.txt",
      '[ "$(cat /app/port.txt)" = 8000 ]',
    );
    expect(await survivors(files)).toEqual(["the service is not running."]);
  });
});

describe("no alarm is raised by", () => {
  test("a tolerance, a time stamp and a note of the oracle's own", async () => {
    const files = task(
      "Write /app/r.json with pi, to within 0.01, and the time as stamp.",
      `echo "{\\"pi\\": 3.14159, \\"stamp\\": $(date +%s%N), \\"method\\": \\"series\\"}" > r.json; echo done > notes.txt`,
      `python3 -Ic 'import json; r = json.load(open("/app/r.json")); assert abs(r["pi"] - 3.1416) < 0.01 and r["stamp"]'`,
    );
    expect(await survivors(files)).toEqual([]);
  });

  test("an input that the oracle sorts where it lies", async () => {
    const files = task(
      "Write the largest number in /app/in.txt to /app/max.txt.",
      "sort -n -o in.txt in.txt; tail -1 in.txt > max.txt",
      '[ "$(cat /app/max.txt)" = 30 ]',
      { "environment/in.txt": "30\n10\n20\n" },
    );
    expect(await survivors(files)).toEqual([]);
  });

  test("an output that the tests make anew, or a bound that a larger value meets", async () => {
    const files = task(
      "Write /app/make.sh, which puts a number of at least 10 in /app/n.txt, then run it.",
      "echo 'echo 12 > /app/n.txt' > make.sh; sh make.sh",
      'rm -f /app/n.txt; sh /app/make.sh && [ "$(cat /app/n.txt)" -ge 10 ]',
    );
    expect(await survivors(files)).toEqual([]);
  });
});

test("a change of mode is undone, though the instruction does not speak of one", async () => {
  const files = task("/app/go.sh will not run. Fix it.", "chmod +x go.sh", "/app/go.sh", {
    "environment/Dockerfile": dockerfile("echo : > go.sh"),
  });
  expect((await verifyFiles(files, ["mutants"])).check("mutants")).toMatchObject({
    message: "1 of 1 mutant ran, and none survived.",
    findings: [],
  });
});

test("tests that refuse the unmutated control give an error, not a pass", async () => {
  const files = task(
    ASKS_TABLE,
    `${TABLE}; stat -c %z out.csv > /tmp/written`,
    "stat -c %z /app/out.csv | cmp -s - /tmp/writ*",
  );
  const result = await verifyFiles(files, ["mutants"]);
  expect(result.check("mutants")).toMatchObject({
    status: "error",
    failure: { code: "control-failed" },
  });
});

test("a slow oracle is not run again for each mutant, and their number is bounded", async () => {
  const oracle = "sleep 3.1; mkdir out; for n in $(seq 10 29); do echo $n > out/$n.txt; done";
  const files = task(
    "Write one file per number to /app/out.",
    oracle,
    '[ "$(ls /app/out | wc -l)" = 20 ]',
  );
  const result = await verifyFiles(files, ["mutants"], "[verify]\nmax_mutants = 4\n");
  expect(result.check("mutants").message).toMatch(/out\/10\.txt is empty.* 4 of 120 mutants ran/);
});

test("a pass with survivors says why they flag nothing", async () => {
  const instruction = `${ASKS_TABLE} Find as many of the totals as you can.`;
  const files = task(instruction, TABLE, "grep -qx ann,12 out.csv && [ $(wc -l < out.csv) -le 3 ]");
  expect((await verifyFiles(files, ["mutants"])).check("mutants")).toMatchObject({
    status: "pass",
    message: expect.stringMatching(/\d survived, but may be harmless/),
  });
});
